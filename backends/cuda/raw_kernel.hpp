#pragma once

#include <vector>

#include "backends/cuda/device.hpp"
#include "backends/cuda/module.hpp"
#include "backends/cuda/raw_source.hpp"

namespace trine::cuda {

/// A user's kernel in CUDA C. It needs the context to be current.
class RawKernel : public trine_raw_kernel {
 public:
  RawKernel(const Device& device, const trine_raw_source& source)
      : RawKernel(device, compile_described(source, device.architecture())) {}

  void launch(const Device& queue, const trine_raw_launch& shape) const;

 private:
  RawKernel(const Device& device, const Compiler::Binary& binary);
  int attribute(CUfunction_attribute which) const;

  Module module_;
  CUfunction function_;
  std::vector<trine_raw_parameter> described_;
};

}  // namespace trine::cuda
