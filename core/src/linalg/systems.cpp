// What comes from triangular factors: solutions, inverses, determinants, Cholesky and QR. All but QR are
// computed in double precision, as in NumPy, because their errors grow with the condition number.
#include <algorithm>
#include <cmath>
#include <limits>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/linalg.hpp>
#include <trine/reduction.hpp>

#include "array/orders.hpp"
#include "linalg/sides.hpp"
#include "linalg/tiny_systems.hpp"

namespace trine::linalg {

using namespace detail;

namespace {

/// Small and huge columns divided by powers of two. That changes no rounding in LU or QR, but keeps in range
/// the squares that libraries take in reflections and in complex quotients.
class Balanced {
 public:
  Balanced(const Array& x, DType dtype, bool needed) : matrices_(in_dtype(x, dtype)) {
    if (!needed || x.size() == 0) return;
    const DType part = component_of(dtype);
    const Array exponent_bits =
        reinterpret(max(sizes_of(matrices_), -2), integer_of_size(itemsize(part), true)) &
        bits_of(INFINITY, part, "")[0];
    const Array power = reinterpret(exponent_bits, part);
    scales_ =
        where(power > 0 && isfinite(power), power / clip(power, 1, part == float32 ? 0x1p40 : 0x1p400), 1);
    matrices_ = matrices_ / (*scales_)[{ellipsis, newaxis, Slice{}}];
  }

  const Array& matrices() const { return matrices_; }
  Array restore_columns(const Array& x) const {
    return scales_ ? x * (*scales_)[{ellipsis, newaxis, Slice{}}] : x;
  }
  /// Of L and U in one matrix. Only U depends on the scales.
  Array restore_factors(const Array& lu) const {
    return scales_ ? tril(lu, -1) + restore_columns(triu(lu)) : lu;
  }
  Array restore_unknowns(const Array& x) const { return scales_ ? x / (*scales_)[{ellipsis, newaxis}] : x; }

 private:
  Array matrices_;
  std::optional<Array> scales_;
};

struct Factored {
  Array statuses;  ///< For each matrix, 0 for success.
  Array result;

  /// The result has `axes` more axes than its batch.
  WithStatus with_status(std::size_t axes) const {
    const Array succeeded = copy(broadcast_to(statuses == 0, leading(result.shape(), axes)));
    return {where(reshape(succeeded, joined(succeeded.shape(), Shape::filled(axes, 1))), result,
                  std::numeric_limits<double>::quiet_NaN()),
            succeeded};
  }
};

Factored solve_system(const Array& a, const Array& b, const char* operation) {
  require_square(a, operation);
  const Array sides = sides_for(a, b, operation);
  const DType result = result_type(factor_dtype(a, operation), factor_dtype(sides, operation));
  const DType dtype = result_type(result, float64);
  const Shape batch = batch_of(sides);
  if (batch_of(a) == batch && are_tiny_systems(a, columns_of(sides), dtype)) {
    const auto [unknowns, statuses] = solve_tiny(a, sides, result);
    return {statuses, shaped_like(unknowns, b)};
  }
  const Array solution = column_major(sides, dtype, operation);
  // One matrix is factorised once: the columns of all its right-hand sides follow one another anyway.
  const bool single = element_count(batch_of(a)) == 1;
  const Balanced balanced(a, dtype, is_complex(dtype));
  Factorisation lu(
      broadcast_to(balanced.matrices(), single ? a.shape() : joined(batch, {rows_of(a), rows_of(a)})), dtype,
      operation);
  const std::int64_t columns = columns_of(sides) * (single ? element_count(batch) : 1);
  lu.run(TRINE_ROUTINE_SOLVE, columns, lu.new_vectors(rows_of(a), int32), columns > 0 ? solution : Array());
  const Array unknowns = row_major(in_dtype(balanced.restore_unknowns(solution), result));
  return {lu.statuses(), shaped_like(unknowns, b)};
}

Factored cholesky_factor(const Array& x, bool upper, const char* operation) {
  require_square(x, operation);
  const DType dtype = factor_dtype(x, operation);
  // Transposing a Hermitian matrix conjugates it, and so its factor.
  Factorisation factors(upper ? matrix_transpose(x) : x, result_type(dtype, float64), operation);
  factors.run(TRINE_ROUTINE_CHOLESKY, 0);
  // OpenBLAS and cuSOLVER let NaN through. It always reaches the diagonal.
  factors.count_as_failed(any(isnan(diagonal(factors.matrices())), -1));
  Array lower = in_dtype(tril(factors.matrices()), dtype);
  return {factors.statuses(), row_major(upper ? matrix_transpose(std::move(lower)) : lower)};
}

/// The pivots in double precision, with the sign of each row exchange: their product is the determinant.
Array signed_pivots(const Array& x, const char* operation) {
  require_square(x, operation);
  const DType dtype = result_type(factor_dtype(x, operation), float64);
  if (are_tiny_systems(x, 1, dtype)) return tiny_pivots(x);
  const Balanced balanced(x, dtype, is_complex(dtype));
  Factorisation lu(balanced.matrices(), dtype, operation);
  const Array rows = lu.new_vectors(rows_of(x), int32);
  lu.run(TRINE_ROUTINE_SOLVE, 0, rows);
  const Array pivots =
      balanced.restore_columns(diagonal(lu.matrices())[{ellipsis, newaxis, Slice{}}])[{ellipsis, 0, Slice{}}];
  return where(rows == arange(1, rows_of(x) + 1, int32, x.device()), pivots, -pivots);
}

/// After a pivot of 0, a library may leave anything.
Array is_singular(const Array& pivots) { return any(pivots == 0, -1); }

}  // namespace

Array solve(Array a, Array b) {
  const Factored system = solve_system(consume(a), consume(b), "solve");
  require_none(system.statuses, "is singular", "solve");
  return system.result;
}

WithStatus solve_with_status(Array a, Array b) {
  const std::size_t axes = b.ndim() == 1 ? 1 : 2;
  return solve_system(consume(a), consume(b), "solve").with_status(axes);
}

Array inv(Array x) {
  const Array source = consume(x);
  const DType dtype = factor_dtype(source, "inv");
  const Factored system =
      solve_system(source, eye(rows_of(source), rows_of(source), 0, dtype, source.device()), "inv");
  require_none(system.statuses, "is singular", "inv");
  return system.result;
}

Array cholesky(Array x, bool upper) {
  const Factored factored = cholesky_factor(consume(x), upper, "cholesky");
  require_none(factored.statuses, "is not positive definite", "cholesky");
  return factored.result;
}

WithStatus cholesky_with_status(Array x, bool upper) {
  return cholesky_factor(consume(x), upper, "cholesky").with_status(2);
}

Slogdet slogdet(Array x) {
  const DType dtype = average_of(x.dtype());
  const Array pivots = signed_pivots(consume(x), "slogdet");
  const Array singular = is_singular(pivots);
  Array logarithm = where(singular, -std::numeric_limits<double>::infinity(), sum(log(abs(pivots)), -1));
  return {in_dtype(where(singular, 0, prod(sign(pivots), -1)), dtype),
          in_dtype(std::move(logarithm), component_of(dtype))};
}

Array det(Array x) {
  const DType dtype = average_of(x.dtype());
  const Array pivots = signed_pivots(consume(x), "det");
  return in_dtype(where(is_singular(pivots), 0, prod(pivots, -1)), dtype);
}

Qr qr(Array x, QrMode mode) {
  const Array source = consume(x);
  const DType dtype = factor_dtype(source, "qr");
  const std::int64_t rows = rows_of(source);
  const std::int64_t inner = mode == QrMode::complete ? rows : std::min(rows, columns_of(source));
  const Balanced balanced(source, dtype, true);
  Factorisation factors(balanced.matrices(), dtype, "qr");
  const Array q = factors.new_matrices(rows, inner);
  factors.run(TRINE_ROUTINE_QR, inner, q);
  return {source.size() == 0 && q.size() > 0 ? identities(source, rows, dtype) : row_major(q),
          balanced.restore_columns(triu(factors.matrices()[{ellipsis, Slice{0, inner}, Slice{}}]))};
}

}  // namespace trine::linalg

namespace trine::detail {

std::pair<Array, Array> lu_of_square(const Array& x, const char* operation) {
  const linalg::Balanced balanced(x, x.dtype(), is_complex(x.dtype()));
  Factorisation lu(balanced.matrices(), x.dtype(), operation);
  const Array pivots = lu.new_vectors(rows_of(x), int32);
  lu.run(TRINE_ROUTINE_SOLVE, 0, pivots);
  return {balanced.restore_factors(lu.matrices()), pivots};
}

}  // namespace trine::detail
