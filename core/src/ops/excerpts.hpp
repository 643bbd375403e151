// Work along one axis: its stretches, moving it last, and numbers that vary along it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <trine/creation.hpp>
#include <trine/manipulation.hpp>

#include "ops/axis_views.hpp"

namespace trine::detail {

/// The places from `begin` to a positive `end` along the axis. Zeros lie beyond the edges.
inline Array excerpt(const Array& x, std::size_t axis, std::int64_t begin, std::int64_t end) {
  Array inside = along(x, axis, Slice{std::max<std::int64_t>(begin, 0), end});
  if (inside.shape()[axis] == end - begin) return inside;
  std::vector<PadWidth> widths(x.shape().size(), {0, 0});
  widths[axis].before = std::max<std::int64_t>(-begin, 0);
  widths[axis].after = end - begin - widths[axis].before - inside.shape()[axis];
  return pad(std::move(inside), widths);
}

/// A view with this axis moved to the end. An axis out of range is reported as an error of `operation`.
inline Array with_axis_last(Array x, std::int64_t axis, const char* operation) {
  checked_axis(axis, x.shape().size(), operation);
  return moveaxis(std::move(x), axis, -1);
}

/// A view of a vector that broadcasts along this axis of `x`.
inline Array laid_along(Array vector, const Array& x, std::size_t axis) {
  Shape shape = Shape::filled(x.shape().size(), 1);
  shape[axis] = vector.size();
  return reshape(std::move(vector), shape);
}

/// Each element's place along the axis, in int64, as an array that broadcasts against `x`.
inline Array places_along(const Array& x, std::size_t axis) {
  return laid_along(arange(x.shape()[axis], int64, x.device()), x, axis);
}

}  // namespace trine::detail
