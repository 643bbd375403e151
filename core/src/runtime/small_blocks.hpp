#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace trine::detail {

/// Freed blocks of host memory, by size. A tiny operation would spend much of its time in any allocator that
/// takes a lock of its own.
class SmallBlocks {
 public:
#ifdef __SANITIZE_ADDRESS__
  static constexpr std::int64_t most_bytes = 0;  // So that a use after its release is seen.
#else
  static constexpr std::int64_t most_bytes = 65536;
#endif

  /// The size of the block that serves this many bytes.
  static std::int64_t rounded(std::int64_t bytes) {
    return bytes <= most_bytes ? size_of(class_of(bytes)) : bytes;
  }

  /// Null if there is none.
  void* take(std::int64_t bytes) {
    if (bytes > most_bytes) return nullptr;
    List& list = list_for(bytes);
    if (list.first == nullptr) return nullptr;
    --list.length;
    return std::exchange(list.first, *static_cast<void**>(list.first));
  }

  /// Returns false if the block is not wanted.
  bool keep(void* block, std::int64_t bytes) {
    constexpr int longest = 8;
    if (bytes > most_bytes || list_for(bytes).length == longest) return false;
    List& list = list_for(bytes);
    ++list.length;
    *static_cast<void**>(block) = std::exchange(list.first, block);
    return true;
  }

  /// Gives each block and its size to `free`.
  template <class Free>
  void clear(const Free& free) {
    for (std::int64_t bytes = unit; bytes <= most_bytes; bytes = size_of(class_of(bytes) + 1)) {
      while (void* block = take(bytes)) free(block, bytes);
    }
  }

 private:
  // Sizes rise by the unit up to the step, and by the step from there.
  static constexpr std::int64_t unit = 64;
  static constexpr std::int64_t step = 8192;

  static std::int64_t class_of(std::int64_t bytes) {
    return bytes <= step ? (bytes + unit - 1) / unit : step / unit + (bytes - 1) / step;
  }
  static std::int64_t size_of(std::int64_t number) {
    return number <= step / unit ? number * unit : (number - step / unit + 1) * step;
  }

  /// It runs through the first words of its blocks.
  struct List {
    void* first = nullptr;
    int length = 0;
  };
  List& list_for(std::int64_t bytes) { return lists_[static_cast<std::size_t>(class_of(bytes))]; }

  std::array<List, step / unit + most_bytes / step> lists_;
};

}  // namespace trine::detail
