#include "ir/print.hpp"

#include <array>

#include <fmt/core.h>

#include "support/groups.hpp"

namespace trine::ir {
namespace {

std::string operand_line(std::size_t index, const trine_operand& operand) {
  constexpr std::array walks{"strided", "contiguous", "repeated"};
  const std::string_view type = operand.components == 0 ? "position" : support::type_info[operand.type].name;
  return fmt::format("operand {}: {}{} {}{}{}\n", index, operand.components == 2 ? "complex " : "", type,
                     operand.fixed != 0 ? "fixed" : walks[operand.walk],
                     operand.aligned != 0 ? " aligned" : "", operand.tally != 0 ? " tally" : "");
}

std::string fields(const trine_instruction& instruction) {
  std::string text;
  support::for_each_input(instruction, [&](std::uint32_t value) { text += fmt::format(" %{}", value); });
  switch (instruction.opcode) {
    case TRINE_OP_constant: return fmt::format(" {:#x}", support::constant_bits(instruction));
    case TRINE_OP_scalar:
    case TRINE_OP_accumulator:
    case TRINE_OP_incoming: return fmt::format(" {}", instruction.a);
    case TRINE_OP_position: return fmt::format(" operand {}", instruction.b);
    case TRINE_OP_load:
    case TRINE_OP_gather: return fmt::format("{} operand {}.{}", text, instruction.b, instruction.c);
    case TRINE_OP_scatter: {
      constexpr std::array updates{"store", "exchange", "add", "minimum", "maximum"};
      return fmt::format("{} operand {}.{} {}", text, TRINE_TARGET_OPERAND(instruction.c),
                         TRINE_TARGET_COMPONENT(instruction.c),
                         updates.at(TRINE_TARGET_UPDATE(instruction.c)));
    }
    case TRINE_OP_begin_loop:
      if (!support::begins_lanes(instruction)) return text;
      return instruction.c != 0 ? fmt::format(" zeroing {} of operand {}", instruction.b, instruction.c - 1)
                                : fmt::format(" over {} lanes", instruction.b);
    case TRINE_OP_require:
    case TRINE_OP_check_index: return fmt::format("{} site {}", text, instruction.c);
    default: return text;
  }
}

}  // namespace

std::string to_string(const trine_program& program) {
  std::string text =
      fmt::format("axes: {} kept, {} reduced{}; {}-bit index\n", program.kept_rank, program.reduced_rank,
                  program.reduces_innermost != 0 ? " (innermost)" : "", program.wide_index != 0 ? 64 : 32);
  for (std::size_t index = 0; index < program.operand_count; ++index) {
    text += operand_line(index, program.operands[index]);
  }
  std::size_t depth = 1;
  for (std::uint32_t value = 0; value < program.instruction_count; ++value) {
    if (value == program.combine_begin) text += "combine:\n";
    if (value == program.finish_begin) text += "finish:\n";
    const trine_instruction& instruction = program.instructions[value];
    if (instruction.opcode == TRINE_OP_end) --depth;
    text.append(2 * depth, ' ');
    if (support::begins_region(instruction.opcode)) ++depth;
    text += fmt::format("%{} = {} {}{}\n", value, support::type_info[instruction.type].name,
                        support::opcode_info[instruction.opcode].name, fields(instruction));
  }
  for (const trine_accumulator& accumulator : support::accumulators_of(program)) {
    text += fmt::format("accumulate %{} by %{} from {:#x}\n", accumulator.input, accumulator.combined,
                        accumulator.identity);
  }
  for (const trine_sink& sink : support::sinks_of(program)) {
    const bool complex = program.operands[sink.operand].components == 2;
    text += fmt::format("store %{}{} to operand {}\n", sink.values[0],
                        complex ? fmt::format(" %{}", sink.values[1]) : "", sink.operand);
  }
  return text;
}

}  // namespace trine::ir
