#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>

namespace trine::detail {

/// Keeps freed host blocks for reuse, since touching fresh pages costs several times a pass over them.
class HostPool {
 public:
  static HostPool& instance();

  /// Null if the machine has no room.
  void* allocate(std::size_t bytes);
  void deallocate(void* address, std::size_t bytes) noexcept;
  void trim();

  std::int64_t total_bytes() const { return total_bytes_; }
  std::int64_t reserved_bytes();

 private:
  struct Block {
    void* address = nullptr;
    std::size_t size = 0;
  };

  HostPool();
  void release_oldest();
  void give_back(Block block);

  const std::int64_t total_bytes_;
  std::mutex mutex_;
  std::list<Block> idle_;                                                // The oldest first.
  std::multimap<std::size_t, std::list<Block>::iterator> idle_by_size_;  // The oldest of each size first.
  std::int64_t idle_bytes_ = 0;
  std::array<Block, 8> small_;
  std::size_t evictions_ = 0;
  std::int64_t reserved_bytes_ = 0;
  std::int64_t most_in_use_ = 0;
};

}  // namespace trine::detail
