#include "ir/simplifier.hpp"

#include <array>
#include <bit>

#include "support/program_info.hpp"

namespace trine::ir {

using support::is_floating;

Range Simplifier::derive_range(const trine_instruction& instruction) const {
  std::array<Range, 3> inputs{};
  std::size_t count = 0;
  support::for_each_input(instruction, [&](std::uint32_t input) { inputs.at(count++) = ranges_[input]; });
  return result_range(instruction, count > 0 ? at(instruction.a).type : instruction.type, inputs[0],
                      inputs[1], inputs[2]);
}

Expr Simplifier::plain(trine_instruction instruction) {
  ranges_.push_back(derive_range(instruction));
  return Builder::append(instruction);
}

Expr Simplifier::assume(Expr x, Range range) {
  ranges_[x.id] = range;
  return x;
}

// NOLINTBEGIN(misc-no-recursion): what replaces an instruction is simplified in turn, and is always simpler.
Expr Simplifier::append(trine_instruction instruction) {
  for (const auto rule : {&Simplifier::narrowed, &Simplifier::simpler_cast, &Simplifier::simpler_division,
                          &Simplifier::contracted}) {
    if (const std::optional<Expr> replacement = (this->*rule)(instruction)) return *replacement;
  }
  return plain(instruction);
}

std::optional<Expr> Simplifier::simpler_cast(const trine_instruction& instruction) {
  if (instruction.opcode != TRINE_OP_cast || is_floating(at(instruction.a).type)) return std::nullopt;
  const auto type = static_cast<trine_type>(instruction.type);
  const trine_instruction source = at(instruction.a);
  const Range range = ranges_[instruction.a];
  if (source.opcode == TRINE_OP_constant && !is_floating(type)) {
    const auto all_ones = static_cast<std::uint64_t>(Range::of(type).high - Range::of(type).low);
    return bits(type, static_cast<std::uint64_t>(range.low) & all_ones);
  }
  // A cast that changed no value can be skipped.
  if (source.opcode == TRINE_OP_cast && !is_floating(at(source.a).type) &&
      ranges_[source.a].within(Range::of(static_cast<trine_type>(source.type)))) {
    return cast(expr(source.a), type);
  }
  return std::nullopt;
}

std::optional<Expr> Simplifier::narrowed(const trine_instruction& instruction) {
  const auto [opcode, type, a, b, c] = instruction;
  const support::OpcodeInfo& info = support::opcode_info[opcode];
  const bool selects = opcode == TRINE_OP_select;
  if (!(info.arithmetic || selects) || (selects ? type : at(a).type) != TRINE_TYPE_i64) return std::nullopt;
  bool fits = derive_range(instruction).within(Range::of(TRINE_TYPE_i32));
  support::for_each_input(instruction, [&](std::uint32_t input) { fits = fits && is_narrow(input); });
  if (!fits) return std::nullopt;
  trine_instruction narrow = instruction;
  if (type == TRINE_TYPE_i64) narrow.type = TRINE_TYPE_i32;
  support::for_each_input(narrow, [&](std::uint32_t& input) {
    if (at(input).type == TRINE_TYPE_i64) input = cast(expr(input), TRINE_TYPE_i32).id;
  });
  const Range range = derive_range(instruction);
  return cast(assume(append(narrow), range), static_cast<trine_type>(type));
}

std::optional<Expr> Simplifier::simpler_division(const trine_instruction& instruction) {
  const auto [opcode, type, a, b, c] = instruction;
  if ((opcode != TRINE_OP_floor_divide && opcode != TRINE_OP_remainder) || is_floating(type))
    return std::nullopt;
  const auto divisor = static_cast<std::uint64_t>(ranges_[b].low);
  if (ranges_[b].low != ranges_[b].high || ranges_[b].low <= 0 || !std::has_single_bit(divisor))
    return std::nullopt;
  const Expr x = expr(a);
  return opcode == TRINE_OP_remainder ? bit_and(x, bits(x.type, divisor - 1))
                                      : shift_right(x, std::countr_zero(divisor));
}

std::optional<Expr> Simplifier::contracted(const trine_instruction& instruction) {
  const auto [opcode, type, a, b, c] = instruction;
  if (!contracts_ || !is_floating(type) || (opcode != TRINE_OP_add && opcode != TRINE_OP_subtract))
    return std::nullopt;
  const bool first = at(a).opcode == TRINE_OP_multiply;
  if (!first && at(b).opcode != TRINE_OP_multiply) return std::nullopt;
  const trine_instruction product = at(first ? a : b);
  Expr factor = expr(product.a);
  Expr addend = expr(first ? b : a);
  if (opcode == TRINE_OP_subtract) (first ? addend : factor) = -(first ? addend : factor);
  return emit(TRINE_OP_fma, addend.type, factor.id, product.b, addend.id);
}
// NOLINTEND(misc-no-recursion)

std::optional<Expr> Simplifier::narrow_index(Expr x) {
  if (is_narrow(x.id)) return cast(x, TRINE_TYPE_i32);
  // A cast from a float saturates.
  const bool from_float =
      at(x.id).opcode == TRINE_OP_cast && is_floating(at(at(x.id).a).type) && x.type == TRINE_TYPE_i64;
  return from_float ? std::optional(cast(expr(at(x.id).a), TRINE_TYPE_i32)) : std::nullopt;
}

std::pair<std::optional<Expr>, std::int64_t> Simplifier::split_constant(Expr x) {
  const auto is_constant = [&](std::uint32_t value) { return at(value).opcode == TRINE_OP_constant; };
  const auto value_of = [&](std::uint32_t value) { return static_cast<std::int64_t>(ranges_[value].low); };
  if (is_constant(x.id)) return {std::nullopt, value_of(x.id)};
  const auto [opcode, type, a, b, c] = at(x.id);
  const bool shifts = (opcode == TRINE_OP_add || opcode == TRINE_OP_subtract) && is_constant(b);
  constexpr Range near{-4096, 4096};
  if (!shifts || !ranges_[b].within(near)) return {x, 0};
  return {expr(a), opcode == TRINE_OP_add ? value_of(b) : -value_of(b)};
}

Expr Simplifier::widened_offset(Expr x, std::int64_t constant) {
  const Expr wide = cast(x, TRINE_TYPE_i64);
  if (constant == 0) return wide;
  return plain({TRINE_OP_add, TRINE_TYPE_i64, wide.id,
                bits(TRINE_TYPE_i64, static_cast<std::uint64_t>(constant)).id, 0});
}

}  // namespace trine::ir
