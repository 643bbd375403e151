#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <mutex>
#include <vector>

#include "backends/cuda/driver.hpp"

namespace trine::cuda {

/// Blocks that a GPU's queues have freed. Later work on the same stream may use one at once, which spares it
/// two trips to the driver. Small blocks are kept in free lists by size class, since a batch has hundreds; of
/// the others, the latest few are kept.
class SpareBlocks {
 public:
  struct Block {
    void* address = nullptr;
    std::size_t bytes = 0;
    CUstream stream = nullptr;
  };
  using List = std::vector<Block>;
  /// One block needs no list, and so can be given up when the host has no memory left.
  struct Unwanted {
    bool empty() const { return block.address == nullptr && others.empty(); }

    Block block;
    List others;
  };

  /// A larger block is given up whenever another large size is wanted, since only the pool can cut it anew.
  static constexpr std::size_t most_medium_bytes = std::size_t{4} << 20;

  /// The size to allocate, so that the block can serve its whole class.
  static std::size_t capacity_for(std::size_t bytes);

  explicit SpareBlocks(std::size_t device_bytes) : most_bytes_(device_bytes / 128) {}

  /// Null if there is none for this size.
  void* take(std::size_t bytes, CUstream stream);
  /// Returns what must be freed instead, which is usually nothing.
  Unwanted keep(const Block& freed) noexcept;
  List take_all_large();
  List take_all();

 private:
  static constexpr std::size_t class_count = 72;
  using FreeLists = std::array<std::vector<void*>, class_count>;

  List take_small_blocks();
  void move_latest_above(std::size_t bytes, List& taken);

  const std::size_t most_bytes_;  ///< Of one block, and of all the small ones together.
  std::mutex mutex_;
  std::map<CUstream, FreeLists> small_;
  std::size_t small_bytes_ = 0;
  std::array<Block, 16> latest_;
  std::size_t evictions_ = 0;
};

}  // namespace trine::cuda
