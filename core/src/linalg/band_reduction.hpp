#pragma once

#include <trine/solvers.hpp>

namespace trine::detail {

/// Solves bands (systems, diagonals, n) for sides (systems, n, columns) of the same dtype, in parallel along
/// n. A singular matrix gives NaN or huge numbers.
Array solve_by_reduction(linalg::Bandwidths widths, const Array& bands, const Array& sides);

}  // namespace trine::detail
