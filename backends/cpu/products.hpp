// Matrix products on one thread: the kernel under all of the CPU's dense linear algebra but the spectral
// part.
#pragma once

#include <complex>
#include <cstdint>

namespace trine::cpu {

/// Column-major unless it says otherwise.
template <class T>
struct Matrix {
  T* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t leading;
  bool row_major = false;

  Matrix block(std::int64_t row, std::int64_t column, std::int64_t height, std::int64_t width) const {
    return {data + (row_major ? row * leading + column : row + column * leading), height, width, leading,
            row_major};
  }
  /// Of a column-major matrix.
  T* column(std::int64_t index) const { return data + index * leading; }
};

/// `result = a * b`, or `result -= a * b`. The result is column-major, and overlaps neither factor.
template <class T>
struct Product {
  Matrix<T> result;
  Matrix<T> a;
  Matrix<T> b;
  bool subtracts = false;
};

/// There is one table for each instruction set.
struct Products {
  void (*of_float)(const Product<float>&);
  void (*of_double)(const Product<double>&);
  void (*of_complex_float)(const Product<std::complex<float>>&);
  void (*of_complex_double)(const Product<std::complex<double>>&);

  void operator()(const Product<float>& product) const { of_float(product); }
  void operator()(const Product<double>& product) const { of_double(product); }
  void operator()(const Product<std::complex<float>>& product) const { of_complex_float(product); }
  void operator()(const Product<std::complex<double>>& product) const { of_complex_double(product); }
};

extern "C" const Products trine_products_baseline;
#ifdef __x86_64__
extern "C" const Products trine_products_v3;
extern "C" const Products trine_products_v4;
#endif

}  // namespace trine::cpu
