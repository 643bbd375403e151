// Hands complete plans to their device. Each function needs the RuntimeLock, and lets go of it meanwhile.
#pragma once

#include <span>

#include "graph/fuser.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {

/// Fills the plan's destination, which is pending. If that throws, it stays so.
void produce(RuntimeLock& lock, Plan& plan);

/// Whether it has no check, and reads nothing that may carry a failed one.
bool cannot_fail(const Plan& plan);
/// Fills all the destinations of one such plan, or of several that are the stages of some rows.
void produce_together(RuntimeLock& lock, std::span<Plan> plans);

/// Writes to a destination that has been filled. `absorbed` is null, or a pending storage that was fused into
/// the plan and is not wanted afterwards.
void overwrite(RuntimeLock& lock, Plan& plan, Storage* absorbed);

}  // namespace trine::detail
