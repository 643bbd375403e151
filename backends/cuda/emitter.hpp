#pragma once

#include <string>

#include <trine/program.h>

namespace trine::cuda {

constexpr const char* compiled_kernel_name = "trine_kernel";

/// CUDA C++ for the program: a Machine for the loops of device/schedules.cuh, and a kernel that runs it.
std::string emit_source(const trine_program& program);

}  // namespace trine::cuda
