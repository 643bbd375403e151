#pragma once

#include <cstdint>
#include <span>

#include <trine/plugin.h>

#include "backends/cuda/bundle_kernels.hpp"
#include "backends/cuda/bundle_writer.hpp"

namespace trine::cuda {

/// Decides which commands share which launches, and adds the code that the bundles need to `kernels`. The
/// result points into `commands`.
EncodedScript plan_script(std::span<const trine_script_command> commands, std::uint32_t parameter_count,
                          int multiprocessors, BundleKernels& kernels);

}  // namespace trine::cuda
