#pragma once

#include <optional>
#include <span>

#include <trine/plugin.h>

#include "backends/cuda/bundle_kernels.hpp"
#include "backends/cuda/kernel.hpp"
#include "backends/cuda/point_program.hpp"
#include "backends/cuda/row_kernels.hpp"

namespace trine::cuda {

/// What core holds as a `trine_prepared`: a program in each of the forms that may run it.
struct Prepared {
  Prepared(const Device& home, const trine_program& program)
      : kernel(home, program),
        row_kernels(home),
        for_bundles(program),
        for_sequences(assemble_for_points(program)) {}

  Kernel kernel;
  RowKernels row_kernels;
  BundleSources for_bundles;
  const std::optional<PointProgram> for_sequences;
};

inline Prepared& prepared_of(trine_prepared* prepared) { return *reinterpret_cast<Prepared*>(prepared); }

inline const trine_program& program_of(const trine_script_command& command) {
  return prepared_of(command.prepared).kernel.program();
}

/// Visits the command's addresses and scalars.
template <class Visit>
void for_each_word(const trine_script_command& command, const Visit& visit) {
  const trine_program& program = program_of(command);
  for (const trine_word word : std::span(command.data, program.operand_count)) visit(word);
  for (const trine_word word : std::span(command.scalars, program.scalar_count)) visit(word);
}

}  // namespace trine::cuda
