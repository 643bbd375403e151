#include "backends/cuda/in_place.hpp"

#include <algorithm>
#include <cstdint>

#include "support/program_info.hpp"

namespace trine::cuda {
namespace {

bool is_zero(const trine_program& program, std::uint32_t value) {
  const trine_instruction& source = program.instructions[value];
  return source.opcode == TRINE_OP_constant && support::constant_bits(source) == 0;
}

}  // namespace

bool stores_at_own_point(const trine_program& program, const trine_instruction& instruction) {
  return instruction.opcode == TRINE_OP_scatter && TRINE_TARGET_UPDATE(instruction.c) == TRINE_UPDATE_STORE &&
         is_zero(program, instruction.a) &&
         program.operands[TRINE_TARGET_OPERAND(instruction.c)].walk != TRINE_WALK_REPEATED;
}

bool can_defer_stores(const trine_program& program) {
  if (program.accumulator_count == 0 || support::is_irregular(program)) return false;
  const auto body = support::body_of(program);
  std::vector<bool> is_written(program.operand_count);
  for (const trine_instruction& step : body) {
    if (step.opcode != TRINE_OP_scatter) continue;
    const std::uint32_t operand = TRINE_TARGET_OPERAND(step.c);
    if (!stores_at_own_point(program, step) || program.operands[operand].components != 1 ||
        is_written[operand])
      return false;
    is_written[operand] = true;
  }
  // Two written operands may overlap, so reading either might need a store that comes before it.
  const auto first_store = std::ranges::find(body, TRINE_OP_scatter, &trine_instruction::opcode);
  return first_store != body.end() &&
         std::none_of(first_store, body.end(), [&](const trine_instruction& step) {
           return step.opcode == TRINE_OP_gather && is_written[step.b];
         });
}

std::vector<trine_instruction> with_gathers_as_loads(const trine_program& program) {
  std::vector<trine_instruction> instructions(program.instructions,
                                              program.instructions + program.instruction_count);
  for (trine_instruction& step : instructions) {
    if (step.opcode == TRINE_OP_gather && is_zero(program, step.a))
      step = {TRINE_OP_load, step.type, 0, step.b, step.c};
  }
  return instructions;
}

}  // namespace trine::cuda
