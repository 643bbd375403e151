#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "backends/cuda/device.hpp"
#include "backends/cuda/graph_cache.hpp"
#include "backends/cuda/kernel_launch.hpp"

namespace trine::cuda {

/// Collects a queue's launches into chains, and runs each as a graph if it can. It needs the context to be
/// current.
class Launcher {
 public:
  /// Sole use of the launcher, for the commands of one call. What has not been flushed by its end is dropped.
  class Batch {
   public:
    /// `started` is kept at the number of commands whose launches have all been queued.
    Batch(Launcher& launcher, std::uint32_t& started)
        : launcher_(launcher), lock_(launcher.mutex_), started_(started) {}

    /// Copies the parameter.
    void add(const KernelLaunch& launch);
    /// Notes that the first `count` commands need no launch but those so far.
    void complete(std::uint32_t count);
    void flush();

   private:
    Launcher& launcher_;
    const std::lock_guard<std::mutex> lock_;
    std::uint32_t& started_;
    std::size_t length_ = 0;
  };

  explicit Launcher(const Device& queue) : queue_(queue) {}

  /// Destroys the graphs.
  void trim();

 private:
  using Parameter = std::array<std::byte, most_parameter_bytes>;

  const Device& queue_;
  std::mutex mutex_;
  GraphCache graphs_;
  std::array<KernelLaunch, longest_chain> chain_;
  std::array<std::uint32_t, longest_chain> completed_{};  ///< The commands that each launch completes.
  alignas(16) std::array<Parameter, longest_chain> parameters_{};
};

}  // namespace trine::cuda
