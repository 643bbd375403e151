#pragma once

#include <cstddef>

#include "backends/openmp/kernels.hpp"

namespace trine::openmp {

/// One thread's working memory for a launch. The thread keeps the block for its next arena, so a launch
/// usually allocates nothing, and works in lines that are already in the cache.
class Arena {
 public:
  explicit Arena(std::size_t bytes);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  /// How much of an arena `take` uses up.
  template <class T>
  static constexpr std::size_t bytes_for(std::size_t count) {
    return (count * sizeof(T) + cache_line - 1) / cache_line * cache_line;
  }

  /// Uninitialised memory, which starts on a cache line.
  template <class T>
  T* take(std::size_t count) {
    char* first = block_.first + used_;
    used_ += bytes_for<T>(count);
    if (used_ > block_.bytes) overflow();
    return reinterpret_cast<T*>(first);
  }
  /// Ends the life of all that has been taken.
  void clear() { used_ = 0; }

 private:
  struct Allocation {
    char* first;
    std::size_t bytes;

    void release();
  };
  struct Spare;

  static Spare& spare_of_thread();
  [[noreturn]] static void overflow();

  Spare& spare_;
  Allocation block_;
  std::size_t used_ = 0;
};

}  // namespace trine::openmp
