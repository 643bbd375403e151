#pragma once

#include <atomic>
#include <mutex>
#include <new>
#include <stdexcept>

#include "backends/cuda/device.hpp"
#include "backends/cuda/launcher.hpp"
#include "backends/cuda/routines/routines.hpp"
#include "backends/cuda/transfers.hpp"

namespace trine::cuda {

struct Queue : Device {
  explicit Queue(const Device& device) : Device(device) {}
  mutable Routines routines{*this};
  mutable Transfers transfers{*this};
  mutable Launcher launcher{*this};
};

/// What core holds as a `trine_queue`. A GPU's first queue, and so its context, is made at its first use. A
/// process that only names, lists or describes a GPU therefore takes none of its memory.
class LazyQueue {
 public:
  explicit LazyQueue(const Gpu& gpu, const Queue* queue = nullptr) : gpu_(gpu), queue_(queue) {}

  const Gpu& gpu() const { return gpu_; }
  /// Null before the first use.
  const Queue* if_started() const { return queue_; }

  /// After a failure, the next call tries again.
  const Queue& started() {
    if (const Queue* queue = queue_) return *queue;
    const std::lock_guard lock(mutex_);
    try {
      if (queue_ == nullptr) queue_ = new Queue(Device(gpu_));
    } catch (const std::bad_alloc&) {
      // Otherwise core would blame the size of whichever array came first.
      throw std::runtime_error("the GPU has too little free memory to start");
    }
    return *queue_;
  }

 private:
  const Gpu gpu_;
  std::mutex mutex_;
  std::atomic<const Queue*> queue_;  ///< Never destroyed, as queues are never closed.
};

}  // namespace trine::cuda
