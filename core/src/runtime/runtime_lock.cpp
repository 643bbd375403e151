#include "runtime/runtime_lock.hpp"

#include <chrono>
#include <thread>
#include <utility>

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/before_work.hpp"
#include "runtime/interrupts.hpp"
#include "runtime/plugins.hpp"

namespace trine::detail {
namespace {

// These need the lock.
int unlocked_scopes = 0;
int sleepers = 0;
std::atomic<int> progress{0};

BeforeWork*& untold() { return PerThread<BeforeWork*, BeforeWork>::get(); }

long membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0); }

/// Has the effect of a memory barrier on each thread of the process.
void fence_all_threads() {
  // To register takes milliseconds, so it is left until now.
  if (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) == 0 &&
      membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0)
    return;
  // The call was forbidden after the library was loaded. No store stays unseen for this long.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

template <class Condition>
void poll_until(const Condition& holds) {
  // Most holders are done within a microsecond, but one may be planning, or may have lost its core.
  constexpr int spins = 2000;
  constexpr int yields = 50;
  for (int attempt = 0; !holds();) {
    if (attempt == spins + yields) {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    } else if (++attempt > spins) {
      std::this_thread::yield();
    }
  }
}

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
    // Another thread may have been on its way to end the bias.
    RuntimeLock::is_taken = RuntimeLock::is_taken_by_bias = false;
    // A new thread must not take over variables that the first one may have been changing.
    if (!is_first_thread()) first_thread = nullptr;
    tell_plugins(&trine_backend::after_fork_in_child);
  }

 private:
  /// The handlers may be registered several times, and only the outermost pair acts.
  static inline thread_local int depth = 0;
};

void RuntimeLock::favour_first_thread() {
  first_thread = __builtin_thread_pointer();
  const long commands = membarrier(MEMBARRIER_CMD_QUERY);
  is_biased = commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0;
}

__attribute__((constructor)) void register_fork_handlers() {
  pthread_atfork(ForkHandlers::before, ForkHandlers::after_in_parent, ForkHandlers::after_in_child);
}

BeforeWork::BeforeWork(Listener listener) : listener_(listener), untold_(untold()) { untold_ = this; }

void announce_work() {
  if (BeforeWork* scope = std::exchange(untold(), nullptr)) scope->listener_(*scope);
}

void RuntimeLock::acquire_by_exchange() {
  poll_until([] {
    return !is_taken.load(std::memory_order_relaxed) && !is_taken.exchange(true, std::memory_order_acquire);
  });
  if (!is_biased.load(std::memory_order_relaxed)) return;
  is_biased = false;
  // Afterwards the first thread is either seen to have the lock, or sees that the bias has ended.
  fence_all_threads();
  poll_until([] { return !is_taken_by_bias.load(std::memory_order_acquire); });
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
  ++depth();
  ++unlocked_scopes;
  RuntimeLock::release();
}

Unlocked::~Unlocked() {
  RuntimeLock::acquire();
  --depth();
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
