// Blocks that the host reads in place, as through a HostView. It needs the RuntimeLock throughout.
//
// A lent block never changes. Before the next write, the storage moves to a copy, and the loan keeps the
// block. So a loan costs nothing unless it outlives a write, and the storage's work is queued and fused as
// ever.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "graph/storage.hpp"

namespace trine::detail {

class Loan {
 public:
  /// The storage must be current, in synchronous host memory, and not exposed.
  static std::shared_ptr<Loan> of(Storage& storage);
  /// Call it before a write to the storage is queued or run. It may let go of the lock meanwhile.
  static void before_write(RuntimeLock& lock, Storage& storage) {
    if (open_count > 0) [[unlikely]]
      move_to_copy(lock, storage);
  }

  explicit Loan(Storage& storage) : lender_(std::in_place, storage) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { close(); }

 private:
  static void move_to_copy(RuntimeLock& lock, Storage& storage);
  void close() noexcept;

  static inline constinit std::size_t open_count = 0;

  std::optional<Pin> lender_;        ///< While it still has the block.
  std::unique_ptr<Storage> keeper_;  ///< Has the block after that.
};

}  // namespace trine::detail
