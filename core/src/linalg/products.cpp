#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <utility>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/linalg.hpp>
#include <trine/reduction.hpp>

#include "array/orders.hpp"
#include "array/routine.hpp"
#include "base/fail.hpp"
#include "linalg/contraction.hpp"
#include "linalg/matrices.hpp"
#include "ops/offsets.hpp"
#include "ops/selection.hpp"
#include "runtime/device_state.hpp"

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

/// Turns a batch in which one matrix meets evenly spaced rows or columns into one tall product.
void merge_batch(trine_matmul_sizes& sizes, Array& a, Array& b) {
  const bool has_dense_columns =
      sizes.columns == 1 && (sizes.b.column_major != 0 || sizes.b.leading_stride == 1);
  if (has_dense_columns && sizes.a.batch_stride == 0 && sizes.b.batch_stride >= sizes.depth) {
    // The results are the rows of the transposed product.
    sizes = {1,
             sizes.batch,
             sizes.rows,
             sizes.depth,
             {0, sizes.b.batch_stride, 0},
             {0, sizes.a.leading_stride, 1 - sizes.a.column_major}};
    std::swap(a, b);
  } else if (sizes.b.batch_stride == 0 && sizes.a.column_major == 0 &&
             sizes.a.batch_stride == sizes.rows * sizes.a.leading_stride) {
    sizes.rows *= std::exchange(sizes.batch, 1);
  }
}

/// The result has this shape, which lacks the axis of each factor that is a vector.
Array by_routine(Array a, Array b, const Shape& batch, const Shape& shape, const char* operation) {
  const DType wanted = result_type(a.dtype(), b.dtype());
  const DType dtype = computed_in(wanted);
  if (a.ndim() == 1) a = consume(a)[newaxis];
  if (b.ndim() == 1) b = consume(b)[{ellipsis, newaxis}];
  Array result = fresh(shape, dtype, a, operation);
  trine_routine_call call = routine_call(TRINE_ROUTINE_MATMUL, dtype);
  trine_matmul_sizes& sizes = call.matmul;
  sizes = {element_count(batch), rows_of(a), columns_of(b), columns_of(a), {}, {}};
  sizes.a = prepare(a, batch, dtype, operation);
  sizes.b = prepare(b, batch, dtype, operation);
  merge_batch(sizes, a, b);
  run_routine(call, {a, b}, {result}, operation);
  return in_dtype(std::move(result), wanted);
}

/// Whether a product of these sizes goes to the backend's routine, or else is a reduction. The two round
/// differently, so the choice must not depend on what is pending.
bool suits_routine(const Array& a, const Array& b, std::int64_t batch, std::int64_t rows,
                   std::int64_t columns) {
  const std::int64_t results = rows * columns;
  const std::int64_t depth = columns_of(a);
  // A routine gains nothing on a dot product or on tiny matrices, and is slow to start.
  if (results <= 1 || (results <= 16 && depth <= 4) || batch == 0 || depth == 0) return false;
  const DType dtype = result_type(a.dtype(), b.dtype());
  if (!is_inexact(dtype)) return false;
  if (rows > 1 && columns > 1) return true;
  // A GPU's reductions read a matrix as fast as its memory allows, but read a shared one again for each
  // vector.
  if (state_of(a).storage->device.memory() != TRINE_MEMORY_HOST)
    return element_count(batch_of(rows > 1 ? a : b)) < batch;
  // The routine's dot products would not fill a vector.
  const Array& matrix = rows > 1 ? a : b;
  if (depth < 8 && matrix.strides()[matrix.ndim() - (rows > 1 ? 1 : 2)] == 1) return false;
  // A CPU's take several times as long for each element as the routine, which only its start makes up for.
  const std::int64_t most_reduced = is_complex(dtype) ? 1024 : 4096;
  return batch * results > most_reduced / depth;
}

/// The strides with which the factor's matrices are broadcast over the batch.
Shape batch_strides(const View& view, const Shape& batch, const char* operation) {
  if (batch.empty()) return {};
  return broadcast_strides(leading(view.shape, 2), leading(view.strides, 2), batch, operation);
}

/// The order of a domain whose last axis is summed, for a row-major result. That axis is the innermost,
/// unless the factors lie closer together along the result's rows.
Shape summing_order(const Shape& extents, const Shape& a, const Shape& b) {
  const std::size_t summed = extents.size() - 1;
  std::size_t along = summed - 1;
  while (along > 0 && extents[along] == 1) --along;
  const auto lies_inside = [&](std::size_t inner, std::size_t outer) {
    const auto in = [&](const Shape& strides) {
      return strides[inner] != 0 && std::abs(strides[inner]) < std::abs(strides[outer]);
    };
    return in(a) || in(b);
  };
  Shape order = row_major_order(extents.size());
  if (extents[along] > 1 && lies_inside(along, summed) && !lies_inside(summed, along))
    std::rotate(order.begin() + along, order.end() - 1, order.end());
  return order;
}

/// Of two equally long vectors.
Array multiply_vectors(const Array& a, const Array& b, const char* operation, bool conjugates_first = false) {
  require_same_device(a, b, operation);
  const View& left = state_of(a);
  const View& right = state_of(b);
  return sum_of_products({left, left.strides, conjugates_first}, {right, right.strides},
                         {left.shape, Shape::filled(1, 0), 1}, operation);
}

/// Whether each has an axis, and the two that a matrix product sums over are equally long.
bool are_aligned(const Shape& a, const Shape& b) {
  return !a.empty() && !b.empty() && a[a.size() - 1] == b[b.size() == 1 ? 0 : b.size() - 2];
}

/// NumPy's `matmul`, of factors that are aligned. It consumes them.
Array multiply_matrices(Array& first, Array& second, const char* operation) {
  Array a = consume(first);
  Array b = consume(second);
  const View& left = state_of(a);
  const View& right = state_of(b);
  const std::size_t left_rank = left.shape.size();
  const std::size_t right_rank = right.shape.size();
  if (left_rank == 1 && right_rank == 1) return multiply_vectors(a, b, operation);
  require_same_device(a, b, operation);
  const Shape batch = std::max(left_rank, right_rank) > 2 ? broadcast_batches(a, b, operation) : Shape();
  Shape extents = batch;
  Shape left_strides = batch_strides(left, batch, operation);
  Shape right_strides = batch_strides(right, batch, operation);
  const auto add_axis = [&](std::int64_t extent, std::int64_t left_stride, std::int64_t right_stride) {
    extents.push_back(extent);
    left_strides.push_back(left_stride);
    right_strides.push_back(right_stride);
    return extent;
  };
  const std::int64_t rows =
      left_rank == 1 ? 1 : add_axis(left.shape[left_rank - 2], left.strides[left_rank - 2], 0);
  const std::int64_t columns =
      right_rank == 1 ? 1 : add_axis(right.shape[right_rank - 1], 0, right.strides[right_rank - 1]);
  checked_bytes(extents, 1, operation);
  if (suits_routine(a, b, element_count(batch), rows, columns))
    return by_routine(std::move(a), std::move(b), batch, extents, operation);
  const AxisSet summed = AxisSet{1} << extents.size();
  add_axis(left.shape[left_rank - 1], left.strides[left_rank - 1],
           right.strides[right_rank == 1 ? 0 : right_rank - 2]);
  Shape order = summing_order(extents, left_strides, right_strides);
  return sum_of_products({left, left_strides}, {right, right_strides},
                         {std::move(extents), std::move(order), summed}, operation);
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
  return reshape(multiply_matrices(left, right, operation), shape);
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
  if (!are_aligned(state_of(a).shape, state_of(b).shape))
    fail<ShapeError>("matmul: shapes {} and {} do not align", to_string(a.shape()), to_string(b.shape()));
  return multiply_matrices(a, b, "matmul");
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
  const Shape& left = state_of(a).shape;
  const Shape& right = state_of(b).shape;
  if (left.size() <= 2 && right.size() <= 2 && are_aligned(left, right))
    return multiply_matrices(a, b, "dot");
  if (a.ndim() == 0 || b.ndim() == 0) return row_major(std::move(a) * std::move(b));
  const std::int64_t axis = b.ndim() == 1 ? -1 : -2;
  return contract(consume(a), consume(b), -1, axis, "dot");
}

Array vecdot(Array a, Array b, std::int64_t axis) {
  constexpr const char* operation = "vecdot";
  if (a.ndim() == 1 && a.shape() == b.shape() && (axis == 0 || axis == -1))
    return multiply_vectors(consume(a), consume(b), operation, true);
  const auto [left, right] = vectors_along(consume(a), consume(b), axis, operation);
  Shape extents = broadcast_pair(left.shape(), right.shape(), operation);
  const std::array views{broadcast_view(left, extents, operation), broadcast_view(right, extents, operation)};
  Shape order =
      agreed_order(extents, views, [](const View& view, std::int64_t place) { return view.strides[place]; });
  const AxisSet summed = AxisSet{1} << (extents.size() - 1);
  return sum_of_products({views[0], views[0].strides, true}, {views[1], views[1].strides},
                         {std::move(extents), std::move(order), summed}, operation);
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
