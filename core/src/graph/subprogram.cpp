#include <atomic>

#include "graph/node.hpp"
#include "support/program_info.hpp"

namespace trine::detail {

std::uint64_t Subprogram::next_number() {
  static std::atomic<std::uint64_t> made{0};
  return ++made;
}

ir::Value lower_subprogram(const Call& call) {
  const ir::Program& program = call.subprogram->program;
  std::vector<ir::Expr> scalars;
  for (const ir::Value& input : call.inputs.subspan(program.operands.size() - program.sinks.size())) {
    scalars.push_back(input.re);
    if (input.is_complex()) scalars.push_back(input.im);
  }
  std::vector<ir::Expr> values;
  values.reserve(program.instructions.size());
  for (trine_instruction instruction : program.instructions) {
    if (instruction.opcode == TRINE_OP_load) {
      values.push_back(instruction.c == 0 ? call[instruction.b].re : call[instruction.b].im);
    } else if (instruction.opcode == TRINE_OP_scalar) {
      values.push_back(scalars[instruction.a]);
    } else {
      if (instruction.opcode == TRINE_OP_check_index) instruction.c += call.site;
      support::for_each_input(instruction, [&](std::uint32_t& input) { input = values[input].id; });
      values.push_back(call.builder.append(instruction));
    }
  }
  return ir::by_component(call.result, [&](unsigned part) { return values[program.sinks[0].values[part]]; });
}

}  // namespace trine::detail
