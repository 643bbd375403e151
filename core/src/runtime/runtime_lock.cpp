#include "runtime/runtime_lock.hpp"

#include <chrono>
#include <thread>
#include <utility>

#include <pthread.h>

#include "runtime/before_work.hpp"
#include "runtime/interrupts.hpp"
#include "runtime/plugins.hpp"

namespace trine::detail {
namespace {

// These need the lock.
int unlocked_scopes = 0;
int sleepers = 0;
std::atomic<int> progress{0};

thread_local BeforeWork* untold = nullptr;

void wake_sleepers() {
  if (sleepers == 0) return;
  ++progress;
  progress.notify_all();
}

}  // namespace

class ForkHandlers {
 public:
  static void before() {
    if (depth++ > 0) return;
    RuntimeLock::acquire();
    ++RuntimeLock::waiting_forks;
    while (unlocked_scopes > 0) RuntimeLock::sleep_until_progress();
    --RuntimeLock::waiting_forks;
    tell_plugins(&trine_backend::before_fork);
  }

  static void after_in_parent() {
    if (--depth > 0) return;
    wake_sleepers();
    RuntimeLock::release();
  }

  // The counts are of threads that the child does not have.
  static void after_in_child() {
    if (--depth > 0) return;
    sleepers = RuntimeLock::waiting_forks = 0;
    RuntimeLock::release();
    tell_plugins(&trine_backend::after_fork_in_child);
  }

 private:
  /// The handlers may be registered several times, and only the outermost pair acts.
  static inline thread_local int depth = 0;
};

__attribute__((constructor)) void register_fork_handlers() {
  pthread_atfork(ForkHandlers::before, ForkHandlers::after_in_parent, ForkHandlers::after_in_child);
}

BeforeWork::BeforeWork(Listener listener) : listener_(listener), untold_(untold) { untold_ = this; }

void announce_work() {
  if (BeforeWork* scope = std::exchange(untold, nullptr)) scope->listener_(*scope);
}

void RuntimeLock::acquire_slowly() {
  // Most holders are done within a microsecond, but one may be planning, or may have lost its core.
  constexpr int spins = 2000;
  constexpr int yields = 50;
  for (int attempt = 0;
       is_taken.load(std::memory_order_relaxed) || is_taken.exchange(true, std::memory_order_acquire);) {
    if (attempt == spins + yields) {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    } else if (++attempt > spins) {
      std::this_thread::yield();
    }
  }
}

void RuntimeLock::sleep_until_progress() {
  const int seen = progress;
  ++sleepers;
  release();
  progress.wait(seen);
  acquire();
  --sleepers;
}

// Busy threads would otherwise never leave a fork its quiet moment.
void RuntimeLock::give_way_to_forks() {
  while (waiting_forks > 0) sleep_until_progress();
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the caller must have the lock
void RuntimeLock::wait() {
  announce_work();
  sleep_until_progress();
}

Unlocked::Unlocked(RuntimeLock& /*lock*/) {
  announce_work();
  ++unlocked_scopes;
  RuntimeLock::release();
}

Unlocked::~Unlocked() {
  RuntimeLock::acquire();
  --unlocked_scopes;
  wake_sleepers();
}

PausedWork::PausedWork() {
  RuntimeLock::acquire();
  --unlocked_scopes;
  wake_sleepers();
  RuntimeLock::release();
}

PausedWork::~PausedWork() {
  const RuntimeLock lock;
  ++unlocked_scopes;
}

}  // namespace trine::detail
