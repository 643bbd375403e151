#pragma once

#include <span>
#include <string>

#include <trine/program.h>

#include "backends/cuda/held_inputs.hpp"

namespace trine::cuda {

constexpr const char* compiled_kernel_name = "trine_kernel";

/// CUDA C++ for the program: a Machine for the loops of device/schedules.cuh, and a kernel that runs it.
std::string emit_source(const trine_program& program);

/// The same for the stages of `launch_rows`. Its parameters are the Bands, and then each stage's Arguments.
std::string emit_stages(std::span<const StageLaunch> stages, const HeldInputs& held);

}  // namespace trine::cuda
