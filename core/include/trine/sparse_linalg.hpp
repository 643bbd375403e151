// Iterative solvers, with the names of `scipy.sparse.linalg`. docs/sparse.md is the guide.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include <trine/by_name.hpp>
#include <trine/error.hpp>
#include <trine/linalg.hpp>
#include <trine/sparse.hpp>

namespace trine::sparse::linalg {

/// A matrix that is known by its products with vectors.
class TRINE_API LinearOperator {
 public:
  /// It must not write to its argument.
  using Product = std::function<Array(const Array&)>;

  /// `rmatvec` multiplies by the conjugate transpose, which only `lsqr` needs.
  LinearOperator(Shape shape, Product matvec, Product rmatvec = nullptr, DType dtype = float64,
                 Device device = default_device());
  LinearOperator(const SparseArray& matrix);
  LinearOperator(const Array& matrix);

  const Shape& shape() const { return shape_; }
  DType dtype() const { return dtype_; }
  Device device() const { return device_; }
  Array matvec(const Array& x) const;
  Array rmatvec(const Array& x) const;

 private:
  Shape shape_;
  Product matvec_;
  Product rmatvec_;
  DType dtype_;
  Device device_;
};

struct SolveOptions {
  ByName by_name = {};
  std::optional<Array> x0 = std::nullopt;
  /// The goal is `norm(b - A x) <= max(rtol * norm(b), atol)`.
  double rtol = 1e-5;
  double atol = 0;
  std::optional<std::int64_t> maxiter = std::nullopt;  ///< By default, 10 times the number of unknowns.
  std::optional<LinearOperator> M = std::nullopt;      ///< The preconditioner, which is near A's inverse.
  /// Gets `x` after each iteration, or in `gmres` after each restart. The solver then waits for each.
  std::function<void(const Array&)> callback = nullptr;
  /// The iterations between waits for the device. It changes no bit of the result. By default it is 1 on the
  /// CPU, and elsewhere grows from 1 to 32.
  std::optional<std::int64_t> check_every = std::nullopt;
};

struct Solution {
  Array x;
  std::int64_t info;  ///< 0 at the goal, `maxiter` short of it, and negative if the method broke down.
};

/// Conjugate gradients, for a Hermitian positive definite matrix and preconditioner.
TRINE_API Solution cg(const LinearOperator& a, const Array& b, const SolveOptions& options = {});
/// Stabilised biconjugate gradients, for any square matrix.
TRINE_API Solution bicgstab(const LinearOperator& a, const Array& b, const SolveOptions& options = {});

struct RestartOptions {
  ByName by_name = {};
  std::int64_t restart = 20;  ///< The steps between restarts. Each keeps a vector.
  /// Gets the norm of the preconditioned residual after each step, relative to that of `b`.
  std::function<void(double)> step_callback = nullptr;
  bool counts_steps = false;  ///< Whether `maxiter` counts steps, and not restarts.
};
/// Generalised minimal residuals, for any square matrix. The preconditioner is on the left.
TRINE_API Solution gmres(const LinearOperator& a, const Array& b, const SolveOptions& options = {},
                         const RestartOptions& restarts = {});

struct LsqrOptions {
  ByName by_name = {};
  double damp = 0;
  double atol = 1e-6;                                   ///< The relative error of A.
  double btol = 1e-6;                                   ///< That of b.
  double conlim = 1e8;                                  ///< The greatest condition number; 0 for any.
  std::optional<std::int64_t> iter_lim = std::nullopt;  ///< By default, twice the number of unknowns.
  bool calc_var = false;
  std::optional<Array> x0 = std::nullopt;
  std::optional<std::int64_t> check_every = std::nullopt;
};
struct LsqrSolution {
  Array x;  ///< In double precision.
  /// 0: the start is exact. 1: `x` solves the system. 2: it has the least squares. 3: `conlim` is passed.
  /// 4, 5, 6: as 1, 2, 3, at the limit of double precision. 7: the iterations ran out.
  std::int64_t istop;
  std::int64_t itn;  ///< The number of iterations.
  double r1norm;     ///< The norm of the residual.
  double r2norm;     ///< The same with the damping.
  double anorm;      ///< An estimate of A's Frobenius norm.
  double acond;      ///< One of its condition number.
  double arnorm;     ///< The norm of the residual of the normal equations.
  double xnorm;      ///< That of `x - x0`.
  Array var;         ///< With `calc_var`, an estimate of the diagonal of the normal matrix's inverse.
};
/// The `x` with the least `norm(b - A x)² + damp² norm(x - x0)²`, for a matrix of any shape and rank.
TRINE_API LsqrSolution lsqr(const LinearOperator& a, const Array& b, const LsqrOptions& options = {});

/// The largest or smallest in magnitude, the same with signs, or half from each end.
enum class Which : std::uint8_t { lm, sm, la, sa, be };
/// With a shift σ, `which` looks at 1 / (λ - σ), at λ / (λ - σ), or at (λ + σ) / (λ - σ).
enum class ShiftMode : std::uint8_t { normal, buckling, cayley };

struct EigshOptions {
  ByName by_name = {};
  std::optional<LinearOperator> M = std::nullopt;  ///< For the problem `A x = λ M x`.
  std::optional<double> sigma = std::nullopt;
  Which which = Which::lm;
  std::optional<Array> v0 = std::nullopt;
  std::optional<std::int64_t> ncv = std::nullopt;      ///< The vectors that are kept; at least 20 by default.
  std::optional<std::int64_t> maxiter = std::nullopt;  ///< Of restarts.
  double tol = 0;                                      ///< Relative; 0 is the dtype's precision.
  /// Without them, and without a shift, the values that are most wanted come last.
  bool return_eigenvectors = true;
  std::optional<LinearOperator> Minv = std::nullopt;
  std::optional<LinearOperator> OPinv = std::nullopt;  ///< The inverse of `A - σ M`.
  ShiftMode mode = ShiftMode::normal;
  std::uint64_t seed = 0;  ///< Of the starting vector.
};

struct TRINE_API NoConvergence : LinAlgError {
  NoConvergence(const std::string& message, trine::linalg::Eigenpairs converged)
      : LinAlgError(message), found(std::move(converged)) {}

  trine::linalg::Eigenpairs found;  ///< The pairs that did converge.
};
/// `k` eigenpairs of a Hermitian matrix, with the values ascending. Throws NoConvergence.
TRINE_API trine::linalg::Eigenpairs eigsh(const LinearOperator& a, std::int64_t k = 6,
                                          const EigshOptions& options = {});

}  // namespace trine::sparse::linalg
