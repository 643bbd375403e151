// Eigenvalues, singular values, and what comes from them.
#include <algorithm>
#include <cmath>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/linalg.hpp>
#include <trine/reduction.hpp>
#include <trine/ufunc.hpp>

#include "array/orders.hpp"
#include "array/transfer.hpp"
#include "base/fail.hpp"
#include "linalg/matrices.hpp"
#include "ops/apply.hpp"

namespace trine::linalg {

using namespace detail;

namespace {

constexpr std::string_view no_convergence = "could not be factorised: the iteration did not converge";

/// Matrices that an iteration is safe on: finite, and not so large or small that it would leave the range.
class Tamed {
 public:
  Tamed(const Array& x, DType dtype, const char* operation) : matrices_(in_dtype(x, dtype)) {
    if (x.size() == 0) return;
    const Array size = max(sizes_of(matrices_), {-2, -1});
    const double limit = component_of(dtype) == float32 ? 0x1p20 : 0x1p100;
    const Array extreme = !(size < limit) || (size > 0 && size < 1 / limit);
    if (!assume(any(extreme))) return;
    require_none(!isfinite(size), "contains NaN or infinity", operation);
    scales_ = where(extreme, size, 1)[{ellipsis, newaxis}];
    matrices_ = matrices_ / (*scales_)[{ellipsis, newaxis}];
  }

  const Array& matrices() const { return matrices_; }
  Array restore(const Array& values) const { return scales_ ? values * *scales_ : values; }

 private:
  Array matrices_;
  std::optional<Array> scales_;
};

Eigenpairs diagonalise(const Array& lower, bool with_vectors, const char* operation) {
  Factorisation factors(lower, lower.dtype(), operation);
  const Array values = factors.new_vectors(rows_of(lower), component_of(lower.dtype()));
  factors.run(TRINE_ROUTINE_EIGH, with_vectors ? 1 : 0, values);
  factors.require_success(no_convergence);
  // cuSOLVER may leave nearly equal values a rounding out of order.
  return {cumulative_max(values, -1), factors.matrices()};
}

/// Whether the squares of each matrix's elements miss those of a unitary one by this many roundings a column.
Array is_skewed(const Array& vectors, double roundings) {
  const auto size = static_cast<double>(rows_of(vectors));
  const Array wide = in_double(vectors);
  return !(abs(sum(square(abs(wide)), {-2, -1}) - size) <= roundings * size * epsilon_of(vectors.dtype()));
}

Eigenpairs hermitian(const Array& x, bool upper, bool with_vectors, const char* operation) {
  require_square(x, operation);
  const DType dtype = factor_dtype(x, operation);
  const Array on_diagonal = eye(rows_of(x), rows_of(x), 0, bool_, x.device());
  Array lower = tril(upper ? adjoint(x) : x);
  // Only the real part of the diagonal counts.
  if (is_complex(dtype)) lower = where(on_diagonal, real(lower), lower);
  const Tamed tamed(lower, dtype, operation);
  Eigenpairs result = diagonalise(tamed.matrices(), with_vectors, operation);
  // On some matrices of low rank, cuSOLVER's reflections underflow, and its vectors are silently not
  // orthogonal. A shift keeps the vectors and their order, and removes the low rank.
  if (with_vectors && assume(any(is_skewed(result.eigenvectors, 8)))) {
    const Array shift = max(abs(result.eigenvalues), -1, {.keepdims = true})[{ellipsis, newaxis}];
    result.eigenvectors = diagonalise(tamed.matrices() + on_diagonal * shift, true, operation).eigenvectors;
    require_none(is_skewed(result.eigenvectors, 1000), no_convergence, operation);
  }
  return {tamed.restore(result.eigenvalues), row_major(result.eigenvectors)};
}

Array unpack_conjugates(const Array& vectors, const Array& values) {
  const Array side = imag(values)[{ellipsis, newaxis, Slice{}}];
  return make_complex(where(side < 0, roll(vectors, 1, -1), vectors),
                      where(side > 0, roll(vectors, -1, -1), where(side < 0, -vectors, 0)));
}

Eigenpairs general(const Array& x, bool with_vectors, const char* operation) {
  require_square(x, operation);
  const DType dtype = factor_dtype(x, operation);
  const Tamed tamed(x, dtype, operation);
  Factorisation factors(tamed.matrices(), dtype, operation);
  const Array values = factors.new_vectors(rows_of(x), result_type(dtype, complex64));
  Array vectors = with_vectors ? factors.new_matrices(rows_of(x), rows_of(x)) : Array();
  factors.run(TRINE_ROUTINE_EIG, with_vectors ? 1 : 0, values, vectors);
  factors.require_success(no_convergence);
  if (with_vectors) {
    if (!is_complex(dtype)) vectors = unpack_conjugates(vectors, values);
    vectors = row_major(vectors / vector_norm(vectors, {.axis = -2, .keepdims = true}));
  }
  return {tamed.restore(values), vectors};
}

enum class Vectors : std::uint8_t { none, thin, full };

/// The matrices must be safe for an iteration, as those of a Tamed are.
Svd decompose_tamed(const Array& x, Vectors wanted, const char* operation) {
  const DType dtype = x.dtype();
  const bool wide = rows_of(x) < columns_of(x);
  const Array tall = wide ? matrix_transpose(x) : x;
  const std::int64_t longer = rows_of(tall);
  const std::int64_t shorter = columns_of(tall);
  Factorisation factors(tall, dtype, operation);
  Svd result{{}, factors.new_vectors(shorter, component_of(dtype)), {}};
  if (wanted != Vectors::none) {
    result.u = factors.new_matrices(longer, wanted == Vectors::full ? longer : shorter);
    result.vh = factors.new_matrices(shorter, shorter);
  }
  factors.run(TRINE_ROUTINE_SVD, wanted == Vectors::none ? 0 : columns_of(result.u), result.s, result.u,
              result.vh);
  factors.require_success(no_convergence);
  if (wanted == Vectors::full && shorter == 0) result.u = identities(x, longer, dtype);
  if (wanted == Vectors::none || !wide) return result;
  return {matrix_transpose(result.vh), result.s, matrix_transpose(result.u)};
}

Svd decompose(const Array& x, Vectors wanted, const char* operation) {
  const Tamed tamed(x, factor_dtype(x, operation), operation);
  Svd result = decompose_tamed(tamed.matrices(), wanted, operation);
  result.s = tamed.restore(result.s);
  return result;
}

/// Which singular values of `x` do not count as zero.
Array significant(const Array& values, const Array& x, std::optional<Operand> rtol, const char* operation) {
  Operand tolerance =
      rtol ? *std::move(rtol)
           : static_cast<double>(std::max(rows_of(x), columns_of(x))) * epsilon_of(values.dtype());
  // The largest singular value of a finite matrix may overflow.
  const Array largest = minimum(values[{ellipsis, Slice{0, 1}}], largest_of(values.dtype()));
  return values > exact_array_beside(tolerance, values, operation)[{ellipsis, newaxis}] * largest;
}

/// A system with the same least-squares solutions and singular values. Each band of a tall matrix gives way
/// to the triangle of its QR factorisation, which the CPU's threads find side by side and in their caches.
std::pair<Array, Array> shortened(const Array& matrix, const Array& sides) {
  constexpr std::int64_t band = 2048;
  const std::int64_t bands = rows_of(matrix) / band;
  if (bands < 8 || columns_of(matrix) > band / 32 || matrix.size() == 0 || sides.size() == 0 ||
      !matrix.device().uses_host_memory())
    return {matrix, sides};
  const auto banded = [&](const Array& x) { return reshape(x[Slice{0, bands * band}], {bands, band, -1}); };
  const auto with_rest = [&](Array parts, const Array& x) {
    return concat({reshape(std::move(parts), {-1, columns_of(x)}), x[Slice{bands * band}]});
  };
  const auto [q, r] = qr(banded(matrix));
  return {with_rest(r, matrix), with_rest(matmul(adjoint(q), banded(sides)), sides)};
}

}  // namespace

Eigenpairs eigh(Array x, bool upper) { return hermitian(consume(x), upper, true, "eigh"); }
Array eigvalsh(Array x, bool upper) { return hermitian(consume(x), upper, false, "eigvalsh").eigenvalues; }
Eigenpairs eig(Array x) { return general(consume(x), true, "eig"); }
Array eigvals(Array x) { return general(consume(x), false, "eigvals").eigenvalues; }
Svd svd(Array x, bool full_matrices) {
  const auto [u, s, vh] = decompose(consume(x), full_matrices ? Vectors::full : Vectors::thin, "svd");
  return {row_major(u), s, row_major(vh)};
}
Array svdvals(Array x) { return decompose(consume(x), Vectors::none, "svdvals").s; }

Array pinv(Array x, std::optional<Operand> rtol) {
  const Array source = consume(x);
  const DType dtype = factor_dtype(source, "pinv");
  const auto [u, s, vh] = decompose(in_double(source), Vectors::thin, "pinv");
  const Array inverses = where(significant(s, source, std::move(rtol).value_or(1e-15), "pinv"), 1 / s, 0);
  return in_dtype(matmul(adjoint(vh) * inverses[{ellipsis, newaxis, Slice{}}], adjoint(u)), dtype);
}

Array matrix_rank(Array x, std::optional<Operand> rtol) {
  const Array source = consume(x);
  if (source.ndim() < 2) return astype(any(source), int64);
  return count_nonzero(
      significant(decompose(source, Vectors::none, "matrix_rank").s, source, std::move(rtol), "matrix_rank"),
      -1);
}

LeastSquares lstsq(Array a, Array b, std::optional<double> rtol) {
  constexpr const char* operation = "lstsq";
  require_same_device(a, b, operation);
  const bool one_side = b.ndim() == 1;
  const Array sides = one_side ? consume(b)[{ellipsis, newaxis}] : consume(b);
  if (a.ndim() != 2 || sides.ndim() != 2 || rows_of(a) != rows_of(sides))
    fail<LinAlgError>("{}: shapes {} and {} are not one system", operation, to_string(a.shape()),
                      to_string(sides.shape()));
  const DType dtype = result_type(factor_dtype(a, operation), factor_dtype(sides, operation));
  const Array matrix = in_dtype(std::move(a), result_type(dtype, float64));
  // As in LAPACK, a negative tolerance asks for the unit roundoff.
  if (rtol && *rtol < 0) rtol = epsilon_of(float64) / 2;
  // The norm of a long column may overflow where none of its elements does.
  const Tamed tamed(matrix, matrix.dtype(), operation);
  const Array size = in_double(ufunc::reduce(ufunc::Function::maximum, sizes_of(sides), 0, {.initial = 0}));
  const Array scale = where(size > 0x1p100 && isfinite(size), size, 1);
  const auto [short_matrix, short_sides] = shortened(tamed.matrices(), sides / scale);
  const auto [u, s, vh] = decompose_tamed(short_matrix, Vectors::thin, operation);
  const Array kept = significant(s, matrix, rtol, operation);
  const Array weights =
      where(kept[{Slice{}, newaxis}], matmul(adjoint(u), short_sides) / s[{Slice{}, newaxis}], 0);
  // The ratio of the scales may be out of range, and so is applied in halves.
  const Array half = sqrt(scale) / sqrt(tamed.restore(ones(1, float64, s.device())));
  const Array solution = matmul(adjoint(vh), weights) * half * half;
  const Array rank = count_nonzero(kept);
  const bool overdetermined =
      rows_of(matrix) > columns_of(matrix) && rank.item<std::int64_t>() == columns_of(matrix);
  const Array residuals = overdetermined ? sum(square(abs(sides - matmul(matrix, solution))), 0)
                                         : zeros(0, s.dtype(), s.device());
  return {in_dtype(one_side ? solution[{ellipsis, 0}] : solution, dtype),
          in_dtype(residuals, component_of(dtype)), rank, in_dtype(tamed.restore(s), component_of(dtype))};
}

}  // namespace trine::linalg
