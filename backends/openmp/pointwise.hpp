// Gathers and scatters that touch only a point's own element are plain loads and stores. Core spells them so
// where a reduction also writes, and where a store has a mask.
#pragma once

#include <algorithm>
#include <cstdint>

#include <trine/program.h>

#include "support/program_info.hpp"

namespace trine::openmp {

/// Whether it is a gather, or a scatter that stores, at the constant offset 0.
inline bool is_pointwise(const trine_program& program, const trine_instruction& access) {
  const bool stores =
      access.opcode == TRINE_OP_scatter && TRINE_TARGET_UPDATE(access.c) == TRINE_UPDATE_STORE;
  if (!stores && access.opcode != TRINE_OP_gather) return false;
  const trine_instruction& offset = program.instructions[access.a];
  return offset.opcode == TRINE_OP_constant && support::constant_bits(offset) == 0;
}

/// Whether a sink or a scatter has the operand as its target.
inline bool is_written(const trine_program& program, std::uint32_t operand) {
  return std::ranges::count(support::sinks_of(program), operand, &trine_sink::operand) > 0 ||
         std::ranges::any_of(support::body_of(program), [&](const trine_instruction& step) {
           return step.opcode == TRINE_OP_scatter && TRINE_TARGET_OPERAND(step.c) == operand;
         });
}

/// Whether points take paths or addresses of their own. A branch that only masks pointwise stores is no path.
inline bool is_divergent(const trine_program& program) {
  bool in_branch = false;
  for (const trine_instruction& step : support::body_of(program)) {
    const unsigned opcode = step.opcode;
    if (opcode == TRINE_OP_begin_loop || opcode == TRINE_OP_require) return true;
    if (opcode == TRINE_OP_position && step.c != 0) return true;
    const bool suits_mask = opcode == TRINE_OP_constant || opcode == TRINE_OP_scalar ||
                            opcode == TRINE_OP_end ||
                            (opcode == TRINE_OP_scatter && is_pointwise(program, step));
    if (in_branch && !suits_mask) return true;
    if (opcode == TRINE_OP_begin_if || opcode == TRINE_OP_end) in_branch = opcode == TRINE_OP_begin_if;
  }
  return false;
}

}  // namespace trine::openmp
