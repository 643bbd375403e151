// Copies between the host and a GPU. The driver moves pageable memory through one thread, at a tenth of the
// bus's rate, so large copies go through pinned buffers that several threads fill or drain.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>

#include "backends/cuda/device.hpp"

namespace trine::cuda {

/// These need a context to be current.
void* allocate_pinned(std::size_t bytes);
void deallocate_pinned(void* host);
/// Whether the driver knows nothing of this memory.
bool is_pageable(const void* host);

/// One queue's copies, which have ended when they return. It needs the context to be current.
class Transfers {
 public:
  explicit Transfers(const Device& device) : device_(device) {}

  void upload(void* address, const void* host, std::size_t bytes);
  void download(void* host, const void* address, std::size_t bytes);
  /// Frees the buffers.
  void trim();

 private:
  class Lane;
  struct Free {
    void operator()(char* buffers) const;
  };

  /// Calls `work(lane, first, end)` on each thread, for its bytes. Returns false if the driver should copy.
  template <class Work>
  bool staged(const void* host, std::size_t bytes, const Work& work);

  const Device& device_;
  std::mutex mutex_;
  std::unique_ptr<char, Free> buffers_;
};

}  // namespace trine::cuda
