#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/shapes.hpp"
#include "ir/program.hpp"

namespace trine::ir {

/// Counts and offsets below this get 32-bit indices. It leaves backends room to step past the last one.
constexpr std::int64_t narrow_limit = (std::int64_t{1} << 31) - (std::int64_t{1} << 27);

/// The points of a launch, before its axes are merged.
struct Domain {
  Shape extents;
  Shape order;  ///< The axes, from the outermost loop to the innermost.
  detail::AxisSet reduced = 0;

  friend bool operator==(const Domain&, const Domain&) = default;
};

/// Where one operand lies, over the axes of a Domain.
struct Placement {
  void* address = nullptr;
  Shape strides;
};

/// The shape-dependent arguments of a launch.
struct Layout {
  Shape extents;
  std::vector<void*> data;
  std::vector<std::int64_t> strides;

  trine_arguments arguments(const std::uint64_t* scalars = nullptr, trine_fault* fault = nullptr) const {
    return {extents.begin(), data.data(), strides.data(), scalars, fault};
  }
};

/// Drops axes of extent 1, merges neighbours that every operand walks as one, and records in the program the
/// classes that result. The row-major order of the kept points, and of the reduced ones, stays that of
/// `order`.
void lay_out(Program& program, const Domain& domain, std::span<const Placement> placements, Layout& layout);
inline Layout lay_out(Program& program, const Domain& domain, std::span<const Placement> placements) {
  Layout layout;
  lay_out(program, domain, placements, layout);
  return layout;
}

/// Whether every row along that axis starts where a vector can be read or written.
bool rows_are_aligned(const trine_operand& operand, const void* address, const Shape& strides,
                      std::size_t along);

}  // namespace trine::ir
