#include "runtime/interrupts.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <utility>

#include "runtime/runtime_lock.hpp"

namespace trine::detail {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Clock::duration interval = std::chrono::milliseconds(100);

std::atomic<InterruptCheck> interrupt_check{nullptr};
thread_local std::exception_ptr interrupt;

/// A check may wait milliseconds for the GIL, so it is made only after much work. A long gap between two
/// questions counts for little, since the thread may have spent it outside any launch.
bool is_time_to_check() {
  thread_local Clock::time_point last_asked;
  thread_local Clock::duration worked{};
  const Clock::time_point now = Clock::now();
  worked += std::min(now - std::exchange(last_asked, now), interval / 8);
  if (worked < interval) return false;
  worked = {};
  return true;
}

}  // namespace

void set_interrupt_check(InterruptCheck check) { interrupt_check = check; }

void check_for_interrupt() {
  const BackendScope scope;
  if (const InterruptCheck check = interrupt_check) check();
}

void check_for_interrupt_since(Clock::time_point& last) {
  const InterruptCheck check = interrupt_check;
  if (check == nullptr || Clock::now() - last < interval) return;
  check();
  last = Clock::now();
}

bool launch_is_interrupted() noexcept {
  const InterruptCheck check = interrupt_check;
  // A tiny launch keeps the lock, which the check would wait for.
  if (check == nullptr || !Unlocked::is_on() || !is_time_to_check()) return false;
  try {
    check();
    return false;
  } catch (const std::exception&) {
    interrupt = std::current_exception();
    return true;
  }
}

void rethrow_interrupt() {
  // A thread's first use of `interrupt` allocates, which a program that has no check is spared.
  if (interrupt_check != nullptr && interrupt) std::rethrow_exception(std::exchange(interrupt, nullptr));
}

}  // namespace trine::detail
