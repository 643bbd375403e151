// The orthonormal basis of a Krylov space, for `gmres` and `eigsh`.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "sparse/iteration.hpp"

namespace trine::detail::sparsity {

/// What a vector was in terms of the basis: its coefficients for the earlier vectors, and the norm of the
/// rest.
struct Expansion {
  std::vector<std::complex<double>> coefficients;
  double rest;  ///< 0 if only rounding errors were left. Later vectors are then worthless.
};

/// The vectors and their expansions lie on the device, so that it can be extended without a wait.
class Basis {
 public:
  /// With `weigh`, the inner product of `a` and `b` is that of `a` and `weigh(b)`.
  Basis(std::int64_t count, std::int64_t length, DType dtype, Device device,
        LinearOperator::Product weigh = nullptr);

  Array operator[](std::int64_t place) const { return vectors_[place]; }
  /// Puts at this place the part of the vector that is orthogonal to those before it, with a norm of 1.
  void set(std::int64_t place, Array vector);
  /// Those of the vectors that were set at these places. It waits for the device.
  std::vector<Expansion> expansions(std::int64_t first, std::int64_t end) const;
  /// Combines the first vectors by a vector of weights, or by each row of a matrix, which may be on the host.
  Array combined(const Array& weights) const;
  /// Replaces the first vectors with such combinations.
  void rotate(const Array& weights);

 private:
  Array vectors_;
  Array table_;  ///< A row for each vector, with its coefficients and then its norm.
  LinearOperator::Product weigh_;
};

}  // namespace trine::detail::sparsity
