#pragma once

#include <atomic>

#include "runtime/first_thread.hpp"

namespace trine::detail {

/// The one lock over the queue of statements. Slow work is done outside it, in an `Unlocked` scope.
/// Every call into a backend is made in one or the other, which lets `fork` wait for a quiet moment.
///
/// Each small call takes it a few times, so letting go is a plain store, and a thread that waits for it
/// polls. It is also biased: until another thread wants it, the first thread takes it with a plain store too.
/// The one that ends the bias pays for the memory barrier on behalf of both.
class RuntimeLock {
 public:
  RuntimeLock() {
    acquire();
    if (waiting_forks > 0) give_way_to_forks();
  }
  RuntimeLock(const RuntimeLock&) = delete;
  RuntimeLock& operator=(const RuntimeLock&) = delete;
  ~RuntimeLock() { release(); }

  /// Sleeps until another thread leaves an `Unlocked` scope. The caller must know that one is in it.
  void wait();

 private:
  friend class Unlocked;
  friend class PausedWork;
  friend class ForkHandlers;

  static void acquire() {
    if (!is_first_thread() || !acquire_by_bias()) acquire_by_exchange();
  }
  static bool acquire_by_bias() {
    is_taken_by_bias.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (is_biased.load(std::memory_order_acquire)) return true;
    is_taken_by_bias.store(false, std::memory_order_release);
    return false;
  }
  static void release() {
    const bool by_bias = is_first_thread() && is_taken_by_bias.load(std::memory_order_relaxed);
    (by_bias ? is_taken_by_bias : is_taken).store(false, std::memory_order_release);
  }
  static void acquire_by_exchange();
  /// Priority puts it ahead of all that may use the lock: a thread cannot become the first meanwhile.
  __attribute__((constructor(101))) static void favour_first_thread();
  static void sleep_until_progress();
  static void give_way_to_forks();

  static inline constinit std::atomic<bool> is_taken{false};
  static inline constinit std::atomic<bool> is_taken_by_bias{false};
  static inline constinit std::atomic<bool> is_biased{false};
  static inline constinit int waiting_forks = 0;
};

class Unlocked {
 public:
  explicit Unlocked(RuntimeLock& lock);
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

  /// Whether this thread is in such a scope.
  static bool is_on() { return depth() > 0; }

 private:
  static int& depth() { return PerThread<int, Unlocked>::get(); }
};

/// A scope for calling backends where the queue is not involved.
class BackendScope {
  RuntimeLock lock_;
  Unlocked unlocked_{lock_};
};

/// `fork` runs the latest handlers first. Each call puts ours, which wait for the quiet moment, ahead of all
/// that other libraries have registered so far.
void register_fork_handlers();

}  // namespace trine::detail
