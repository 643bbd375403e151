#pragma once

#include <span>
#include <string>
#include <string_view>

#include <trine/program.h>

#include "backends/cuda/held_inputs.hpp"

namespace trine::cuda {

constexpr const char* compiled_kernel_name = "trine_kernel";

/// CUDA C++ for the program: a Machine for the loops of device/schedules.cuh, and a kernel that runs it.
std::string emit_source(const trine_program& program);

/// One kernel for the stages of `launch_rows`. Its parameters are the Bands, and then each stage's Arguments.
std::string emit_stages(std::span<const StageLaunch> stages, const HeldInputs& held);

/// The kernel for a bundle whose pages are this program's Arguments. Its compiled schedule must be no grid.
std::string emit_side_by_side(const trine_program& program);

/// A class for the steps of a bundle. Programs that differ only in their operands' layouts give the same
/// text.
std::string emit_point_machine(const trine_program& program);
/// The kernel for a bundle whose pages are steps.
std::string emit_steps(std::span<const std::string_view> point_machines);

}  // namespace trine::cuda
