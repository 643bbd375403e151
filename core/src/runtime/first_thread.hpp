// Most programs make all their calls on the thread that loaded the library, so that thread is spared some of
// the price of there being others.
#pragma once

#include <atomic>

namespace trine::detail {

/// Its thread pointer. Should it end, a later thread may come to have that pointer, and takes its place.
inline constinit std::atomic<void*> first_thread{nullptr};

inline bool is_first_thread() {
  return first_thread.load(std::memory_order_relaxed) == __builtin_thread_pointer();
}

/// A `thread_local` variable that starts as zero, one for each `Owner`. In a shared library each use of such
/// a variable is a call, so the first thread's is an ordinary one.
template <class T, class Owner>
class PerThread {
 public:
  static T& get() { return is_first_thread() ? of_first : of_other(); }

 private:
  [[gnu::noinline, gnu::cold]] static T& of_other() {
    thread_local constinit T own{};
    return own;
  }

  static inline constinit T of_first{};
};

}  // namespace trine::detail
