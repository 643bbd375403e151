#include "sparse/transformation.hpp"

#include <cmath>

#include <trine/creation.hpp>
#include <trine/manipulation.hpp>
#include <trine/random.hpp>
#include <trine/reduction.hpp>

#include "array/state.hpp"
#include "base/dtypes.hpp"
#include "base/fail.hpp"

namespace trine::detail::sparsity {
namespace {

using sparse::linalg::EigshOptions;
using sparse::linalg::ShiftMode;
constexpr const char* operation = "eigsh";

void check(const LinearOperator& a, const EigshOptions& options) {
  require_square_operator(a, operation);
  require_like(options.M, a, "M", operation);
  require_like(options.Minv, a, "Minv", operation);
  require_like(options.OPinv, a, "OPinv", operation);
  if (options.Minv && (options.sigma || !options.M))
    throw ValueError("eigsh: Minv is only for a problem with M and without sigma");
  if (options.OPinv && !options.sigma) throw ValueError("eigsh: OPinv is only for a problem with sigma");
  if (!options.sigma) return;
  if (!std::isfinite(*options.sigma)) fail<ValueError>("eigsh: sigma must be finite, not {}", *options.sigma);
  if (*options.sigma == 0 && options.mode != ShiftMode::normal)
    throw ValueError("eigsh: sigma must not be 0 in the modes buckling and cayley");
}

/// Rounding splits a repeated eigenvalue, and inverting it near the shift widens the gaps. The iteration
/// would then have to tell all the copies apart.
Array with_copies_equal(const Array& ascending) {
  const Array noise = 8 * epsilon_of(ascending.dtype()) * max(abs(ascending));
  const Array is_new = ascending - roll(ascending, 1) > noise;
  return take(ascending,
              cumulative_max(where(is_new, arange(ascending.size(), int64, ascending.device()), 0)));
}

/// A shift may be an eigenvalue, but for rounding. The product with an explicit inverse would then have huge
/// errors in every direction, whereas by the eigenvectors they lie along that one, and do no harm.
LinearOperator dense_inverse(const LinearOperator& matrix, const char* name, const char* remedy) {
  std::vector<Array> columns = unstack(eye(matrix.shape()[0], {}, 0, matrix.dtype(), matrix.device()));
  for (Array& column : columns) column = matrix.matvec(column);
  const linalg::Eigenpairs pairs = linalg::eigh(stack(std::move(columns), 1));
  if (!all(pairs.eigenvalues).item<bool>())
    fail<LinAlgError>("eigsh: {} is singular; change it, or give {}", name, remedy);
  const auto solve = [vectors = pairs.eigenvectors,
                      values = with_copies_equal(pairs.eigenvalues)](const Array& b) {
    return matmul(vectors, conjugated(matmul(conjugated(b), vectors)) / values);
  };
  return {matrix.shape(), solve, nullptr, matrix.dtype(), matrix.device()};
}

/// Conjugate gradients also solve most indefinite systems, but with no promise. So the answer is checked.
LinearOperator iterative_inverse(const LinearOperator& matrix, const char* name, const char* remedy) {
  const Array probe = random::Generator(0).random(matrix.shape()[0], {.device = matrix.device()}) - 0.5;
  const Array gain = sqrt(squared_norm(matrix.matvec(probe)) / squared_norm(probe));
  const auto solve = [=](const Array& b) {
    auto [x, info] = sparse::linalg::cg(matrix, b, {.rtol = epsilon_of(float64)});
    // The residual must be that of a matrix that is right to 12 digits, and that must leave two in `x`.
    const Array allowed = 1e-12 * gain * sqrt(squared_norm(x));
    const Array is_right =
        sqrt(squared_norm(b - matrix.matvec(x))) <= allowed && allowed <= 1e-2 * sqrt(squared_norm(b));
    if (info != 0 || !is_right.item<bool>())
      fail<LinAlgError>("eigsh: conjugate gradients cannot solve with {}; give {}", name, remedy);
    return x;
  };
  return {matrix.shape(), solve, nullptr, matrix.dtype(), matrix.device()};
}

}  // namespace

Transformation::Transformation(const LinearOperator& a, const EigshOptions& options)
    : a_(a),
      options_(options),
      dtype_(solving_dtype(a.dtype(), options.M ? options.M->dtype() : a.dtype())),
      inverse_(options.sigma ? options.OPinv : options.Minv) {
  check(a, options);
  if (inverse_ || (!options.sigma && !options.M)) return;
  const auto product = [this](const Array& x) {
    return options_.sigma ? a_.matvec(x) - *options_.sigma * times_mass(x) : times_mass(x);
  };
  const LinearOperator matrix(a.shape(), product, nullptr, widened(dtype_), a.device());
  const char* name = options.sigma ? "A - sigma M" : "M";
  const char* remedy = options.sigma ? "OPinv" : "Minv";
  constexpr std::int64_t largest_dense = 512;
  inverse_ = a.shape()[0] <= largest_dense ? dense_inverse(matrix, name, remedy)
                                           : iterative_inverse(matrix, name, remedy);
}

Array Transformation::apply(const Array& x) const {
  const auto right_side = [&] {
    if (!options_.sigma || options_.mode == ShiftMode::buckling) return a_.matvec(x);
    return options_.mode == ShiftMode::normal ? times_mass(x)
                                              : a_.matvec(x) + *options_.sigma * times_mass(x);
  };
  return in_dtype(inverse_ ? inverse_->matvec(right_side()) : right_side(), dtype_);
}

LinearOperator::Product Transformation::weight() const {
  const bool buckles = options_.sigma && options_.mode == ShiftMode::buckling;
  if (!buckles && !options_.M) return nullptr;
  return [this, buckles](const Array& x) { return in_dtype(buckles ? a_.matvec(x) : times_mass(x), dtype_); };
}

bool Transformation::may_be_degenerate() const {
  return options_.sigma && options_.M && options_.mode == ShiftMode::normal;
}

double Transformation::original(double value) const {
  if (!options_.sigma) return value;
  if (options_.mode == ShiftMode::normal) return *options_.sigma + 1 / value;
  return *options_.sigma * (options_.mode == ShiftMode::cayley ? value + 1 : value) / (value - 1);
}

}  // namespace trine::detail::sparsity
