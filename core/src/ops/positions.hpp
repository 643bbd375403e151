// Compaction: from a mask to the positions of its true elements.
#pragma once

#include "array/state.hpp"

namespace trine::detail {

/// The row-major positions at which a bool array is true, as int64. It waits for their number.
Array true_positions(Array mask);

}  // namespace trine::detail
