// Whether the points of one call update different elements of an array.
//
// That `i * n + j` is one-to-one depends on `n` and on the launch's shape. So a trace assumes it, and keeps a
// copy of how its offsets are computed, which each call tests with its own numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <trine/shape.hpp>

#include "ir/simplifier.hpp"
#include "kernels/numbering.hpp"

namespace trine::detail {

class Footprint {
 public:
  /// Of updates at these offsets, in a program that is still being built.
  Footprint(const ir::Program& program, const ir::Simplifier& builder, const Numbering& numbering,
            std::span<const ir::Expr> offsets);

  /// Whether it is sure that no two points of this launch update one element.
  bool is_disjoint(const Shape& shape, std::span<const std::uint64_t> scalars) const;

  struct Step {
    /// Its inputs are earlier steps. A `read` is a loop's counter, whose inputs are the range's bounds and
    /// step. A `variable` is any value of which only the range is known.
    trine_instruction instruction;
    ir::Range range;
  };

 private:
  std::vector<Step> steps_;
  std::vector<std::uint32_t> offsets_;
};

}  // namespace trine::detail
