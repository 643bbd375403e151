// Views that are composed from subscripts, permutations and broadcasts.
#include "ops/axis_views.hpp"

#include <trine/manipulation.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"

namespace trine {

using namespace detail;

Array detail::rows_behind(Array x, AxisSet reduced) {
  const Shape all = row_major_order(x.shape().size());
  Shape order = reduced_list(all, reduced, false);
  for (const std::int64_t axis : reduced_list(all, ~reduced, false)) order.push_back(axis);
  const Shape shape{element_count(reduced_list(x.shape(), reduced, false)),
                    element_count(reduced_list(x.shape(), ~reduced, false))};
  return reshape(permute_dims(std::move(x), order), shape);
}

Array detail::mask_over(const Array& x, Array mask, const char* operation) {
  if (mask.dtype() != bool_)
    fail<TypeError>("{}: the mask must be of bools, not {}", operation, name(mask.dtype()));
  require_same_device(x, mask, operation);
  broadcast_view(mask, x.shape(), operation);
  return broadcast_to(std::move(mask), x.shape());
}

Array detail::weights_over(const Array& x, const Array& weights, const Axes& axes, const char* operation) {
  if (weights.shape() == x.shape()) return weights;
  const std::optional<Shape>& listed = axes.list();
  if (!listed)
    fail<TypeError>("{}: shapes {} and {} differ, so the weights need an axis", operation,
                    to_string(x.shape()), to_string(weights.shape()));
  const std::size_t rank = x.shape().size();
  Shape extents = *listed;
  checked_axes(extents, rank, operation);
  for (std::int64_t& axis : extents) axis = x.shape()[checked_axis(axis, rank, operation)];
  if (weights.shape() != extents)
    fail<ShapeError>("{}: the weights' shape {} is not {}", operation, to_string(weights.shape()),
                     to_string(extents));
  const Shape padded = joined(extents, Shape::filled(rank - extents.size(), 1));
  return moveaxis(reshape(weights, padded), row_major_order(extents.size()), *listed);
}

Array expand_dims(Array x, const Shape& axes) {
  const std::size_t rank = x.shape().size() + axes.size();
  checked_bytes(Shape::filled(rank, 1), 1, "expand_dims");
  const AxisSet added = checked_axes(axes, rank, "expand_dims");
  std::vector<Index> indices;
  indices.reserve(rank);
  for (std::size_t axis = 0; axis < rank; ++axis)
    indices.push_back(contains(added, axis) ? newaxis : Slice{});
  return consume(x)[indices];
}

Array swapaxes(Array x, std::int64_t first, std::int64_t second) {
  Shape axes = row_major_order(x.shape().size());
  std::swap(axes[checked_axis(first, axes.size(), "swapaxes")],
            axes[checked_axis(second, axes.size(), "swapaxes")]);
  return permute_dims(std::move(x), axes);
}

Array squeeze(Array x, const Axes& axes) {
  const Shape& shape = x.shape();
  const AxisSet named = checked_axes(axes.list().value_or(Shape()), shape.size(), "squeeze");
  std::vector<Index> indices(shape.size(), Slice{});
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axes.list() ? !contains(named, axis) : shape[axis] != 1) continue;
    if (shape[axis] != 1)
      fail<ShapeError>("squeeze: axis {} of shape {} does not have extent 1", axis, to_string(shape));
    indices[axis] = 0;
  }
  return consume(x)[indices];
}

Array moveaxis(Array x, const Shape& source, const Shape& destination) {
  const std::size_t rank = x.shape().size();
  const AxisSet moved = checked_axes(source, rank, "moveaxis");
  const AxisSet filled = checked_axes(destination, rank, "moveaxis");
  if (source.size() != destination.size()) {
    fail<AxisError>("moveaxis: axes {} and {} differ in number", to_string(source), to_string(destination));
  }
  Shape axes = Shape::filled(rank, 0);
  for (std::size_t i = 0; i < source.size(); ++i)
    axes[checked_axis(destination[i], rank, "moveaxis")] = source[i];
  const Shape others = reduced_list(row_major_order(rank), moved, false);
  const Shape free_places = reduced_list(row_major_order(rank), filled, false);
  for (std::size_t i = 0; i < others.size(); ++i) axes[free_places[i]] = others[i];
  return permute_dims(std::move(x), axes);
}

Array matrix_transpose(Array x) {
  require_matrices(x.shape(), "matrix_transpose");
  return moveaxis(std::move(x), -1, -2);
}

Array flip(Array x, const Axes& axes) {
  const std::size_t rank = x.shape().size();
  const AxisSet flipped = axes.list() ? checked_axes(*axes.list(), rank, "flip") : ~AxisSet{0};
  View view = state_of(x);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (!contains(flipped, axis) || view.shape[axis] < 2) continue;
    view.offset += (view.shape[axis] - 1) * view.strides[axis] * itemsize(view.dtype);
    view.strides[axis] = -view.strides[axis];
  }
  return make_view(consume(x), std::move(view));
}

std::vector<Array> unstack(const Array& x, std::int64_t axis) {
  const std::size_t split = checked_axis(axis, x.shape().size(), "unstack");
  std::vector<Array> parts;
  parts.reserve(static_cast<std::size_t>(x.shape()[split]));
  for (std::int64_t position = 0; position < x.shape()[split]; ++position)
    parts.push_back(along(x, split, position));
  return parts;
}

Shape broadcast_shapes(const std::vector<Shape>& shapes) {
  Shape result;
  for (const Shape& shape : shapes) {
    checked_bytes(shape, 1, "broadcast_shapes");
    result = broadcast_pair(result, shape, "broadcast_shapes");
  }
  return result;
}

std::vector<Array> broadcast_arrays(std::vector<Array> arrays) {
  Shape shape;
  for (const Array& array : arrays) shape = broadcast_pair(shape, array.shape(), "broadcast_arrays");
  for (Array& array : arrays) {
    if (array.shape() != shape) array = broadcast_to(std::move(array), shape);
  }
  return arrays;
}

}  // namespace trine
