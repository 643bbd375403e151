// At exit, Python before 3.14 ends a daemon thread that asks for the GIL by unwinding its stack. That aborts
// the process at the first noexcept frame, so the thread is made to sleep instead.
#pragma once

#include <cxxabi.h>
#include <unistd.h>

namespace trine::support {

[[noreturn]] inline void sleep_until_exit() {
  while (true) pause();
}

/// For whatever may ask for the GIL, as all Python code may.
template <class Action>
auto unless_exiting(const Action& action) {
  try {
    return action();
  } catch (const abi::__forced_unwind&) {
    sleep_until_exit();
  }
}

}  // namespace trine::support
