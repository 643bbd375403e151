#pragma once

#include <trine/plugin.h>

namespace trine::serial {

/// Linear algebra and FFTs are those of the CPU, on one thread. The rest is done in the plainest way, as a
/// reference.
trine_status run_routine(const trine_routine_call& call);

}  // namespace trine::serial
