// Matrix products on one thread: the kernel under all of the CPU's dense linear algebra but the spectral
// part.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <tuple>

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
  Matrix transposed() const { return {data, columns, rows, leading, !row_major}; }
  /// Of a column-major matrix.
  T* column(std::int64_t index) const { return data + index * leading; }
};

/// `result = a * b`, or `result -= a * b`. The result is column-major, and overlaps neither factor. No extent
/// is 0.
template <class T>
struct Product {
  Matrix<T> result;
  Matrix<T> a;
  Matrix<T> b;
  bool subtracts = false;
  /// Elements that lie further than this to the right of the diagonal are not wanted, and may get any value.
  std::int64_t superdiagonals = std::int64_t{1} << 62;

  /// The product that gives one block of the result.
  Product block(std::int64_t row, std::int64_t column, std::int64_t height, std::int64_t width) const {
    return {result.block(row, column, height, width), a.block(row, 0, height, a.columns),
            b.block(0, column, b.rows, width), subtracts, superdiagonals + row - column};
  }
  /// The product over one stretch of the depth.
  Product layer(std::int64_t first, std::int64_t depth) const {
    return {result, a.block(0, first, a.rows, depth), b.block(first, 0, depth, b.columns), subtracts,
            superdiagonals};
  }
  /// Later columns have no element that is wanted.
  std::int64_t wanted_columns() const { return std::min(result.columns, result.rows + superdiagonals); }
};

template <class T>
struct ProductKernel {
  /// Takes up to 768 KiB of the stack.
  void (*multiply)(const Product<T>&);
  /// The most rows for which it reads the right factor only once.
  std::int64_t (*band_rows)();
  /// It is quickest on multiples of these.
  std::int64_t tile_rows;
  std::int64_t tile_columns;
};

/// There is one table for each instruction set.
struct Products {
  std::tuple<ProductKernel<float>, ProductKernel<double>, ProductKernel<std::complex<float>>,
             ProductKernel<std::complex<double>>>
      kernels;

  template <class T>
  const ProductKernel<T>& of() const {
    return std::get<ProductKernel<T>>(kernels);
  }
};

extern "C" const Products trine_products_baseline;
#ifdef __x86_64__
extern "C" const Products trine_products_v3;
extern "C" const Products trine_products_v4;
#endif

}  // namespace trine::cpu
