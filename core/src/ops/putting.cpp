// Writes of lists of values, at positions, under masks and along diagonals.
#include <algorithm>
#include <numeric>

#include <trine/arrangement.hpp>
#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/indexing.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>

#include "array/transfer.hpp"
#include "ops/assign.hpp"
#include "ops/index_ranges.hpp"
#include "ops/offsets.hpp"
#include "ops/selection.hpp"

namespace trine {

using namespace detail;

namespace {

/// The values as a vector of the target's dtype.
Array listed(const Array& target, Operand values, const char* operation) {
  require_writable(target, operation);
  const Shape own = Access::scalar(values) ? Shape() : Access::array(values).shape();
  return ravel(values_for(target, own, values, operation));
}

/// `listed`, for the functions in which NumPy allows only a safe cast of an array.
Array safely_listed(const Array& target, Operand values, const char* operation) {
  if (const Array& given = Access::array(values);
      !Access::scalar(values) && given.ndim() > 0 && !can_cast(given.dtype(), target.dtype())) {
    fail<TypeError>("{}: {} cannot be cast safely to {}", operation, name(given.dtype()),
                    name(target.dtype()));
  }
  return listed(target, std::move(values), operation);
}

/// The values over and over, in a form that broadcasts to the shape.
Array cycled(const Array& values, const Shape& shape) {
  if (values.size() == 1) return values[0];
  return values.size() == element_count(shape) ? reshape(values, shape) : resize(values, shape);
}

Array mask_for(const Array& x, Array mask, const char* operation) {
  require_same_device(x, mask, operation);
  if (mask.size() != x.size()) {
    fail<ShapeError>("{}: a mask of shape {} does not have the size of shape {}", operation,
                     to_string(mask.shape()), to_string(x.shape()));
  }
  return reshape(in_dtype(std::move(mask), bool_), x.shape());
}

}  // namespace

void put(Array x, Array positions, Operand values, IndexMode mode) {
  const Array target = consume(x);
  const Array list = listed(target, std::move(values), "put");
  require_integers(positions, "put");
  Array flat = ravel(std::move(positions));
  if (target.size() == 0 && flat.size() > 0) throw IndexError("put: the array is empty");
  if (flat.size() == 0 || list.size() == 0) return;
  if (flat.dtype() == bool_) flat = astype(std::move(flat), int64);
  if (mode != IndexMode::raise) flat = within_range(std::move(flat), target.size(), mode, "put");
  Array written = cycled(list, flat.shape());
  if (target.ndim() < 2 || is_row_major(target.shape(), target.strides()))
    return assign_selected(reshape(target, -1, false), {std::move(flat)}, std::move(written), "put");
  if (mode == IndexMode::raise) flat = checked_offsets(flat, 0, target.size(), 1, "put");
  const std::vector<Array> along_axes = unravelled(std::move(flat), target.shape());
  assign_at(target, {along_axes.begin(), along_axes.end()}, std::move(written));
}

void put_along_axis(Array x, Array positions, Operand values, std::int64_t axis) {
  constexpr const char* operation = "put_along_axis";
  const std::size_t written = checked_axis(axis, x.shape().size(), operation);
  if (positions.dtype() == bool_ || is_inexact(positions.dtype()))
    fail<IndexError>("{}: indices must be integers, not {}", operation, name(positions.dtype()));
  if (positions.ndim() != x.ndim()) {
    fail<ShapeError>("{}: shapes {} and {} differ in their number of axes", operation, to_string(x.shape()),
                     to_string(positions.shape()));
  }
  std::vector<Array> ranges;
  for (const std::int64_t extent : x.shape()) ranges.push_back(arange(extent, int64, x.device()));
  ranges = ix_(std::move(ranges));
  ranges[written] = consume(positions);
  assign_at(consume(x), {ranges.begin(), ranges.end()}, std::move(values));
}

void putmask(Array x, Array mask, Operand values) {
  const Array target = consume(x);
  const Array list = safely_listed(target, std::move(values), "putmask");
  Array chosen = mask_for(target, std::move(mask), "putmask");
  if (list.size() > 0) copyto(target, cycled(list, target.shape()), std::move(chosen));
}

void place(Array x, Array mask, Operand values) {
  const Array target = consume(x);
  const Array list = safely_listed(target, std::move(values), "place");
  const Array chosen = mask_for(target, std::move(mask), "place");
  if (list.size() == 1) return copyto(target, list[0], chosen);
  if (list.size() == 0) return refuse_if<ValueError>(any(chosen), "place", "there are no values");
  Array ranks = cumulative_sum(ravel(chosen), {.include_initial = true})[Slice{0, -1}];
  if (list.size() < target.size()) ranks = std::move(ranks) % list.size();
  copyto(target, reshape(gather_at(list, std::move(ranks), "place"), target.shape()), chosen);
}

void fill_diagonal(Array x, Operand values, bool wrap) {
  const Array target = consume(x);
  const Shape& shape = target.shape();
  if (shape.size() < 2 || (shape.size() > 2 && shape != Shape::filled(shape.size(), shape[0])))
    fail<ShapeError>("fill_diagonal: shape {} is not a matrix's, or one of equal extents", to_string(shape));
  const Array list = listed(target, std::move(values), "fill_diagonal");
  if (list.size() == 0 || target.size() == 0) return;
  if (wrap && shape[0] > shape[1])
    return put(target, arange(0, target.size(), shape[1] + 1, int64, target.device()), list);
  const std::int64_t length = std::min(shape[0], shape[1]);
  const std::int64_t step =
      std::accumulate(target.strides().begin(), target.strides().end(), std::int64_t{0});
  as_strided(target, length, step).assign(cycled(list, length));
}

}  // namespace trine
