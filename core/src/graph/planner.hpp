// Turns scheduled statements into commands, in the order of their calls. It needs the RuntimeLock.
#pragma once

#include <cstdint>

#include "graph/batch.hpp"

namespace trine::detail {

/// Plans the statements of this schedule that are marked as stored, and any that they need to be. Returns
/// false if the batch was full first. With `may_leave_last`, a pass that ends the queue stays in it, unless
/// it is all that the demand would run.
bool plan(std::uint64_t schedule, bool may_leave_last, bool is_under_way, Batch& batch);

/// Gives back the planner's scratch memory.
void free_planner();

}  // namespace trine::detail
