// Memory for the few small objects that every operation makes. `malloc` and `free` would be a fifth of the
// cost of a small call, so each thread keeps the blocks that it frees.
#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <utility>

#include "runtime/first_thread.hpp"

namespace trine::detail {

class Recycler {
 public:
  static void* allocate(std::size_t bytes) {
    if (bytes > most_bytes) return ::operator new(bytes);
    List& list = own().lists[class_of(bytes)];
    if (list.first == nullptr) return allocate_fresh(bytes);
    ++list.room;
    return std::exchange(list.first, *static_cast<void**>(list.first));
  }

  static void deallocate(void* block, std::size_t bytes) noexcept {
    if (bytes > most_bytes) return ::operator delete(block);
    List& list = own().lists[class_of(bytes)];
    if (list.room == 0) return ::operator delete(block);
    --list.room;
    *static_cast<void**>(block) = std::exchange(list.first, block);
  }

  /// Frees this thread's blocks.
  static void trim() noexcept;

 private:
  static constexpr std::size_t unit = 64;
#ifdef __SANITIZE_ADDRESS__
  static constexpr std::size_t most_bytes = 0;  // So that a use after its release is seen.
#else
  static constexpr std::size_t most_bytes = 12 * unit;
#endif

  /// It runs through the first words of its blocks. It has no room until the thread's end is sure to free it.
  struct List {
    void* first;
    int room;
  };
  struct Lists {
    std::array<List, most_bytes / unit + 1> lists;
    bool is_open;
  };

  static std::size_t class_of(std::size_t bytes) { return (bytes + unit - 1) / unit; }
  static void* allocate_fresh(std::size_t bytes);
  static Lists& own() { return PerThread<Lists, Recycler>::get(); }
};

/// A class that derives from it takes its memory from the Recycler.
struct Recycled {
  // NOLINTNEXTLINE(misc-new-delete-overloads): the sized form is its match
  static void* operator new(std::size_t bytes) { return Recycler::allocate(bytes); }
  static void operator delete(void* block, std::size_t bytes) noexcept { Recycler::deallocate(block, bytes); }
};

template <class T>
struct RecyclingAllocator {
  using value_type = T;

  RecyclingAllocator() = default;
  template <class Other>
  RecyclingAllocator(const RecyclingAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(Recycler::allocate(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) noexcept { Recycler::deallocate(block, count * sizeof(T)); }
  bool operator==(const RecyclingAllocator&) const = default;
};

}  // namespace trine::detail
