// What the functions of batches of matrices share.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include <trine/routines.h>

#include "array/state.hpp"

namespace trine::detail {

inline std::int64_t rows_of(const Array& x) { return x.shape()[x.shape().size() - 2]; }
inline std::int64_t columns_of(const Array& x) { return x.shape()[x.shape().size() - 1]; }
inline Shape batch_of(const Array& x) { return leading(x.shape(), 2); }
Shape broadcast_batches(const Array& a, const Array& b, const char* operation);

/// Throws LinAlgError.
void require_square(const Array& x, const char* operation);
/// The dtype in which these matrices are factorised. Throws LinAlgError for a vector, and TypeError for
/// float16.
DType factor_dtype(const Array& x, const char* operation);

/// The array in float64 or complex128.
inline Array in_double(Array x) {
  const DType dtype = result_type(x.dtype(), float64);
  return in_dtype(std::move(x), dtype);
}

/// Identity matrices, with the batch and device of `x`.
Array identities(const Array& x, std::int64_t size, DType dtype);
/// The conjugate transposes.
Array adjoint(Array x);
/// For each element, the larger size of its parts. Unlike `abs`, it cannot overflow.
Array sizes_of(const Array& x);
/// A copy whose matrices are column-major.
Array column_major(const Array& x, DType dtype, const char* operation);

/// One call of a factorising routine, on a copy of the matrices.
class Factorisation {
 public:
  Factorisation(const Array& x, DType dtype, const char* operation);

  /// What the routine leaves of the copy.
  const Array& matrices() const { return matrices_; }
  /// Unset results: one vector, or one column-major matrix, for each matrix.
  Array new_vectors(std::int64_t length, DType dtype) const;
  Array new_matrices(std::int64_t rows, std::int64_t columns) const;

  /// Does nothing if the matrices are empty.
  void run(trine_routine routine, std::int64_t extra, const Array& third = {}, const Array& fourth = {},
           const Array& fifth = {});
  /// Takes a bool for each matrix.
  void count_as_failed(Array failed);
  /// For each matrix, 0 for success.
  const Array& statuses() const { return statuses_; }
  /// Waits, and throws LinAlgError that names the first matrix of which `failure` is true.
  void require_success(std::string_view failure) const;

 private:
  const char* operation_;
  Array matrices_;
  Array statuses_;
};

/// Throws LinAlgError that names the first matrix whose entry in `failed` is not zero.
void require_none(const Array& failed, std::string_view failure, const char* operation);

}  // namespace trine::detail
