#pragma once

#include <cstddef>
#include <string>

#include "backends/cuda/driver.hpp"

namespace trine::cuda {

/// What the driver tells of a GPU without a context, which would take hundreds of MiB of its memory.
class Gpu {
 public:
  /// Throws if those facts show that it cannot run our kernels.
  explicit Gpu(int number);

  CUdevice handle() const { return handle_; }
  /// Such as 90, for compute capability 9.0.
  int architecture() const { return architecture_; }
  int multiprocessors() const { return multiprocessors_; }
  std::string name() const;
  std::size_t total_bytes() const;
  int attribute(CUdevice_attribute which) const;

 private:
  CUdevice handle_ = 0;
  int architecture_ = 0;
  int multiprocessors_ = 0;
};

}  // namespace trine::cuda
