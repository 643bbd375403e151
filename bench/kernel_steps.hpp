// The steps of simulations that are written as kernels.
#pragma once

#include <cstdint>
#include <vector>

#include <trine/array.hpp>

#include "bench/hand_simulations.hpp"

namespace trine::bench {

/// The conjugate gradients' 27-point stencil, on a cube with a border.
Array laplacian_by_kernel(const Array& p);

/// That stencil as a matrix in the compressed sparse row format.
class SparseLaplacian {
 public:
  explicit SparseLaplacian(std::int64_t side);

  Array operator()(const Array& p) const;
  /// Its columns are those of a cube without a border.
  SparseRows for_loops() const { return {starts_.data(), columns_.data(), values_.data()}; }

 private:
  std::int64_t side_;
  std::vector<std::int32_t> starts_{0}, columns_;
  std::vector<double> values_;
  Array own_starts_, own_columns_, own_values_;
};

/// Prints the row of molecular dynamics, and returns whether the versions agree.
bool measure_dynamics();

}  // namespace trine::bench
