// The operator whose extreme eigenvalues `eigsh` looks for, in place of those of the problem itself.
#pragma once

#include "sparse/iteration.hpp"

namespace trine::detail::sparsity {

/// It refers to the matrix and the options, which must outlive it.
class Transformation {
 public:
  Transformation(const LinearOperator& a, const sparse::linalg::EigshOptions& options);

  DType dtype() const { return dtype_; }
  Array apply(const Array& x) const;
  /// The matrix of the inner product in which the operator is Hermitian. It is empty for the usual one.
  LinearOperator::Product weight() const;
  /// Whether that matrix may be singular. The vectors must then be kept in the operator's range.
  bool may_be_degenerate() const;
  /// The problem's eigenvalue for one of the operator's.
  double original(double value) const;

 private:
  Array times_mass(const Array& x) const { return options_.M ? options_.M->matvec(x) : x; }

  const LinearOperator& a_;
  const sparse::linalg::EigshOptions& options_;
  DType dtype_;
  std::optional<LinearOperator> inverse_;  ///< That of `A - σ M` if there is a shift, and otherwise of M.
};

}  // namespace trine::detail::sparsity
