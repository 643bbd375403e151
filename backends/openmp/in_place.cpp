// A value that stays in an array changes if the array is written, so each must be dead by then.
//
// A scatter changes only operands that scatters target. A sink may be any input under another number, but
// then the two have the same address, which a launch can check.
#include "backends/openmp/in_place.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

/// For each value of the body, the last instruction that may read its lanes. An output outlives them all.
std::vector<std::uint32_t> last_uses(const TileProgram& tiles) {
  const trine_program& program = tiles.program;
  std::vector<std::uint32_t> last(program.combine_begin);
  for (const Output& output : tiles.outputs) last[output.value] = program.combine_begin;
  for (std::uint32_t value = program.combine_begin; value-- > 0;) {
    const trine_instruction& instruction = program.instructions[value];
    last[value] = std::max(last[value], tiles.has_loop ? program.combine_begin : value);
    support::for_each_input(instruction,
                            [&](std::uint32_t input) { last[input] = std::max(last[input], value); });
    // Indices that are in range are passed on where they lie.
    if (instruction.opcode == TRINE_OP_check_index)
      last[instruction.a] = std::max(last[instruction.a], last[value]);
  }
  return last;
}

bool may_read_in_place(const trine_program& program, const Step& load, std::uint32_t last_use) {
  if (last_use == program.combine_begin && program.accumulator_count == 0 && program.sink_count > 1)
    return false;
  bool is_target = false;
  bool scatters_meanwhile = false;
  for (std::uint32_t value = 0; value < program.combine_begin; ++value) {
    const trine_instruction& other = program.instructions[value];
    if (other.opcode != TRINE_OP_scatter) continue;
    is_target = is_target || TRINE_TARGET_OPERAND(other.c) == load.instruction.b;
    scatters_meanwhile = scatters_meanwhile || (value > load.value && value <= last_use);
  }
  return !is_target || !scatters_meanwhile;
}

void let_step_write(TileProgram& tiles, std::uint32_t number, const std::vector<std::uint32_t>& last_use) {
  const trine_program& program = tiles.program;
  const trine_sink& sink = program.sinks[number];
  const auto writer = std::ranges::find(tiles.body, sink.values[0], &Step::value);
  if (program.operands[sink.operand].components != 1 || writer == tiles.body.end() || writer->sink) return;
  const bool loads = writer->instruction.opcode == TRINE_OP_load;
  if (writer->compute == nullptr && (!loads || program.operands[writer->instruction.b].components != 1))
    return;
  writer->sink = number;
  std::vector<std::uint32_t>& conflicts = tiles.conflicts[number];
  for (const Step& step : tiles.body) {
    const unsigned opcode = step.instruction.opcode;
    if (opcode != TRINE_OP_load && opcode != TRINE_OP_gather) continue;
    const std::uint32_t last_read = step.reads_in_place ? last_use[step.value] : step.value;
    if (last_read > writer->value && step.value != writer->value) conflicts.push_back(step.instruction.b);
  }
  for (const trine_sink& other : support::sinks_of(program)) {
    if (&other != &sink) conflicts.push_back(other.operand);
  }
}

}  // namespace

void plan_in_place_access(TileProgram& tiles) {
  const trine_program& program = tiles.program;
  const std::vector<std::uint32_t> last_use = last_uses(tiles);
  for (Step& step : tiles.body) {
    if (step.instruction.opcode == TRINE_OP_load)
      step.reads_in_place = may_read_in_place(program, step, last_use[step.value]);
  }
  tiles.conflicts.resize(program.sink_count);
  if (program.accumulator_count > 0 || tiles.is_divergent) return;
  for (std::uint32_t sink = 0; sink < program.sink_count; ++sink) let_step_write(tiles, sink, last_use);

  // Strided operands are copied in any case, and a block of whole rows may be transposed in registers.
  const auto is_strided = [](const trine_operand& operand) { return operand.walk == TRINE_WALK_STRIDED; };
  if (program.kept_rank > 1 && std::ranges::none_of(support::operands_of(program), is_strided))
    tiles.least_row_in_place = tiles.lanes / 6;
}

}  // namespace trine::openmp
