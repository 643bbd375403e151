#pragma once

#include <cstddef>
#include <vector>

#include <trine/array.hpp>

#include "base/shapes.hpp"

namespace trine::detail {

/// The view with `index` at this axis, and all of the others.
inline Array along(const Array& x, std::size_t axis, Index index) {
  std::vector<Index> indices(axis, Slice{});
  indices.push_back(index);
  return x[indices];
}

/// A matrix with one row for each result of a reduction, which has the elements behind that result.
Array rows_behind(Array x, AxisSet reduced);

/// The mask as a view of the shape of `x`. Throws unless it is of bools, on the same device, and broadcasts.
Array mask_over(const Array& x, Array mask, const char* operation);

/// The weights as a view that broadcasts against `x`. They have its shape, or that of the listed axes.
Array weights_over(const Array& x, const Array& weights, const Axes& axes, const char* operation);

}  // namespace trine::detail
