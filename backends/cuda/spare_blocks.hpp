#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <utility>

#include "backends/cuda/driver.hpp"

namespace trine::cuda {

/// The latest few blocks that a GPU's queues have freed. Later work on the same stream may use one at once,
/// which spares a loop of short calls two trips to the driver each.
class SpareBlocks {
 public:
  struct Block {
    void* address = nullptr;
    std::size_t bytes = 0;
    CUstream stream = nullptr;
  };
  using List = std::array<Block, 16>;

  /// A larger block is given up whenever another large size is wanted, since only the pool can cut it anew.
  static constexpr std::size_t most_small_bytes = std::size_t{4} << 20;

  explicit SpareBlocks(std::size_t device_bytes) : most_bytes_(device_bytes / 128) {}

  /// Null if there is none of this size.
  void* take(std::size_t bytes, CUstream stream) {
    const std::lock_guard lock(mutex_);
    for (Block& block : blocks_) {
      if (block.bytes == bytes && block.stream == stream) return std::exchange(block, {}).address;
    }
    return nullptr;
  }

  /// Returns the block that must be freed instead, which may be empty.
  Block keep(const Block& freed) {
    if (freed.bytes > most_bytes_) return freed;
    const std::lock_guard lock(mutex_);
    for (Block& block : blocks_) {
      if (block.address == nullptr) return std::exchange(block, freed);
    }
    return std::exchange(blocks_.at(++evictions_ % blocks_.size()), freed);
  }

  /// The other entries are empty.
  List take_all_above(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    List taken;
    for (std::size_t place = 0; place < blocks_.size(); ++place) {
      if (blocks_[place].bytes > bytes) std::swap(taken[place], blocks_[place]);
    }
    return taken;
  }

 private:
  const std::size_t most_bytes_;
  std::mutex mutex_;
  List blocks_;
  std::size_t evictions_ = 0;
};

}  // namespace trine::cuda
