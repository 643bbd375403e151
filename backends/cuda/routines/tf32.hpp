// NVIDIA_TF32_OVERRIDE=1 makes cuBLAS round the factors of float32 products to 11 bits, throughout the
// process. It may be meant for another library, so we leave it set, and keep our own results from it.
#pragma once

#include <functional>

#include <trine/plugin.h>

#include "backends/cuda/device.hpp"

namespace trine::cuda {

bool is_tf32_forced();

/// Runs a single-precision factorisation on double-precision copies of its data, and rounds the results back.
/// cuSOLVER multiplies through a cuBLAS handle of its own, which cannot be told to refuse TF32.
trine_status factorise_in_double(const Device& device, const trine_routine_call& call,
                                 const std::function<trine_status(const trine_routine_call&)>& factorise);

}  // namespace trine::cuda
