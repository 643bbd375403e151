// Copies between our sparse matrices and Eigen's. <trine/trine.hpp> leaves this header out.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include <Eigen/SparseCore>
#include <trine/creation.hpp>
#include <trine/error.hpp>
#include <trine/sparse.hpp>

namespace trine::sparse {

/// As CSR, from a matrix or an expression in either storage order.
template <class Derived>
SparseArray from_eigen(const Eigen::SparseMatrixBase<Derived>& matrix, Device device = default_device()) {
  Eigen::SparseMatrix<typename Derived::Scalar, Eigen::RowMajor, typename Derived::StorageIndex> rows(matrix);
  rows.makeCompressed();
  return csr_array(asarray(rows.valuePtr(), rows.nonZeros(), device),
                   asarray(rows.innerIndexPtr(), rows.nonZeros(), device),
                   asarray(rows.outerIndexPtr(), rows.rows() + 1, device), Shape{rows.rows(), rows.cols()});
}

/// The values are cast to T. Throws OverflowError if the matrix is too large for the type of index.
template <Element T, class StorageIndex = int>
Eigen::SparseMatrix<T, Eigen::RowMajor, StorageIndex> to_eigen(const SparseArray& matrix) {
  const SparseArray rows = sum_duplicates(tocsr(matrix));
  for (const std::int64_t count : {rows.shape()[0], rows.shape()[1], rows.nnz()}) {
    if (count > std::numeric_limits<StorageIndex>::max())
      throw OverflowError("to_eigen: the matrix needs a wider type of index");
  }
  Eigen::SparseMatrix<T, Eigen::RowMajor, StorageIndex> result(rows.shape()[0], rows.shape()[1]);
  result.resizeNonZeros(rows.nnz());
  rows.data().copy_to(std::span(result.valuePtr(), rows.nnz()));
  rows.indices().copy_to(std::span(result.innerIndexPtr(), rows.nnz()));
  rows.indptr().copy_to(std::span(result.outerIndexPtr(), rows.shape()[0] + 1));
  return result;
}

}  // namespace trine::sparse
