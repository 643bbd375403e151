#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "backends/cuda/gpu.hpp"

namespace trine::cuda {

/// A GPU's memory, allocated and freed in the order of a stream. It comes from a pool of our own or, where
/// the driver has no pools (as on many virtual GPUs), from plain allocations. It needs the context to be
/// current.
class Allocator {
 public:
  explicit Allocator(const Gpu& gpu);

  void* allocate(std::size_t bytes, CUstream stream);
  void deallocate(void* address, std::size_t bytes, CUstream stream);
  /// Gives back the blocks whose streams have passed their release.
  void trim() const;
  std::uint64_t reserved_bytes() const;

 private:
  CUmemoryPool pool_;  ///< Null without pools.
  std::atomic<std::uint64_t> unpooled_bytes_{0};
};

}  // namespace trine::cuda
