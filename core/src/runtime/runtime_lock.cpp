#include "runtime/runtime_lock.hpp"

#include <condition_variable>
#include <new>
#include <utility>

#include <pthread.h>

#include "runtime/before_work.hpp"
#include "runtime/interrupts.hpp"
#include "runtime/plugins.hpp"

namespace trine::detail {
namespace {

struct Shared {
  std::mutex mutex;
  std::condition_variable progress;
  int unlocked_scopes = 0;
  int waiting_forks = 0;
};

thread_local BeforeWork* untold = nullptr;
/// The handlers may be registered several times, and only the outermost pair acts.
thread_local int fork_handler_depth = 0;

Shared& shared() {
  static Shared& state = *new Shared;  // Never destroyed: arrays in globals are freed at exit.
  return state;
}

void before_fork() {
  if (fork_handler_depth++ > 0) return;
  std::unique_lock lock(shared().mutex);
  ++shared().waiting_forks;
  shared().progress.wait(lock, [] { return shared().unlocked_scopes == 0; });
  --shared().waiting_forks;
  static_cast<void>(lock.release());
  tell_plugins(&trine_backend::before_fork);
}

void after_fork_in_parent() {
  if (--fork_handler_depth > 0) return;
  shared().progress.notify_all();
  shared().mutex.unlock();
}

// The old objects remember waiters that the child does not have.
void after_fork_in_child() {
  if (--fork_handler_depth > 0) return;
  new (&shared()) Shared;
  tell_plugins(&trine_backend::after_fork_in_child);
}

__attribute__((constructor)) void watch_for_fork() {
  shared();
  register_fork_handlers();
}

}  // namespace

void register_fork_handlers() { pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); }

BeforeWork::BeforeWork(Listener listener) : listener_(listener), untold_(untold) { untold_ = this; }

void announce_work() {
  if (BeforeWork* scope = std::exchange(untold, nullptr)) scope->listener_(*scope);
}

RuntimeLock::RuntimeLock() : lock_(shared().mutex) {
  // Busy threads would otherwise never leave a fork its quiet moment.
  shared().progress.wait(lock_, [] { return shared().waiting_forks == 0; });
}

void RuntimeLock::wait() {
  announce_work();
  shared().progress.wait(lock_);
}

Unlocked::Unlocked(RuntimeLock& lock) : lock_(lock) {
  announce_work();
  ++shared().unlocked_scopes;
  lock_.lock_.unlock();
}

Unlocked::~Unlocked() {
  lock_.lock_.lock();
  --shared().unlocked_scopes;
  shared().progress.notify_all();
}

PausedWork::PausedWork() {
  const std::lock_guard lock(shared().mutex);
  --shared().unlocked_scopes;
  shared().progress.notify_all();
}

PausedWork::~PausedWork() {
  const RuntimeLock lock;
  ++shared().unlocked_scopes;
}

}  // namespace trine::detail
