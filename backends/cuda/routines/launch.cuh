#pragma once

#include <algorithm>
#include <new>
#include <stdexcept>
#include <string>

#include <cuda_runtime.h>

#include "backends/cuda/routines/kernels.hpp"

namespace trine::cuda {

inline void check_runtime(cudaError_t error) {
  if (error == cudaErrorMemoryAllocation) throw std::bad_alloc();
  if (error != cudaSuccess)
    throw std::runtime_error(std::string("launching a routine failed: ") + cudaGetErrorString(error));
}

/// Starts about this many threads. Kernels loop, with `first_item` and `item_step`, over what the grid lacks.
template <int block = 256, class... Parameters, class... Arguments>
void launch_over(const Device& device, std::int64_t threads, void (*kernel)(Parameters...),
                 Arguments... arguments) {
  const auto blocks = static_cast<unsigned>(std::min<std::int64_t>((threads + block - 1) / block, 1 << 22));
  kernel<<<blocks, block, 0, device.stream()>>>(arguments...);
  check_runtime(cudaGetLastError());
}

__device__ inline std::int64_t first_item() { return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline std::int64_t item_step() { return std::int64_t{gridDim.x} * blockDim.x; }

}  // namespace trine::cuda
