// What the solvers of linear systems share.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "linalg/matrices.hpp"

namespace trine::detail {

/// `b` as matrices, broadcast with the batch of `a`, whose columns it must match.
Array sides_for(const Array& a, const Array& b, const char* operation);
/// The solutions without the axis that a vector was given.
inline Array shaped_like(const Array& solutions, const Array& b) {
  return b.ndim() == 1 ? solutions[{ellipsis, 0}] : solutions;
}

/// L and U in one matrix, and the pivots from 1, in the matrices' own dtype.
std::pair<Array, Array> lu_of_square(const Array& x, const char* operation);

/// Several checks of elements, with one wait for the device unless some fail.
class Checks {
 public:
  explicit Checks(const char* operation) : operation_(operation) {}

  Checks& finite(const Array& x, const char* name);
  /// Of the diagonals of triangular factors.
  Checks& regular(const Array& diagonals);
  /// Raises ValueError if any element is true.
  Checks& none_of(const Array& faults, std::string reason);
  void run() const;

 private:
  void add(const Array& faults, std::function<void()> raise);

  const char* operation_;
  Array failed_;
  std::vector<std::function<void()>> raisers_;
};

}  // namespace trine::detail
