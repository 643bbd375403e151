#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "backends/cuda/driver.hpp"

namespace trine::cuda {

constexpr std::size_t most_parameter_bytes = 4096;

/// For the kernels that loop over whatever work their grid does not cover.
inline std::array<unsigned, 3> grid_of(std::int64_t blocks) {
  return {static_cast<unsigned>(std::min<std::int64_t>(blocks, INT32_MAX)), 1, 1};
}

/// The launch of a kernel that has one parameter.
struct KernelLaunch {
  CUfunction function = nullptr;
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  unsigned shared_bytes = 0;
  /// The bytes that the kernel reads. The driver copies the whole parameter, so the rest must be readable.
  std::span<const std::byte> parameter;
  /// What keeps the function loaded; null if it stays for good.
  const std::shared_ptr<const void>* owner = nullptr;
};

/// The launch and its parameter are valid only during the call.
using TakeLaunch = std::function<void(const KernelLaunch&)>;

}  // namespace trine::cuda
