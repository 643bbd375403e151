#include "ir/builder.hpp"

#include <bit>
#include <limits>

#include "support/program_info.hpp"

namespace trine::ir {

std::uint64_t bits_in(trine_type type, double value) {
  if (type == TRINE_TYPE_f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (type == TRINE_TYPE_f64) return std::bit_cast<std::uint64_t>(value);
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(value));
}

Expr Builder::append(trine_instruction instruction) {
  const Expr result{this, next_id(), static_cast<trine_type>(instruction.type)};
  program_.instructions.push_back(instruction);
  return result;
}

Expr Builder::bits(trine_type type, std::uint64_t pattern) {
  return emit(TRINE_OP_constant, type, static_cast<std::uint32_t>(pattern),
              static_cast<std::uint32_t>(pattern >> 32U));
}

Expr Builder::constant(trine_type type, double value) { return bits(type, bits_in(type, value)); }

State Builder::read_state(trine_opcode opcode) {
  State state;
  for (const trine_accumulator& accumulator : program_.accumulators) {
    const auto type = static_cast<trine_type>(program_.instructions[accumulator.input].type);
    state.push_back(emit(opcode, type, static_cast<std::uint32_t>(state.size())));
  }
  return state;
}

State Builder::reduce(const std::vector<Term>& terms, Combine combine, bool order_matters) {
  for (const Term& term : terms) program_.accumulators.push_back({term.identity, term.input.id, 0});
  program_.header.order_matters = order_matters ? 1 : 0;
  program_.header.combine_begin = next_id();
  const State left = read_state(TRINE_OP_accumulator);
  const State combined = combine(left, read_state(TRINE_OP_incoming));
  for (std::size_t i = 0; i < combined.size(); ++i) program_.accumulators[i].combined = combined[i].id;
  program_.header.finish_begin = next_id();
  return read_state(TRINE_OP_accumulator);
}

Expr Builder::carry(Expr uniform) {
  const trine_instruction earlier = program_.instructions[uniform.id];
  return emit(static_cast<trine_opcode>(earlier.opcode), uniform.type, earlier.a, earlier.b);
}

void Builder::store(std::uint32_t operand, Expr real, Expr imaginary) {
  const bool complex = program_.operands[operand].components == 2;
  program_.sinks.push_back({operand, {real.id, complex ? imaginary.id : 0}});
}

void Builder::finish() {
  if (program_.accumulators.empty()) program_.header.combine_begin = program_.header.finish_begin = next_id();
  program_.remove_unused();
}

Expr apply(trine_opcode opcode, Expr x) { return x.builder->emit(opcode, x.type, x.id); }

Expr apply(trine_opcode opcode, const Argument& a, const Argument& b) {
  const Expr left = a.beside(b);
  const Expr right = b.beside(a);
  const bool truth = support::opcode_info[opcode].yields == support::Yields::truth;
  return left.builder->emit(opcode, truth ? TRINE_TYPE_u8 : left.type, left.id, right.id);
}

Expr cast(Expr x, trine_type type) { return x.type == type ? x : x.builder->emit(TRINE_OP_cast, type, x.id); }

Expr select(Expr condition, const Argument& if_true, const Argument& if_false) {
  const Expr first = if_true.beside(if_false);
  const Expr second = if_false.beside(if_true);
  return condition.builder->emit(TRINE_OP_select, first.type, condition.id, first.id, second.id);
}

Expr is_nan(Expr x) { return not_equal(x, x); }
Expr is_infinite(Expr x) { return abs(x) == std::numeric_limits<double>::infinity(); }
Expr is_finite(Expr x) { return abs(x) < std::numeric_limits<double>::infinity(); }

}  // namespace trine::ir
