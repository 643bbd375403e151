// How a language binding stops work that may never end. Core itself handles no signal.
// Shared with the Python extension, which is always built with the library. It is not installed.
#pragma once

#include <chrono>

#include <trine/export.hpp>

namespace trine::detail {

/// Stops the calling thread's work by throwing. It is called in an Unlocked scope.
using InterruptCheck = void (*)();
TRINE_API void set_interrupt_check(InterruptCheck check);

/// While it lives, `fork` does not wait for the caller's Unlocked scope. A check needs one around whatever
/// may wait for a thread that forks.
class TRINE_API PausedWork {
 public:
  PausedWork();
  PausedWork(const PausedWork&) = delete;
  PausedWork& operator=(const PausedWork&) = delete;
  ~PausedWork();
};

/// Runs the check now. The caller must be in no scope of the RuntimeLock.
void check_for_interrupt();

/// For a caller that has done nothing but work since `last`, and is in an Unlocked scope. Runs the check if
/// that is a tenth of a second ago, and then sets `last`.
void check_for_interrupt_since(std::chrono::steady_clock::time_point& last);
/// Runs the check about ten times a second, and keeps what it throws for `rethrow_interrupt`.
bool launch_is_interrupted() noexcept;
/// Call it when a backend has failed. It does nothing unless an interrupt was the reason.
void rethrow_interrupt();

}  // namespace trine::detail
