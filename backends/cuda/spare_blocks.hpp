#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <utility>

#include "backends/cuda/device.hpp"

namespace trine::cuda {

/// The latest few blocks that a queue has freed. Its later work may use them at once, which spares a loop of
/// short calls two trips to the driver each.
class SpareBlocks {
 public:
  struct Block {
    void* address = nullptr;
    std::size_t bytes = 0;
  };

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
    if (bytes > most_bytes) return address;
    const std::lock_guard lock(mutex_);
    for (Block& block : blocks_) {
      if (block.address == nullptr) return std::exchange(block, {address, bytes}).address;
    }
    return std::exchange(blocks_.at(++evictions_ % blocks_.size()), {address, bytes}).address;
  }

  /// It needs the context to be current.
  void free_all(const Device& queue) {
    const std::lock_guard lock(mutex_);
    for (Block& block : blocks_) {
      if (block.address != nullptr) queue.deallocate(std::exchange(block, {}).address);
    }
  }

 private:
  static constexpr std::size_t most_bytes = std::size_t{4} << 20;

  std::mutex mutex_;
  std::array<Block, 8> blocks_;
  std::size_t evictions_ = 0;
};

}  // namespace trine::cuda
