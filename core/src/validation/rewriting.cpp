#include "validation/rewriting.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "support/program_info.hpp"
#include "validation/rewriter.hpp"

namespace trine::validation {
namespace {

using std::uint32_t;

constexpr trine_operand table{TRINE_TYPE_f64, 1, TRINE_WALK_STRIDED, 0, 0, 0};

/// `treat` is given each traced instruction, its copy, and its first slot.
template <class Treat>
ir::Program with_table(const ir::Program& program, const std::vector<uint32_t>& traced, const Treat& treat) {
  Rewriter rewriter(program);
  rewriter.program.operands.push_back(table);
  return rewriter.run([&](uint32_t value, const trine_instruction& instruction) {
    const uint32_t copy = rewriter.emit(instruction);
    const auto found = std::ranges::find(traced, value);
    return found == traced.end() ? copy
                                 : treat(rewriter, instruction, copy,
                                         static_cast<uint32_t>(found - traced.begin()) * slot_count);
  });
}

/// The body, at every point of the domain.
ir::Program without_sinks(ir::Program program) {
  trine_program& header = program.header;
  program.instructions.resize(header.finish_begin = header.combine_begin);
  program.sinks.clear();
  if (program.accumulators.empty()) return program;
  program.accumulators.clear();
  header.kept_rank += std::exchange(header.reduced_rank, 0);
  header.reduces_innermost = header.order_matters = 0;
  header.row_multiple = 1;
  for (trine_operand& operand : program.operands) {
    operand.walk = operand.fixed != 0 ? TRINE_WALK_REPEATED : TRINE_WALK_STRIDED;
    operand.aligned = 0;
  }
  return program;
}

}  // namespace

ir::Program recording(const ir::Program& program, const std::vector<uint32_t>& traced) {
  ir::Program result = with_table(
      without_sinks(program), traced,
      [](Rewriter& rewriter, const trine_instruction& /*instruction*/, uint32_t copy, uint32_t slots) {
        rewriter.store(slots + tested_result, copy);
        return copy;
      });
  result.remove_unused();
  return result;
}

ir::Program substituting(const ir::Program& program, const std::vector<uint32_t>& traced) {
  return with_table(
      program, traced,
      [](Rewriter& rewriter, const trine_instruction& instruction, uint32_t copy, uint32_t slots) {
        rewriter.store(slots + first_input, instruction.a);
        if (support::opcode_info[instruction.opcode].inputs > 1)
          rewriter.store(slots + second_input, instruction.b);
        rewriter.store(slots + reference_result, copy);
        return rewriter.cast(
            rewriter.emit(TRINE_OP_gather, rewriter.offset(slots + tested_result), rewriter.last_operand()),
            instruction.type);
      });
}

ir::Program alone(const trine_instruction& instruction) {
  const ir::Program nothing;
  Rewriter rewriter(nothing);
  const auto input = [&](Slot slot) {
    return rewriter.cast(rewriter.emit(TRINE_OP_gather, rewriter.offset(slot), 0), instruction.type);
  };
  const uint32_t a = input(first_input);
  const uint32_t b = support::opcode_info[instruction.opcode].inputs > 1 ? input(second_input) : 0;
  const uint32_t result =
      rewriter.cast(rewriter.emit({instruction.opcode, instruction.type, a, b, 0}), TRINE_TYPE_f64);
  ir::Program& program = rewriter.program;
  program.operands = {table, table};
  program.sinks = {{1, {result, 0}}};
  program.header.kept_rank = program.header.row_multiple = program.header.wide_index = 1;
  program.header.combine_begin = program.header.finish_begin = program.instructions.size();
  return std::move(program);
}

ir::Program pushed(const ir::Program& program) {
  Rewriter r(program);
  const auto add = [&](uint32_t a, uint32_t b) { return r.emit(TRINE_OP_add, a, b); };
  const auto times = [&](uint32_t a, uint32_t b) { return r.emit(TRINE_OP_multiply, a, b); };
  const auto push = [&](uint32_t value, uint32_t size) {
    return add(value, times(size, r.emit(TRINE_OP_scalar, program.header.scalar_count)));
  };
  const auto size_of = [&](uint32_t begin, uint32_t end) {
    uint32_t size = r.emit(TRINE_OP_constant, 0);
    for (uint32_t member = begin; member < end; ++member) {
      if (program.instructions[program.accumulators[member].input].type == TRINE_TYPE_f64)
        size = add(size, r.emit(TRINE_OP_abs, r.emit(TRINE_OP_accumulator, member)));
    }
    return size;
  };
  ++r.program.header.scalar_count;

  // There are three kinds: sums; products, whose last member is an exponent; and (count, squared deviations,
  // then means and perhaps their origin).
  const auto members = static_cast<uint32_t>(program.accumulators.size());
  const bool is_sum = support::memberwise_opcode(program.view()) == TRINE_OP_add;
  const bool is_product = is_float_product(program);
  const auto push_totals = [&](uint32_t value, const trine_instruction& instruction) {
    const uint32_t copy = r.emit(instruction);
    if (is_sum || value < program.header.finish_begin || instruction.opcode != TRINE_OP_accumulator)
      return copy;
    if (is_product) return instruction.a + 1 < members ? push(copy, size_of(0, members - 1)) : copy;
    if (instruction.a != 1) return copy;
    const uint32_t spread = r.emit(TRINE_OP_sqrt, times(size_of(0, 1), copy));
    return push(copy, add(copy, times(size_of(2, members), spread)));
  };
  return r.run(push_totals, [&] {
    for (trine_accumulator& accumulator : r.program.accumulators) {
      if (is_sum && r.program.instructions[accumulator.input].type == TRINE_TYPE_f64)
        accumulator.input = push(accumulator.input, r.emit(TRINE_OP_abs, accumulator.input));
    }
  });
}

bool is_float_product(const ir::Program& program) {
  return program.header.order_matters != 0 &&
         program.accumulators[0].identity == std::bit_cast<std::uint64_t>(1.0);
}

ir::Program adding_sizes(const ir::Program& program, bool counts) {
  Rewriter rewriter(program);
  return rewriter.run([&](uint32_t /*value*/, trine_instruction instruction) {
    if (adds_floats(instruction)) {
      instruction.b = counts ? rewriter.cast(rewriter.offset(1), instruction.type)
                             : rewriter.emit(TRINE_OP_abs, instruction.b, 0, 0, instruction.type);
    }
    return rewriter.emit(instruction);
  });
}

bool adds_floats(const trine_instruction& instruction) {
  return instruction.opcode == TRINE_OP_scatter && TRINE_TARGET_UPDATE(instruction.c) == TRINE_UPDATE_ADD &&
         support::is_floating(instruction.type);
}

}  // namespace trine::validation
