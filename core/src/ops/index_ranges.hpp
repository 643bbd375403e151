// Indices that must lie in a range.
#pragma once

#include <cstdint>

#include <trine/elementwise.hpp>
#include <trine/indexing.hpp>
#include <trine/reduction.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"

namespace trine::detail {

inline void require_integers(const Array& positions, const char* operation) {
  if (is_inexact(positions.dtype()))
    fail<TypeError>("{}: indices must be integers, not {}", operation, name(positions.dtype()));
}

/// Whether all the integers lie between the two bounds or on them. It waits for the device.
inline bool all_between(const Array& positions, std::int64_t lowest, std::int64_t highest) {
  return all(positions >= lowest && positions <= highest).item<bool>();
}

/// As int64, from 0 to short of `extent`. With `raise` it waits for the device, and may throw ValueError.
inline Array within_range(Array positions, std::int64_t extent, IndexMode mode, const char* operation) {
  require_integers(positions, operation);
  Array wide = in_dtype(std::move(positions), int64);
  if (mode == IndexMode::raise ? !all_between(wide, 0, extent - 1) : extent == 0 && wide.size() > 0)
    fail<ValueError>("{}: an index is out of bounds for size {}", operation, extent);
  if (mode == IndexMode::raise) return wide;
  return mode == IndexMode::wrap ? std::move(wide) % extent : clip(std::move(wide), 0, extent - 1);
}

/// For row-major positions that are in range, those along each axis.
std::vector<Array> unravelled(Array positions, const Shape& shape);

}  // namespace trine::detail
