#include <algorithm>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/linalg.hpp>
#include <trine/reduction.hpp>
#include <trine/runtime.hpp>

#include "array/orders.hpp"
#include "array/routine.hpp"
#include "base/fail.hpp"
#include "linalg/matrices.hpp"
#include "ops/offsets.hpp"
#include "ops/selection.hpp"

namespace trine {

using namespace detail;

namespace {

/// The one stride that steps through all the axes before the last two, if there is one.
std::optional<std::int64_t> batch_stride(const View& view) {
  std::int64_t stride = 0;
  std::int64_t count = 1;
  for (std::size_t axis = view.shape.size() - 2; axis-- > 0;) {
    if (view.shape[axis] == 1) continue;
    if (count == 1) stride = view.strides[axis];
    if (stride < 0 || view.strides[axis] != stride * count) return std::nullopt;
    count *= view.shape[axis];
  }
  return stride;
}

std::optional<trine_matrices> as_matrices(const View& view) {
  const std::optional<std::int64_t> step = batch_stride(view);
  for (const std::uint32_t column_major : {0U, 1U}) {
    const std::size_t inner = view.shape.size() - 1 - column_major;
    const std::size_t outer = view.shape.size() - 2 + column_major;
    const std::int64_t leading = view.shape[outer] == 1 ? view.shape[inner] : view.strides[outer];
    if (step && (view.shape[inner] == 1 || view.strides[inner] == 1) && leading >= view.shape[inner])
      return trine_matrices{*step, leading, column_major};
  }
  return std::nullopt;
}

/// Describes the operand, after copying as little as will make that possible.
trine_matrices prepare(Array& x, const Shape& batch, DType dtype, const char* operation) {
  const Shape shape = joined(batch, {rows_of(x), columns_of(x)});
  const auto described = [&] { return as_matrices(broadcast_view(x, shape, operation)); };
  if (x.dtype() != dtype || !described()) x = dense(std::move(x), dtype, operation);
  if (!described()) x = copy(broadcast_to(std::move(x), shape));
  return described().value();
}

Array by_routine(Array a, Array b, const Shape& batch, DType dtype, const char* operation) {
  Array result = fresh(joined(batch, {rows_of(a), columns_of(b)}), dtype, a, operation);
  trine_routine_call call = routine_call(TRINE_ROUTINE_MATMUL, dtype);
  trine_matmul_sizes& sizes = call.matmul;
  sizes = {element_count(batch), rows_of(a), columns_of(b), columns_of(a), {}, {}};
  sizes.a = prepare(a, batch, dtype, operation);
  sizes.b = prepare(b, batch, dtype, operation);
  // Evenly spaced rows that all meet the same matrix make one tall product.
  if (sizes.b.batch_stride == 0 && sizes.a.column_major == 0 &&
      sizes.a.batch_stride == sizes.rows * sizes.a.leading_stride)
    sizes.rows *= std::exchange(sizes.batch, 1);
  run_routine(call, {a, b}, {result}, operation);
  return result;
}

Array sum_of_products(Array a, Array b, std::int64_t axis, const char* operation) {
  const DType dtype = result_type(a.dtype(), b.dtype());
  const DType working = computed_in(dtype);
  // Shared memory is read at once, which would store all the products. A copy is smaller.
  const std::int64_t products = checked_bytes(broadcast_pair(a.shape(), b.shape(), operation), 1, operation);
  for (Array* factor : {&a, &b}) {
    if (state_of(*factor).storage->shares > 0 && products > a.size() + b.size())
      *factor = astype(*factor, working);
  }
  return in_dtype(sum(in_dtype(std::move(a), working) * in_dtype(std::move(b), working), axis,
                      {.dtype = totalled_in(dtype)}),
                  dtype);
}

Array multiply_matrices(Array a, Array b, const char* operation) {
  require_same_device(a, b, operation);
  const Shape batch = broadcast_batches(a, b, operation);
  const DType dtype = result_type(a.dtype(), b.dtype());
  const Shape shape = joined(batch, {rows_of(a), columns_of(b)});
  if (checked_bytes(shape, itemsize(dtype), operation) == 0 || columns_of(a) == 0)
    return zeros(shape, dtype, a.device());
  // A library gains nothing on a dot product or on tiny matrices, and is slow to start.
  const std::int64_t results = rows_of(a) * columns_of(b);
  if (is_inexact(dtype) && results > 1 && (results > 16 || columns_of(a) > 4))
    return in_dtype(by_routine(std::move(a), std::move(b), batch, computed_in(dtype), operation), dtype);
  // With little pending behind them, the products are sure to be fused and not stored.
  if (results > 1) eval(a, b);
  return row_major(sum_of_products(consume(a)[{ellipsis, newaxis}],
                                   consume(b)[{ellipsis, newaxis, Slice{}, Slice{}}], -2, operation));
}

/// With the named axes last, in their order, as a matrix.
Array flattened_for(const Array& x, const Shape& axes, Shape& kept, const char* operation) {
  const AxisSet summed = checked_axes(axes, x.shape().size(), operation);
  const Shape others = reduced_list(x.shape(), summed, false);
  kept = joined(kept, others);
  return reshape(
      permute_dims(x, joined(reduced_list(row_major_order(x.shape().size()), summed, false), axes)),
      {element_count(others), element_count(reduced_list(x.shape(), ~summed, false))});
}

Array contract(const Array& a, const Array& b, const Shape& axes_of_a, const Shape& axes_of_b,
               const char* operation) {
  const auto extents = [&](const Array& x, Shape axes) {
    for (std::int64_t& axis : axes) axis = x.shape()[checked_axis(axis, x.shape().size(), operation)];
    return axes;
  };
  if (extents(a, axes_of_a) != extents(b, axes_of_b)) {
    fail<ShapeError>("{}: shapes {} and {} do not align on axes {} and {}", operation, to_string(a.shape()),
                     to_string(b.shape()), to_string(axes_of_a), to_string(axes_of_b));
  }
  Shape shape;
  Array left = flattened_for(a, axes_of_a, shape, operation);
  Array right = transpose(flattened_for(b, axes_of_b, shape, operation));
  return reshape(multiply_matrices(std::move(left), std::move(right), operation), shape);
}

/// Both with the axis last, and equally long along it.
std::pair<Array, Array> vectors_along(const Array& a, const Array& b, std::int64_t axis,
                                      const char* operation) {
  require_same_device(a, b, operation);
  const std::int64_t length = a.shape()[checked_axis(axis, a.shape().size(), operation)];
  if (length != b.shape()[checked_axis(axis, b.shape().size(), operation)])
    fail<ShapeError>("{}: shapes {} and {} differ along axis {}", operation, to_string(a.shape()),
                     to_string(b.shape()), axis);
  std::pair vectors(moveaxis(a, axis, -1), moveaxis(b, axis, -1));
  broadcast_pair(vectors.first.shape(), vectors.second.shape(), operation);
  return vectors;
}

}  // namespace

Array matmul(Array a, Array b) {
  const bool is_row = a.ndim() == 1;
  const bool is_column = b.ndim() == 1;
  if (a.ndim() == 0 || b.ndim() == 0 || columns_of(a) != (is_column ? b.size() : rows_of(b)))
    fail<ShapeError>("matmul: shapes {} and {} do not align", to_string(a.shape()), to_string(b.shape()));
  Array result = multiply_matrices(is_row ? consume(a)[newaxis] : consume(a),
                                   is_column ? consume(b)[{ellipsis, newaxis}] : consume(b), "matmul");
  if (is_row) result = squeeze(std::move(result), -2);
  return is_column ? squeeze(std::move(result), -1) : result;
}

Array tensordot(Array a, Array b, const Shape& axes_of_a, const Shape& axes_of_b) {
  return contract(consume(a), consume(b), axes_of_a, axes_of_b, "tensordot");
}

Array tensordot(Array a, Array b, std::int64_t count) {
  if (count < 0 || count > std::min(a.ndim(), b.ndim()))
    fail<AxisError>("tensordot: shapes {} and {} cannot share {} axes", to_string(a.shape()),
                    to_string(b.shape()), count);
  const Shape first = row_major_order(static_cast<std::size_t>(count));
  Shape last = first;
  for (std::int64_t& axis : last) axis -= count;
  return tensordot(std::move(a), std::move(b), last, first);
}

Array dot(Array a, Array b) {
  if (a.ndim() == 0 || b.ndim() == 0) return row_major(std::move(a) * std::move(b));
  const std::int64_t axis = b.ndim() == 1 ? -1 : -2;
  return contract(consume(a), consume(b), -1, axis, "dot");
}

Array vecdot(Array a, Array b, std::int64_t axis) {
  auto [left, right] = vectors_along(consume(a), consume(b), axis, "vecdot");
  if (is_complex(left.dtype())) left = conj(std::move(left));
  return sum_of_products(std::move(left), std::move(right), -1, "vecdot");
}

Array subset_dot(Array indices, Array a, Array b) {
  constexpr const char* operation = "subset_dot";
  require_same_device(indices, a, operation);
  require_same_device(a, b, operation);
  if (a.ndim() != 1 || a.shape() != b.shape())
    fail<ShapeError>("{}: shapes {} and {} must be 1-d and equal", operation, to_string(a.shape()),
                     to_string(b.shape()));
  const DType dtype = total_of(result_type(a.dtype(), b.dtype()));
  if (indices.size() == 0) return zeros({}, dtype, a.device());
  const Array places = checked_offsets(consume(indices), 0, a.size(), 1, operation);
  const auto picked = [&](Array& vector) {
    return in_dtype(gather_at(consume(vector), places, operation), computed_in(dtype));
  };
  return in_dtype(sum(picked(a) * picked(b), {}, {.dtype = totalled_in(dtype)}), dtype);
}

namespace linalg {

Array outer(Array a, Array b) {
  require_vector(a.shape(), "outer");
  require_vector(b.shape(), "outer");
  return consume(a)[{Slice{}, newaxis}] * std::move(b);
}

Array cross(Array a, Array b, std::int64_t axis) {
  const auto [left, right] = vectors_along(consume(a), consume(b), axis, "cross");
  if (columns_of(left) != 3) fail<ShapeError>("cross: the vectors have length {}, not 3", columns_of(left));
  std::vector<Array> parts;
  for (const auto& [i, j] : {std::pair(1, 2), {2, 0}, {0, 1}})
    parts.push_back(left[{ellipsis, i}] * right[{ellipsis, j}] - left[{ellipsis, j}] * right[{ellipsis, i}]);
  return row_major(stack(std::move(parts), axis));
}

Array matrix_power(Array x, std::int64_t exponent) {
  require_square(x, "matrix_power");
  if (exponent == 0) return identities(x, rows_of(x), x.dtype());
  if (exponent == 1) return x;
  Array base = exponent < 0 ? inv(std::move(x)) : consume(x);
  std::optional<Array> result;
  for (auto remaining = exponent < 0 ? 0 - static_cast<std::uint64_t>(exponent)
                                     : static_cast<std::uint64_t>(exponent);
       remaining != 0; remaining /= 2) {
    if (remaining % 2 != 0) result = result ? matmul(*result, base) : copy(base);
    if (remaining > 1) base = matmul(base, base);
  }
  return result.value();
}

}  // namespace linalg
}  // namespace trine
