#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <utility>

namespace trine::cuda {

/// The latest few blocks that a queue has freed. Its later work may use them at once, which spares a loop of
/// short calls two trips to the driver each.
class SpareBlocks {
 public:
  /// A larger block is given up whenever another large size is wanted, since only the pool can cut it anew.
  static constexpr std::size_t most_small_bytes = std::size_t{4} << 20;

  explicit SpareBlocks(std::size_t device_bytes) : most_bytes_(device_bytes / 64) {}

  /// Null if there is none of this size.
  void* take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    for (Block& block : blocks_) {
      if (block.bytes == bytes) return std::exchange(block, {}).address;
    }
    return nullptr;
  }

  /// Returns the block that must be freed instead, if any.
  void* keep(void* address, std::size_t bytes) {
    if (bytes > most_bytes_) return address;
    const std::lock_guard lock(mutex_);
    for (Block& block : blocks_) {
      if (block.address == nullptr) return std::exchange(block, {address, bytes}).address;
    }
    return std::exchange(blocks_.at(++evictions_ % blocks_.size()), {address, bytes}).address;
  }

  template <class Free>
  void give_up_above(std::size_t bytes, const Free& free) {
    const std::lock_guard lock(mutex_);
    for (Block& block : blocks_) {
      if (block.bytes > bytes) free(std::exchange(block, {}).address);
    }
  }

 private:
  struct Block {
    void* address = nullptr;
    std::size_t bytes = 0;
  };

  const std::size_t most_bytes_;
  std::mutex mutex_;
  std::array<Block, 8> blocks_;
  std::size_t evictions_ = 0;
};

}  // namespace trine::cuda
