#pragma once

#include <vector>

#include <trine/program.h>

#include "backends/cuda/device/bytecode.hpp"

namespace trine::cuda {

/// A Program for the interpreter kernel. The pointers in `code` are still to be set.
struct Assembly {
  std::vector<u64> constants;
  Bytecode code{};
  std::vector<Step> steps;
};

Assembly assemble(const trine_program& program);

/// Turns the words of a compiled kernel's Arguments into the interpreter's.
void put_inner_strides_last(const trine_program& program, u64* words);

}  // namespace trine::cuda
