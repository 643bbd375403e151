#include "linalg/matrices.hpp"

#include <algorithm>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/reduction.hpp>

#include "array/routine.hpp"
#include "array/transfer.hpp"
#include "base/fail.hpp"

namespace trine::detail {
namespace {

Shape matrices_by_columns(std::size_t rank) {
  Shape order = row_major_order(rank);
  std::swap(order[rank - 2], order[rank - 1]);
  return order;
}

void require_two_axes(const Array& x, const char* operation) {
  if (x.ndim() < 2) fail<LinAlgError>("{}: shape {} is not a matrix", operation, to_string(x.shape()));
}

}  // namespace

Shape broadcast_batches(const Array& a, const Array& b, const char* operation) {
  try {
    return broadcast_pair(batch_of(a), batch_of(b), operation);
  } catch (const ShapeError&) {
    fail<ShapeError>("{}: the batches of shapes {} and {} do not broadcast", operation, to_string(a.shape()),
                     to_string(b.shape()));
  }
}

void require_square(const Array& x, const char* operation) {
  require_two_axes(x, operation);
  if (rows_of(x) != columns_of(x))
    fail<LinAlgError>("{}: shape {} is not square", operation, to_string(x.shape()));
}

DType factor_dtype(const Array& x, const char* operation) {
  require_two_axes(x, operation);
  if (x.dtype() == float16) fail<TypeError>("{}: not defined for float16", operation);
  return average_of(x.dtype());
}

Array identities(const Array& x, std::int64_t size, DType dtype) {
  return copy(broadcast_to(eye(size, size, 0, dtype, x.device()), joined(batch_of(x), {size, size})));
}

Array adjoint(Array x) {
  if (is_complex(x.dtype())) x = conj(std::move(x));
  return matrix_transpose(std::move(x));
}

Array sizes_of(const Array& x) {
  return is_complex(x.dtype()) ? maximum(abs(real(x)), abs(imag(x))) : abs(x);
}

Array column_major(const Array& x, DType dtype, const char* operation) {
  return convert(x, dtype, matrices_by_columns(x.shape().size()), operation);
}

Factorisation::Factorisation(const Array& x, DType dtype, const char* operation)
    : operation_(operation),
      matrices_(column_major(x, dtype, operation)),
      statuses_(x.size() == 0 ? zeros(batch_of(x), int32, x.device())
                              : fresh(batch_of(x), int32, x, operation)) {}

Array Factorisation::new_vectors(std::int64_t length, DType dtype) const {
  return fresh(joined(batch_of(matrices_), length), dtype, matrices_, operation_);
}

Array Factorisation::new_matrices(std::int64_t rows, std::int64_t columns) const {
  const Shape shape = joined(batch_of(matrices_), {rows, columns});
  return make_stored(shape, matrices_by_columns(shape.size()), matrices_.dtype(),
                     Access::state(matrices_.device()), operation_);
}

void Factorisation::run(trine_routine routine, std::int64_t extra, const Array& third, const Array& fourth,
                        const Array& fifth) {
  if (matrices_.size() == 0) return;
  trine_routine_call call = routine_call(routine, matrices_.dtype());
  call.factor = {statuses_.size(), rows_of(matrices_), columns_of(matrices_), extra};
  if (const std::int64_t side = std::max({call.factor.rows, call.factor.columns, extra}); side > INT32_MAX)
    fail<ShapeError>("{}: a side of {} is over the limit of {}", operation_, side, INT32_MAX);
  run_routine(call, {}, {matrices_, statuses_, third, fourth, fifth}, operation_);
}

void Factorisation::count_as_failed(Array failed) { statuses_ = statuses_ | std::move(failed); }

void Factorisation::require_success(std::string_view failure) const {
  require_none(statuses_, failure, operation_);
}

void require_none(const Array& failed, std::string_view failure, const char* operation) {
  if (failed.size() == 0) return;
  if (failed.ndim() == 0)
    return refuse_if<LinAlgError>(failed, operation, fmt::format("the matrix {}", failure));
  const std::int64_t none = failed.size();
  const auto judge = [operation, none, batch = failed.shape(),
                      failure = std::string(failure)](const Scalar& first) {
    auto rest = static_cast<std::int64_t>(first.integer_bits());
    if (rest == none) return;
    Shape place = batch;
    for (std::size_t axis = place.size(); axis-- > 0; rest /= batch[axis]) place[axis] = rest % batch[axis];
    fail<LinAlgError>("{}: the matrix at {} of the batch {}", operation, to_string(place), failure);
  };
  const Array numbers = reshape(arange(none, int64, failed.device()), failed.shape());
  check_on_host(min(where(failed != 0, numbers, none)), judge, operation);
}

}  // namespace trine::detail
