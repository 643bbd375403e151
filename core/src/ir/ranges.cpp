#include "ir/ranges.hpp"

#include <bit>
#include <optional>

#include "support/program_info.hpp"

namespace trine::ir {

using detail::Wide;
using support::is_floating;

namespace {

Range truth(bool always, bool never) { return {always ? 1 : 0, never ? 0 : 1}; }

Range bitwise_range(unsigned opcode, const Range& a, const Range& b) {
  if (a.low == a.high && b.low == b.high) {
    const Wide value = opcode == TRINE_OP_bit_and
                           ? a.low & b.low
                           : (opcode == TRINE_OP_bit_or ? a.low | b.low : a.low ^ b.low);
    return {value, value};
  }
  if (opcode == TRINE_OP_bit_and && (a.low >= 0 || b.low >= 0))
    return {0, a.low < 0 ? b.high : (b.low < 0 ? a.high : std::min(a.high, b.high))};
  // The result has no more bits than the wider input.
  const Range both = a.joined(b);
  const Wide limit =
      Wide{1} << std::bit_width(static_cast<std::uint64_t>(std::max(both.high, -both.low - 1)));
  if (both.low < 0) return {-limit, limit - 1};
  return {opcode == TRINE_OP_bit_or ? std::max(a.low, b.low) : 0, limit - 1};
}

/// Before any wrapping. Nothing if it is not known.
std::optional<Range> arithmetic_range(unsigned opcode, const Range& a, const Range& b) {
  const bool apart = a.high < b.low || b.high < a.low;
  const bool same = a.low == b.high && a.high == b.low;
  switch (opcode) {
    case TRINE_OP_less: return truth(a.high < b.low, a.low >= b.high);
    case TRINE_OP_less_equal: return truth(a.high <= b.low, a.low > b.high);
    case TRINE_OP_equal: return truth(same, apart);
    case TRINE_OP_not_equal: return truth(apart, same);
    case TRINE_OP_add: return Range{a.low + b.low, a.high + b.high};
    case TRINE_OP_subtract: return Range{a.low - b.high, a.high - b.low};
    case TRINE_OP_negative: return Range{-a.high, -a.low};
    case TRINE_OP_abs: return Range{0, std::max(-a.low, a.high)};
    case TRINE_OP_minimum: return Range{std::min(a.low, b.low), std::min(a.high, b.high)};
    case TRINE_OP_maximum: return Range{std::max(a.low, b.low), std::max(a.high, b.high)};
    case TRINE_OP_multiply: {
      if (!a.joined(b).within(Range::of(TRINE_TYPE_i64))) return std::nullopt;
      const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
      return Range{low, high};
    }
    case TRINE_OP_floor_divide:
      if (a.low >= 0 && b.low > 0) return Range{a.low / b.high, a.high / b.low};
      return b.low >= 0 ? std::optional(a.joined({0, 0})) : std::nullopt;
    case TRINE_OP_shift_right:
      if (a.low >= 0 && b.within({0, 63}))
        return Range{a.low / (Wide{1} << b.high), a.high / (Wide{1} << b.low)};
      return b.low >= 0 ? std::optional(a.joined({0, 0})) : std::nullopt;
    case TRINE_OP_remainder: return Range{std::min<Wide>(b.low + 1, 0), std::max<Wide>(b.high - 1, 0)};
    case TRINE_OP_bit_and:
    case TRINE_OP_bit_or:
    case TRINE_OP_bit_xor: return bitwise_range(opcode, a, b);
    default: return std::nullopt;
  }
}

}  // namespace

Range Range::of(trine_type type) {
  const Wide count = Wide{1} << (8 * support::type_info[type].size);
  return support::is_signed(type) ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
}

Range Range::of_bits(trine_type type, std::uint64_t bits) {
  const Range whole = of(type);
  const Wide value = ((bits - whole.low) & (whole.high - whole.low)) + whole.low;
  return {value, value};
}

Range result_range(const trine_instruction& instruction, unsigned input_type, const Range& a, const Range& b,
                   const Range& c) {
  const auto type = static_cast<trine_type>(instruction.type);
  const support::OpcodeInfo& info = support::opcode_info[instruction.opcode];
  const Range whole = info.yields == support::Yields::truth ? Range{0, 1} : Range::of(type);
  if (is_floating(type) || (info.inputs > 0 && is_floating(input_type))) return whole;
  std::optional<Range> range;
  if (instruction.opcode == TRINE_OP_constant)
    range = Range::of_bits(type, support::constant_bits(instruction));
  if (instruction.opcode == TRINE_OP_cast) range = a;
  if (instruction.opcode == TRINE_OP_select) range = a.low > 0 ? b : (a.within({0, 0}) ? c : b.joined(c));
  if (info.arithmetic) range = arithmetic_range(instruction.opcode, a, b);
  return range && range->within(whole) ? *range : whole;
}

}  // namespace trine::ir
