// Products and factorisations. A matrix is the last two axes; the others are a batch, and broadcast.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <trine/array.hpp>
#include <trine/by_name.hpp>
#include <trine/manipulation.hpp>

namespace trine {

/// A 1-d operand counts as a row on the left and as a column on the right.
TRINE_API Array matmul(Array a, Array b);
/// Sums over the last `count` axes of `a` and the first of `b`.
TRINE_API Array tensordot(Array a, Array b, std::int64_t count = 2);
TRINE_API Array tensordot(Array a, Array b, const Shape& axes_of_a, const Shape& axes_of_b);
/// The sum of `conj(a) * b` along the axis.
TRINE_API Array vecdot(Array a, Array b, std::int64_t axis = -1);
/// NumPy's `dot`: sums over the last axis of `a`, and the one before the last of `b`.
TRINE_API Array dot(Array a, Array b);
/// `sum(a[indices] * b[indices])` for two equally long 1-d arrays, in one pass. Integers widen to 64 bits
/// first.
TRINE_API Array subset_dot(Array indices, Array a, Array b);

namespace linalg {

using trine::matmul, trine::matrix_transpose, trine::tensordot, trine::vecdot;

/// Of two 1-d arrays.
TRINE_API Array outer(Array a, Array b);
TRINE_API Array cross(Array a, Array b, std::int64_t axis = -1);
/// A read-only view of the diagonal that lies `offset` places above the main one.
TRINE_API Array diagonal(Array x, std::int64_t offset = 0);
TRINE_API Array trace(Array x, std::int64_t offset = 0, std::optional<DType> dtype = std::nullopt);
TRINE_API Array matrix_power(Array x, std::int64_t exponent);

// The factorisations take integers as float64. Those that can fail wait for the device, and throw
// LinAlgError.

/// `b` is one vector if it is 1-d, and otherwise matrices.
TRINE_API Array solve(Array a, Array b);
TRINE_API Array inv(Array x);
/// Reads only the triangle that it gives.
TRINE_API Array cholesky(Array x, bool upper = false);

/// For batches in which some matrices may fail: these neither wait nor throw for that.
struct WithStatus {
  Array result;     ///< NaN where a matrix failed.
  Array succeeded;  ///< A bool for each matrix.
};
TRINE_API WithStatus solve_with_status(Array a, Array b);
TRINE_API WithStatus cholesky_with_status(Array x, bool upper = false);

struct Slogdet {
  Array sign;
  Array logabsdet;
};
TRINE_API Array det(Array x);
TRINE_API Slogdet slogdet(Array x);

struct Qr {
  Array q;
  Array r;
};
enum class QrMode : std::uint8_t { reduced, complete };
TRINE_API Qr qr(Array x, QrMode mode = QrMode::reduced);

struct Eigenpairs {
  Array eigenvalues;
  Array eigenvectors;  ///< Columns of length 1.
};
/// Of Hermitian matrices, of which one triangle is read. The values ascend.
TRINE_API Eigenpairs eigh(Array x, bool upper = false);
TRINE_API Array eigvalsh(Array x, bool upper = false);
/// Always complex, and in no particular order.
TRINE_API Eigenpairs eig(Array x);
TRINE_API Array eigvals(Array x);

struct Svd {
  Array u;
  Array s;  ///< Descending.
  Array vh;
};
TRINE_API Svd svd(Array x, bool full_matrices = true);
TRINE_API Array svdvals(Array x);

// Singular values up to `rtol` times the largest count as zero. The defaults are NumPy's: 10⁻¹⁵ for `pinv`,
// and otherwise the longer side times ε, which is that of the dtype for `matrix_rank` and of float64 for
// `lstsq`.
TRINE_API Array pinv(Array x, std::optional<Operand> rtol = std::nullopt);
TRINE_API Array matrix_rank(Array x, std::optional<Operand> rtol = std::nullopt);

struct LeastSquares {
  Array solution;   ///< The shortest of the best.
  Array residuals;  ///< Squared, for each column of `b`; empty unless `a` is tall and of full rank.
  Array rank;
  Array singular_values;
};
TRINE_API LeastSquares lstsq(Array a, Array b, std::optional<double> rtol = std::nullopt);

/// A number, which may be infinite, or for matrices "fro" or "nuc".
struct NormOrder {
  NormOrder() = default;
  template <class T>
  requires std::is_arithmetic_v<T> NormOrder(T power) : number(static_cast<double>(power)) {}
  NormOrder(const char* text) : name(text) {}

  std::optional<double> number;
  std::string name;
};
struct NormOptions {
  ByName by_name = {};
  Axes axis = {};  ///< `matrix_norm` takes two, by default the last.
  bool keepdims = false;
  NormOrder ord = {};  ///< By default, the root of the sum of squares.
};
TRINE_API Array vector_norm(Array x, const NormOptions& options = {});
TRINE_API Array matrix_norm(Array x, const NormOptions& options = {});
/// NumPy's: a matrix norm if there are two axes, and otherwise a vector norm.
TRINE_API Array norm(Array x, const NormOptions& options = {});

}  // namespace linalg
}  // namespace trine
