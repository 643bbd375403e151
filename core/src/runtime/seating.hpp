// Keeps a team's threads on different CPUs. Linux may wake one on the CPU of the thread that woke it, above
// all in a virtual machine, and since they spin, each region then costs two of the scheduler's time slices.
#pragma once

#include "runtime/cpu_mask.hpp"

namespace trine::detail {

/// For the thread that starts a team. Its CPU is then the only one taken.
void begin_seating();
/// For each member, with the CPUs that it may use. If its own is taken, it moves to a free one.
void take_seat(const CpuMask& allowed);

}  // namespace trine::detail
