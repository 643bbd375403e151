// Compiled once for each instruction set; isolate.sh then hides every name but that of the table.
#include "backends/cpu/products.hpp"

#include <Eigen/Core>

namespace trine::cpu {
namespace {

template <class T, int order>
using Mapped = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, order>, Eigen::Unaligned,
                          Eigen::OuterStride<>>;

template <int order, class T>
Mapped<T, order> mapped(const Matrix<T>& matrix) {
  return {matrix.data, matrix.rows, matrix.columns, Eigen::OuterStride<>(matrix.leading)};
}

template <class T>
void multiply(const Product<T>& product) {
  auto result = mapped<Eigen::ColMajor>(product.result);
  if (!product.subtracts) result.setZero();
  const T factor = product.subtracts ? -1 : 1;
  const auto times_b = [&](const auto& a) {
    if (product.b.row_major) {
      result.noalias() += factor * a * mapped<Eigen::RowMajor>(product.b);
    } else {
      result.noalias() += factor * a * mapped<Eigen::ColMajor>(product.b);
    }
  };
  if (product.a.row_major) {
    times_b(mapped<Eigen::RowMajor>(product.a));
  } else {
    times_b(mapped<Eigen::ColMajor>(product.a));
  }
}

}  // namespace

constinit const Products TRINE_PRODUCTS{multiply, multiply, multiply, multiply};

}  // namespace trine::cpu
