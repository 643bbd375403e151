#pragma once

#include <cstddef>

#include "backends/openmp/kernels.hpp"

namespace trine::openmp {

/// One thread's working memory for a launch. What a copy takes is free again when that copy dies.
class Arena {
 public:
  Arena(char* first, std::size_t bytes) : next_(first), bytes_left_(bytes) {}

  /// How much of an arena `take` uses up.
  template <class T>
  static constexpr std::size_t bytes_for(std::size_t count) {
    return (count * sizeof(T) + cache_line - 1) / cache_line * cache_line;
  }

  /// Uninitialised memory, which starts on a cache line.
  template <class T>
  T* take(std::size_t count) {
    const std::size_t bytes = bytes_for<T>(count);
    if (bytes > bytes_left_) overflow();
    char* first = next_;
    next_ += bytes;
    bytes_left_ -= bytes;
    return reinterpret_cast<T*>(first);
  }

 private:
  [[noreturn]] static void overflow();

  char* next_;
  std::size_t bytes_left_;
};

/// The memory behind arenas. The thread keeps it for its next block, so a launch usually allocates nothing,
/// and works in lines that are already in the cache.
class ArenaBlock {
 public:
  explicit ArenaBlock(std::size_t bytes);
  ArenaBlock(const ArenaBlock&) = delete;
  ArenaBlock& operator=(const ArenaBlock&) = delete;
  ~ArenaBlock();

  char* data() const { return block_.first; }
  Arena arena() const { return {block_.first, block_.bytes}; }

 private:
  struct Allocation {
    char* first;
    std::size_t bytes;

    void release();
  };
  struct Spare;

  static Spare& spare_of_thread();

  Spare& spare_;
  Allocation block_;
};

}  // namespace trine::openmp
