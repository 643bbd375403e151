// The memory order of results. It is part of their meaning, since `ravel` and `reshape` give a view, through
// which a write reaches the result, only where the order allows one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <utility>

#include "array/state.hpp"

namespace trine::detail {

/// The array itself if it lies in this order without gaps, and otherwise a pending copy that does.
/// Elementwise work fuses with that copy, so it is stored only for someone who needs its memory.
Array with_order(Array x, const Shape& order);
Array row_major(Array x);

/// The order of a result that follows several operands, by NumPy's rule: an axis lies inside a later one only
/// if some operand has it so and none has it otherwise. `stride_of(operand, axis)` is 0 where an operand has
/// no say.
template <class Operands, class StrideOf>
Shape agreed_order(const Shape& shape, const Operands& operands, const StrideOf& stride_of) {
  const auto lies_inside = [&](std::int64_t axis, std::int64_t later) -> std::optional<bool> {
    std::optional<bool> inside;
    for (const auto& operand : operands) {
      const std::int64_t own = std::abs(stride_of(operand, axis));
      const std::int64_t other = std::abs(stride_of(operand, later));
      if (own == 0 || other == 0) continue;
      if (own >= other) return false;
      inside = true;
    }
    return inside;
  };
  // Axes of extent 1 stay in their places, as in `memory_order`.
  Shape places;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) places.push_back(static_cast<std::int64_t>(axis));
  }
  Shape order = row_major_order(shape.size());
  for (std::size_t from = places.size(); from-- > 0;) {
    std::size_t to = from;
    for (std::size_t next = from + 1; next < places.size(); ++next) {
      const std::optional<bool> inside = lies_inside(places[from], order[places[next]]);
      if (inside == false) break;
      if (inside) to = next;
    }
    for (std::size_t step = from; step < to; ++step) std::swap(order[places[step]], order[places[step + 1]]);
  }
  return order;
}

}  // namespace trine::detail
