// Arrays that are put together from pieces of others.
#include <algorithm>
#include <cstdlib>
#include <vector>

#include <trine/arrangement.hpp>
#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>

#include "array/orders.hpp"
#include "array/state.hpp"
#include "base/fail.hpp"
#include "ops/axis_views.hpp"
#include "ops/join.hpp"

namespace trine {

using namespace detail;

namespace {

void require_some(const std::vector<Array>& arrays, const char* operation) {
  if (arrays.empty()) fail<ValueError>("{}: there must be at least one array", operation);
}

Array join(std::vector<Array> pieces, std::int64_t given_axis, const char* operation) {
  const Shape first = pieces[0].shape();
  const std::size_t axis = checked_axis(given_axis, first.size(), operation);
  const auto across = [&](const Shape& shape) { return reduced_list(shape, AxisSet{1} << axis, true); };
  Shape shape = first;
  shape[axis] = 0;
  std::vector<DType> dtypes;
  dtypes.reserve(pieces.size());
  for (const Array& piece : pieces) {
    require_same_device(pieces[0], piece, operation);
    if (across(piece.shape()) != across(first)) {
      fail<ShapeError>("{}: shapes {} and {} differ outside axis {}", operation, to_string(first),
                       to_string(piece.shape()), axis);
    }
    if (__builtin_add_overflow(shape[axis], piece.shape()[axis], &shape[axis])) {
      fail<ShapeError>("{}: the length of axis {} overflows", operation, axis);
    }
    dtypes.push_back(piece.dtype());
  }
  // Here NumPy gives a say to every axis that is longer than 1, even one that repeats an element.
  const Shape order = agreed_order(shape, pieces, [](const Array& piece, std::int64_t each) {
    return piece.shape()[each] > 1 ? std::abs(piece.strides()[each]) + 1 : 0;
  });
  return joined_along(axis, std::move(pieces), shape, order, common_dtype(dtypes), operation);
}

}  // namespace

Array concat(std::vector<Array> arrays, std::optional<std::int64_t> axis) {
  require_some(arrays, "concat");
  if (!axis) {
    for (Array& array : arrays) array = ravel(std::move(array));
  }
  return join(std::move(arrays), axis.value_or(0), "concat");
}

Array stack(std::vector<Array> arrays, std::int64_t axis) {
  require_some(arrays, "stack");
  const Shape shape = arrays[0].shape();
  const std::size_t added = checked_axis(axis, shape.size() + 1, "stack");
  for (Array& array : arrays) {
    if (array.shape() != shape)
      fail<ShapeError>("stack: shapes {} and {} differ", to_string(shape), to_string(array.shape()));
    array = along(array, added, newaxis);
  }
  return join(std::move(arrays), axis, "stack");
}

Array vstack(std::vector<Array> arrays) {
  require_some(arrays, "vstack");
  for (Array& array : arrays) array = atleast_2d(std::move(array));
  return join(std::move(arrays), 0, "vstack");
}

Array hstack(std::vector<Array> arrays) {
  require_some(arrays, "hstack");
  for (Array& array : arrays) array = atleast_1d(std::move(array));
  const int axis = arrays[0].ndim() > 1 ? 1 : 0;
  return join(std::move(arrays), axis, "hstack");
}

Array column_stack(std::vector<Array> arrays) {
  require_some(arrays, "column_stack");
  for (Array& array : arrays) {
    if (array.ndim() < 2) array = along(atleast_1d(std::move(array)), 1, newaxis);
  }
  return join(std::move(arrays), 1, "column_stack");
}

Array roll(Array x, const Shape& shifts, const Axes& axes) {
  const Shape shape = x.shape();
  const Shape listed = axes.list().value_or(0);
  if (shifts.size() != 1 && shifts.size() != listed.size()) {
    fail<ValueError>("roll: shifts {} do not match axes {}", to_string(shifts), to_string(listed));
  }
  const bool flattens = !axes.list() && shape.size() != 1;
  Array result = flattens ? ravel(std::move(x)) : consume(x);
  if (listed.empty()) return copy(std::move(result));
  const Shape order = order_of(result);
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const std::size_t axis = checked_axis(listed[i], result.shape().size(), "roll");
    // A negative cut counts from the end, as a slice does.
    const std::int64_t cut =
        -(shifts[shifts.size() == 1 ? 0 : i] % std::max<std::int64_t>(result.shape()[axis], 1));
    result = joined_along(axis, {along(result, axis, Slice{cut}), along(result, axis, Slice{0, cut})},
                          result.shape(), order, result.dtype(), "roll");
  }
  if (flattens) return reshape(std::move(result), shape);
  return result;
}

Array diff(Array x, std::int64_t axis, std::int64_t order, std::optional<Operand> prepend,
           std::optional<Operand> append) {
  const std::size_t along_axis = checked_axis(axis, x.shape().size(), "diff");
  if (order < 0) fail<ValueError>("diff: the order {} is negative", order);
  Array result = consume(x);
  if (order > 0 && (prepend || append)) {
    Shape edge = result.shape();
    edge[along_axis] = 1;
    const auto piece = [&](Operand& given) {
      // As in NumPy, a number is not weak here, so that the differences of unsigned integers can be negative.
      const std::optional<Scalar>& scalar = Access::scalar(given);
      const Array array =
          scalar ? full({}, *scalar, std::nullopt, result.device()) : consume(Access::array(given));
      return array.ndim() == 0 ? broadcast_to(array, edge) : array;
    };
    std::vector<Array> pieces{result};
    if (prepend) pieces.insert(pieces.begin(), piece(*prepend));
    if (append) pieces.push_back(piece(*append));
    result = join(std::move(pieces), axis, "diff");
  }
  if (order == 0 || result.shape()[along_axis] == 0) return copy(std::move(result));
  const auto difference = result.dtype() == bool_ ? not_equal : subtract;
  for (; order > 0 && result.shape()[along_axis] > 0; --order) {
    result = difference(along(result, along_axis, Slice{1}), along(result, along_axis, Slice{0, -1}));
  }
  return result;
}

}  // namespace trine
