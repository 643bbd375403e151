// The affinity policy, which docs/backends.md states rule by rule.
#pragma once

#include <trine/plugin.h>

namespace trine::detail {

/// Applies the policy to the calling thread. Throws ValueError for a bad TRINE_AFFINITY or TRINE_NUM_THREADS.
const trine_team& begin_team();
void join_team(const trine_team& team);

}  // namespace trine::detail
