#include "backends/cpu/eigen_factors.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <Eigen/SVD>

namespace trine::cpu {
namespace {

using Complex = std::complex<double>;
template <class T>
using Owned = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <class T>
using Vector = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, 1>>;

template <class T>
Eigen::Map<Owned<T>> mapped(Dense<T> matrix) {
  return {matrix.data, matrix.rows, matrix.columns};
}

template <class Solver, class T>
bool store_svd(const Solver& solver, double* values, Dense<T> u, T* vh) {
  const std::int64_t count = solver.singularValues().size();
  Vector<double>(values, count) = solver.singularValues();
  if (vh != nullptr) {
    mapped(u) = solver.matrixU();
    mapped<T>({vh, count, count}) = solver.matrixV().adjoint();
  }
  return solver.info() == Eigen::Success;
}

/// The singular values of a bidiagonal matrix and their negatives are the eigenvalues of a tridiagonal one
/// that has its elements in turn beside a zero diagonal, after Golub and Kahan.
template <class T>
bool store_singular_values(const Owned<T>& a, double* values) {
  const std::int64_t count = a.cols();
  auto bidiagonal = Eigen::internal::UpperBidiagonalization<Owned<T>>(a).bidiagonal();
  Eigen::VectorXd beside(2 * count - 1);
  beside(Eigen::seqN(0, count, 2)) = bidiagonal.template diagonal<0>();
  beside(Eigen::seqN(1, count - 1, 2)) = bidiagonal.template diagonal<1>();
  const double scale = std::max(beside.cwiseAbs().maxCoeff(), std::numeric_limits<double>::min());
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(Eigen::VectorXd::Zero(2 * count), beside / scale, Eigen::EigenvaluesOnly);
  Vector<double>(values, count) = solver.eigenvalues().tail(count).cwiseAbs() * scale;
  std::sort(values, values + count, std::greater());
  return solver.info() == Eigen::Success;
}

/// Eigen 3.4's divide and conquer goes wrong on a few matrices with repeated values, so its answer is
/// checked.
template <class T>
bool is_accurate(const Eigen::BDCSVD<Owned<T>>& solver, const Owned<T>& a) {
  const double tolerance = 64 * std::numeric_limits<double>::epsilon() * static_cast<double>(a.cols());
  const Owned<T> u = solver.matrixU().leftCols(a.cols());
  const auto is_orthonormal = [&](const Owned<T>& columns) {
    const Owned<T> rows = columns.adjoint();
    const Owned<T> product = rows * columns;
    return product.isIdentity(tolerance);
  };
  Owned<T> residual = a * solver.matrixV();
  residual -= u * solver.singularValues().asDiagonal();
  return solver.info() == Eigen::Success && residual.norm() <= tolerance * a.norm() && is_orthonormal(u) &&
         is_orthonormal(solver.matrixV());
}

template <class T>
requires(!Eigen::NumTraits<T>::IsComplex) bool find_eigenpairs(const Owned<T>& a, Complex* values,
                                                               T* vectors) {
  const Eigen::EigenSolver<Owned<T>> solver(a, vectors != nullptr);
  if (solver.info() != Eigen::Success) return false;
  Vector<Complex>(values, a.rows()) = solver.eigenvalues();
  if (vectors != nullptr) mapped<T>({vectors, a.rows(), a.rows()}) = solver.pseudoEigenvectors();
  return true;
}

/// Eigen's own back substitution overflows on defective matrices; this one scales down as it goes.
template <class T>
requires(Eigen::NumTraits<T>::IsComplex != 0) bool find_eigenpairs(const Owned<T>& a, Complex* values,
                                                                   T* vectors) {
  const std::int64_t size = a.rows();
  const Eigen::ComplexSchur<Owned<T>> schur(a, vectors != nullptr);
  if (schur.info() != Eigen::Success) return false;
  const Owned<T>& triangle = schur.matrixT();
  Vector<Complex>(values, size) = triangle.diagonal();
  if (vectors == nullptr) return true;
  Owned<T> solutions = Owned<T>::Identity(size, size);
  for (std::int64_t k = 0; k < size; ++k) {
    const double least_gap = std::max(std::numeric_limits<double>::epsilon() * std::abs(values[k]), 1e-200);
    auto x = solutions.col(k);
    x.head(k) = triangle.col(k).head(k);
    for (std::int64_t row = k - 1; row >= 0; --row) {
      const T gap = values[k] - values[row];
      x(row) /= std::abs(gap) < least_gap ? least_gap : gap;
      if (const double growth = std::abs(x(row)); growth > 1) x *= 1 / growth;
      x.head(row) += triangle.col(row).head(row) * x(row);
    }
  }
  const Owned<T> product = schur.matrixU() * solutions;
  mapped<T>({vectors, size, size}) = product;
  return true;
}

/// Parlett and Reinsch's balancing, which LAPACK does and Eigen does not: a similarity by powers of two that
/// makes each row about as long as its column. Without it, the large entries of a badly scaled matrix drown
/// its eigenvalues.
template <class T>
Eigen::VectorXd balance(Eigen::Map<Owned<T>> a) {
  Eigen::VectorXd scales = Eigen::VectorXd::Ones(a.rows());
  for (bool changed = true; std::exchange(changed, false);) {
    for (Eigen::Index i = 0; i < a.rows(); ++i) {
      const double column = a.col(i).stableNorm();
      const double row = a.row(i).stableNorm();
      if (column == 0 || row == 0) continue;
      const double factor = std::exp2(std::round((std::log2(row) - std::log2(column)) / 2));
      if (column * factor + row / factor >= 0.95 * (column + row) ||
          std::abs(std::log2(scales(i) * factor)) > 800)
        continue;
      a.col(i) *= factor;
      a.row(i) *= 1 / factor;
      scales(i) *= factor;
      changed = true;
    }
  }
  return scales;
}

/// Also brings each vector near 1, so that it fits single precision. The two parts of a pair go together.
template <class T>
void unbalance(Eigen::Map<Owned<T>> vectors, const Eigen::VectorXd& scales, const Complex* values) {
  for (Eigen::Index i = 0; i < vectors.rows(); ++i) vectors.row(i) *= scales(i);
  for (Eigen::Index first = 0, count = 1; first < vectors.cols(); first += count) {
    count = !Eigen::NumTraits<T>::IsComplex && values[first].imag() > 0 ? 2 : 1;
    vectors.middleCols(first, count) *= 1 / vectors.middleCols(first, count).cwiseAbs().maxCoeff();
  }
}

}  // namespace

template <class T>
bool eigen_qr(Dense<T> a, Dense<T> q) {
  const Eigen::HouseholderQR<Owned<T>> solver{Owned<T>(mapped(a))};
  Owned<T> columns = Owned<T>::Identity(q.rows, q.columns);
  columns.applyOnTheLeft(solver.householderQ());
  mapped(q) = columns;
  mapped(a) = solver.matrixQR();
  return true;
}

template <class T>
// NOLINTNEXTLINE(readability-non-const-parameter): it is written through a map
bool eigen_eigh(Dense<T> a, double* values, bool with_vectors) {
  const Eigen::SelfAdjointEigenSolver<Owned<T>> solver(
      Owned<T>(mapped(a)), with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  Vector<double>(values, a.rows) = solver.eigenvalues();
  if (with_vectors) mapped(a) = solver.eigenvectors();
  return solver.info() == Eigen::Success;
}

template <class T>
bool eigen_eig(Dense<T> a, Complex* values, T* vectors) {
  const Eigen::VectorXd scales = balance(mapped(a));
  // Eigen judges what is negligible by the diagonal alone, and may never finish where that is all zeros. A
  // shift changes no vector.
  for (const double shift : {0.0, mapped(a).norm()}) {
    Owned<T> shifted = mapped(a);
    shifted.diagonal().array() += shift;
    if (!find_eigenpairs(shifted, values, vectors)) continue;
    Vector<Complex>(values, a.rows).array() -= shift;
    if (vectors != nullptr) unbalance(mapped<T>({vectors, a.rows, a.rows}), scales, values);
    return true;
  }
  return false;
}

template <class T>
bool eigen_svd(Dense<T> a, double* values, Dense<T> u, T* vh) {
  const Owned<T> matrix = mapped(a);
  const unsigned with_vectors =
      (u.columns > a.columns ? Eigen::ComputeFullU : Eigen::ComputeThinU) | Eigen::ComputeThinV;
  constexpr std::int64_t least_to_divide = 16;
  if (a.columns >= least_to_divide) {
    if (vh == nullptr && store_singular_values(matrix, values)) return true;
    const Eigen::BDCSVD<Owned<T>> solver(matrix, with_vectors);
    if (is_accurate(solver, matrix)) return store_svd(solver, values, u, vh);
  }
  return store_svd(Eigen::JacobiSVD<Owned<T>>(matrix, vh != nullptr ? with_vectors : 0), values, u, vh);
}

// The build compiles this file once for each type.
template bool eigen_qr(Dense<TRINE_SCALAR>, Dense<TRINE_SCALAR>);
template bool eigen_eigh(Dense<TRINE_SCALAR>, double*, bool);
template bool eigen_eig(Dense<TRINE_SCALAR>, Complex*, TRINE_SCALAR*);
template bool eigen_svd(Dense<TRINE_SCALAR>, double*, Dense<TRINE_SCALAR>, TRINE_SCALAR*);

}  // namespace trine::cpu
