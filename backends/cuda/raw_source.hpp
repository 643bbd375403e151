#pragma once

#include <trine/raw_kernels.h>

#include "backends/cuda/compiler.hpp"

namespace trine::cuda {

/// The global in which the compiled module describes its kernel: a trine_raw_parameter for each, then a
/// spare.
constexpr const char* parameters_symbol = "trine_parameters";

/// Compiles a user's kernel, with that description added. It needs no GPU.
Compiler::Binary compile_described(const trine_raw_source& source, int architecture);

}  // namespace trine::cuda
