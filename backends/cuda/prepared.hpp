#pragma once

#include <optional>

#include <trine/plugin.h>

#include "backends/cuda/kernel.hpp"
#include "backends/cuda/point_program.hpp"
#include "backends/cuda/row_kernels.hpp"

namespace trine::cuda {

/// What core holds as a `trine_prepared`: a program in each of the forms that may run it.
struct Prepared {
  Prepared(const Device& home, const trine_program& program)
      : kernel(home, program), row_kernels(home), for_sequences(assemble_for_points(program)) {}

  Kernel kernel;
  RowKernels row_kernels;
  const std::optional<PointProgram> for_sequences;
};

inline Prepared& prepared_of(trine_prepared* prepared) { return *reinterpret_cast<Prepared*>(prepared); }

}  // namespace trine::cuda
