// Work on indices that are known to be in range. A check would cost time, and a wait for its fault record.
#pragma once

#include <string>
#include <utility>

#include <trine/creation.hpp>
#include <trine/kernel.hpp>

#include "array/state.hpp"
#include "ops/offsets.hpp"

namespace trine::detail::sparsity {

inline constexpr KernelOptions trusting{.checks = false, .frozen = true};

/// Such a kernel for a static variable. It is never destroyed, since other threads may work during the exit.
template <class Body>
const Kernel<Body>& lasting_kernel(std::string name, Body body) {
  return *new Kernel<Body>(std::move(name), std::move(body), trusting);
}

/// The elements at these row-major positions, which are integers of any dtype.
inline Array elements_at(Array table, Array positions) {
  if (positions.size() == 0) return empty(positions.shape(), table.dtype(), table.device());
  return gather_at(std::move(table), in_dtype(std::move(positions), int64), "sparse");
}

/// Writes to a 1-d array, at positions that all differ.
inline void store_at(const Array& target, Array positions, Array values) {
  if (positions.size() == 0) return;
  scatter_at(target, in_dtype(std::move(positions), int64), in_dtype(std::move(values), target.dtype()),
             TRINE_UPDATE_STORE, "sparse");
}

}  // namespace trine::detail::sparsity
