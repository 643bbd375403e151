#pragma once

#include <mutex>

namespace trine::detail {

/// The one lock over the pending graph. Slow work is done outside it, in an `Unlocked` scope.
/// Every call into a backend is made in one or the other, which lets `fork` wait for a quiet moment.
class RuntimeLock {
 public:
  RuntimeLock();
  /// Sleeps until another thread leaves an `Unlocked` scope. The caller must know that one is in it.
  void wait();

 private:
  friend class Unlocked;
  std::unique_lock<std::mutex> lock_;
};

class Unlocked {
 public:
  explicit Unlocked(RuntimeLock& lock);
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

 private:
  RuntimeLock& lock_;
};

/// A scope for calling backends where the graph is not involved.
class BackendScope {
  RuntimeLock lock_;
  Unlocked unlocked_{lock_};
};

/// `fork` runs the latest handlers first. Each call puts ours, which wait for the quiet moment, ahead of all
/// that other libraries have registered so far.
void register_fork_handlers();

}  // namespace trine::detail
