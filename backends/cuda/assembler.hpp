#pragma once

#include <vector>

#include <trine/program.h>

#include "backends/cuda/device/bytecode.hpp"

namespace trine::cuda {

/// A Program for the interpreter kernel. The pointers in `code` are still to be set.
struct Assembly {
  Bytecode code{};
  std::vector<Step> steps;
};

Assembly assemble(const trine_program& program);

}  // namespace trine::cuda
