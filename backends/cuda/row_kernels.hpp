#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "backends/cuda/kernel.hpp"

namespace trine::cuda {

struct Stage {
  Kernel& kernel;
  const trine_arguments& arguments;
};

/// The kernels for `launch_rows` that end in one program. Until one is compiled, its stages are interpreted
/// in turn. It needs the context to be current.
class RowKernels {
 public:
  explicit RowKernels(const Device& home) : home_(home) {}

  /// Returns false, having done nothing, if a row is shared among blocks or the arguments are too many.
  bool launch(const Device& queue, std::span<const Stage> stages);

 private:
  using Key = std::pair<std::vector<std::uint64_t>, HeldInputs>;  ///< With the kernels' numbers.

  std::shared_ptr<Binary> binary_for(std::span<const Stage> stages, const HeldInputs& held,
                                     const Binary::Emit& emit);

  const Device& home_;
  std::mutex mutex_;
  std::map<Key, std::shared_ptr<Binary>> binaries_;
};

}  // namespace trine::cuda
