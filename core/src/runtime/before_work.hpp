// Shared with the Python extension, which is always built with the library. It is not installed.
#pragma once

#include <trine/export.hpp>

namespace trine::detail {

/// While it lives, it is told before this thread first starts work on a device, waits for another thread's,
/// or runs foreign code. So a binding can keep its interpreter's lock through a call that only records an
/// operation.
class TRINE_API BeforeWork {
 public:
  /// It may run with the RuntimeLock held.
  using Listener = void (*)(BeforeWork& scope) noexcept;

  explicit BeforeWork(Listener listener);
  BeforeWork(const BeforeWork&) = delete;
  BeforeWork& operator=(const BeforeWork&) = delete;
  ~BeforeWork() { untold_ = nullptr; }

 private:
  friend void announce_work();

  const Listener listener_;
  BeforeWork*& untold_;  ///< The thread's own pointer.
};

void announce_work();

}  // namespace trine::detail
