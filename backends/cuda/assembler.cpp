#include "backends/cuda/assembler.hpp"

#include "backends/common/registers.hpp"
#include "backends/cuda/schedule.hpp"
#include "support/regions.hpp"

namespace trine::cuda {
namespace {

static_assert(sizeof(Step) == 16 && interpreter_words == TRINE_MAX_ARGUMENT_WORDS);
static_assert(sizeof(Interpretation) <= 4096, "the limit on kernel parameters");

Step to_step(const trine_program& program, trine_instruction instruction, unsigned input_type,
             unsigned slot) {
  Step step{};
  step.opcode = static_cast<unsigned char>(instruction.opcode);
  step.type = static_cast<unsigned char>(instruction.type);
  step.input_type = static_cast<unsigned char>(input_type);
  step.slot = static_cast<unsigned short>(slot);
  step.a = instruction.a;
  step.b = instruction.b;
  step.c = static_cast<unsigned short>(instruction.c);
  if (step.opcode == TRINE_OP_scatter)
    step.components = program.operands[TRINE_TARGET_OPERAND(step.c)].components;
  if (step.opcode == TRINE_OP_load || step.opcode == TRINE_OP_gather || step.opcode == store_opcode) {
    const trine_operand& operand = program.operands[instruction.b];
    const bool whole_lanes = step.opcode != TRINE_OP_gather && operand.components == 1;
    step.components = operand.components;
    step.access = static_cast<unsigned char>(whole_lanes ? access_of(program, operand, standard_width)
                                                         : Access::strided);
  }
  return step;
}

Combining combining_of(const trine_program& program) {
  if (program.accumulator_count > 2 || support::memberwise_opcode(program) != TRINE_OP_add)
    return Combining::by_steps;
  const auto members = support::accumulators_of(program);
  const unsigned type = program.instructions[members.front().input].type;
  if (type != program.instructions[members.back().input].type || type == TRINE_TYPE_f32)
    return Combining::by_steps;
  return type == TRINE_TYPE_f64 ? Combining::adding_doubles : Combining::adding_integers;
}

}  // namespace

Assembly assemble(const trine_program& program) {
  const plugin::Registers registers =
      plugin::allocate_registers(program, std::vector<bool>(program.instruction_count, true));
  const std::vector<std::uint32_t>& slots = registers.slots;
  const support::Regions regions(program);
  Assembly assembly;
  for (std::uint32_t value = 0; value < program.instruction_count; ++value) {
    trine_instruction instruction = program.instructions[value];
    const unsigned input_type = support::input_type(program, instruction);
    if (instruction.opcode == TRINE_OP_begin_if) instruction.b = regions.end_of(value);
    if (instruction.opcode == TRINE_OP_loop_while) instruction.b = regions.end_of(regions.around(value));
    if (instruction.opcode == TRINE_OP_end) {
      instruction.b = instruction.a;
      instruction.c = program.instructions[instruction.a].opcode;
    }
    support::for_each_input(instruction, [&](std::uint32_t& input) { input = slots[input]; });
    assembly.steps.push_back(to_step(program, instruction, input_type, slots[value]));
  }
  for (const trine_sink& sink : support::sinks_of(program)) {
    const trine_operand& operand = program.operands[sink.operand];
    for (std::uint32_t part = 0; part < operand.components; ++part) {
      const trine_instruction write{store_opcode, operand.type, slots[sink.values[part]], sink.operand, part};
      assembly.steps.push_back(to_step(program, write, operand.type, 0));
    }
  }

  Bytecode& code = assembly.code;
  code.schedule = schedule_of(program);
  code.slot_count = static_cast<int>(registers.slot_count);
  code.end = static_cast<int>(assembly.steps.size());
  // Without a reduction, the stores are part of the body.
  code.combine_begin = code.schedule == Schedule::map ? code.end : static_cast<int>(program.combine_begin);
  code.finish_begin = static_cast<int>(program.finish_begin);
  code.kept_rank = program.kept_rank;
  code.reduced_rank = program.reduced_rank;
  code.scalars_begin =
      static_cast<int>(support::argument_words(support::rank_of(program), program.operand_count, 0));
  code.along_reduced = program.reduces_innermost != 0;
  code.ragged = is_ragged(program, standard_width);
  code.combining = combining_of(program);
  for (const trine_accumulator& accumulator : support::accumulators_of(program)) {
    code.accumulators[code.accumulator_count++] = {
        accumulator.identity, static_cast<unsigned short>(slots[accumulator.input]),
        static_cast<unsigned short>(slots[accumulator.combined]),
        support::type_info[program.instructions[accumulator.input].type].size == 8};
  }
  return assembly;
}

}  // namespace trine::cuda
