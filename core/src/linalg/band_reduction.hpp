#pragma once

#include <cstdint>

#include <trine/solvers.hpp>

namespace trine::detail {

/// A kernel of `solve_by_reduction` grows with the cube of the number of diagonals beside the main one.
inline constexpr std::int64_t widest_reduced_band = 6;

/// Solves bands (systems, diagonals, n) for sides (systems, n, columns) of the same dtype, in parallel along
/// n. A singular matrix gives NaN or huge numbers.
Array solve_by_reduction(linalg::Bandwidths widths, const Array& bands, const Array& sides);

}  // namespace trine::detail
