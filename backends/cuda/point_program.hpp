#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <trine/program.h>

#include "backends/cuda/device/sequence.hpp"

namespace trine::cuda {

/// A Program in the form that a sequence holds: all that does not depend on its arguments.
struct PointProgram {
  struct Access {
    std::uint32_t operand;
    PointAccess record;  ///< Its address is the component's offset, and it has no strides.
  };

  CommandHeader header{};
  std::vector<Access> accesses;
  std::vector<u64> constants;  ///< The uniforms that follow the scalars.
  std::vector<u64> code;
  unsigned slot_count = 0;
  /// Estimates, in nanoseconds, of one point and of one merge of two states.
  int point_cost = 0;
  int combine_cost = 0;
};

/// Empty for a program that no sequence takes, however few its points.
std::optional<PointProgram> assemble_for_points(const trine_program& program);

}  // namespace trine::cuda
