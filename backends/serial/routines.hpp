#pragma once

#include <trine/plugin.h>

namespace trine::serial {

/// Sorts and scans in the plainest way, as a reference; the other routines are those of the CPU, on one
/// thread.
trine_status run_routine(const trine_routine_call& call);

}  // namespace trine::serial
