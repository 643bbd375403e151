#pragma once

namespace trine::detail {

/// Whether the machine has an NVIDIA GPU that CUDA_VISIBLE_DEVICES does not hide. It needs no CUDA backend.
/// It asks NVML, since starting CUDA would keep every library in a forked child from using it.
bool has_visible_nvidia_gpu();

}  // namespace trine::detail
