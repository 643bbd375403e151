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

/// Up to this many points, a launch costs more than its work.
constexpr std::int64_t few_points = 2048;

/// A Placement that refers to its strides.
struct Walk {
  void* address;
  const std::int64_t* strides;
  std::int64_t element_bytes;  ///< 0 for an operand without memory.
};

/// What a Program knows of its domain.
struct DomainClass {
  std::uint8_t kept_rank;
  std::uint8_t reduced_rank;
  bool reduces_innermost;
  std::uint8_t row_multiple;
  bool wide_index;

  std::size_t rank() const { return kept_rank + reduced_rank; }
  friend bool operator==(const DomainClass&, const DomainClass&) = default;
};

/// Where `merge_axes` puts its lists. They need room for two more axes than the domain has.
struct Merged {
  std::int64_t* extents;
  void** data;
  std::int64_t* strides;
  std::uint8_t* classes;  ///< For each operand, all that a Program knows of its placement.
};

/// Drops axes of extent 1, and merges neighbours that every operand walks as one. The row-major order of the
/// kept points, and of the reduced ones, stays that of `order`.
DomainClass merge_axes(const Domain& domain, bool reduces, std::span<const Walk> walks, const Merged& merged);
void set_classes(Program& program, const DomainClass& domain, const std::uint8_t* operands);
void walks_of(const Program& program, std::span<const Placement> placements, std::vector<Walk>& walks);

/// Merges the axes, and records in the program the classes that result.
Layout lay_out(Program& program, const Domain& domain, std::span<const Placement> placements);

/// Whether every row along that axis starts where a vector can be read or written.
bool rows_are_aligned(const trine_operand& operand, const void* address, const Shape& strides,
                      std::size_t along);

}  // namespace trine::ir
