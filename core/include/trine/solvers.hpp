// SciPy's solvers of triangular, factored and banded systems, and the matrix exponential. A matrix is the
// last two axes; the others are a batch, and broadcast. `b` is one vector if it is 1-d, and otherwise
// matrices.
#pragma once

#include <cstdint>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine::linalg {

/// Which system is solved: `a x = b`, or that of the transpose or the conjugate transpose of `a`.
enum class Transpose : std::uint8_t { none, plain, conjugate };

// With `check_finite`, a function waits for the device, and throws ValueError for an infinity or a NaN.

struct TriangularOptions {
  ByName by_name = {};
  Transpose trans = Transpose::none;
  bool lower = false;
  bool unit_diagonal = false;  ///< Take the diagonal as ones.
  bool check_finite = true;
};
/// Uses only one triangle. Throws LinAlgError for a zero on the diagonal.
TRINE_API Array solve_triangular(const Array& a, const Array& b, const TriangularOptions& options = {});

struct LuFactors {
  Array lu;   ///< U, and below it L without its diagonal of ones.
  Array piv;  ///< int32. For each row in turn, the one with which it was exchanged.
};
/// With partial pivoting, of matrices of any shape. A singular one has a zero on the diagonal of U.
TRINE_API LuFactors lu_factor(Array a, bool check_finite = true);
/// With `check_finite`, it also throws LinAlgError for a singular matrix.
TRINE_API Array lu_solve(const LuFactors& factors, const Array& b, Transpose trans = Transpose::none,
                         bool check_finite = true);

struct CholeskyFactor {
  Array c;
  bool lower = false;
};
/// Uses only the triangle that it gives. Throws LinAlgError unless the matrices are positive definite.
TRINE_API CholeskyFactor cho_factor(Array a, bool lower = false, bool check_finite = true);
TRINE_API Array cho_solve(const CholeskyFactor& factor, const Array& b, bool check_finite = true);

/// The numbers of diagonals below and above the main one.
struct Bandwidths {
  std::int64_t lower;
  std::int64_t upper;
};
/// `ab(upper + i - j, j)` is `a(i, j)`. It waits for the device, and throws LinAlgError for a singular
/// matrix.
TRINE_API Array solve_banded(Bandwidths widths, const Array& ab, const Array& b, bool check_finite = true);

/// The matrix exponentials. It waits for the device.
TRINE_API Array expm(Array a);

}  // namespace trine::linalg
