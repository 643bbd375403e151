#pragma once

#include <span>

#include "graph/ordering.hpp"
#include "runtime/profile.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {

/// The way by which programs, routines and kernels reach their device: outside the lock, behind what other
/// streams do with the same storages, and timed for a profile. The touches must be reserved. `describe` gives
/// the work's name and the bytes that it moves.
template <class Describe, class Launch>
void submit(RuntimeLock& lock, DeviceState& device, std::span<const Touch> touches, const Describe& describe,
            const Launch& launch) {
  const Unlocked unlocked(lock);
  in_order(device, touches, [&] { profiled(device, Activity::run, describe, launch); });
}

}  // namespace trine::detail
