// Many tiny systems, each of which one point of a kernel solves in its registers. The libraries would spend
// their time on moving such matrices about.
#pragma once

#include <trine/array.hpp>

namespace trine::detail {

/// Whether the matrices, with this many right-hand sides each, are such a batch.
bool are_tiny_systems(const Array& matrices, std::int64_t sides, DType dtype);

struct TinySolutions {
  Array unknowns;
  Array statuses;  ///< 1 where a pivot is 0.
};
/// The two have the same batch. It computes in float64, with partial pivoting.
TinySolutions solve_tiny(const Array& matrices, const Array& sides, DType result);

/// The pivots, with the sign of each exchange of rows.
Array tiny_pivots(const Array& matrices);

}  // namespace trine::detail
