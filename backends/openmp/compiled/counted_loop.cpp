#include "backends/openmp/compiled/counted_loop.hpp"

#include "support/program_info.hpp"

namespace trine::openmp {

std::optional<CountedLoop> counted_loop(const trine_program& program, const support::Regions& regions,
                                        std::uint32_t loop) {
  const auto at = [&](std::uint32_t value) { return program.instructions[value]; };
  const std::uint32_t last = regions.end_of(loop);
  if (last < loop + 4 || at(loop + 1).opcode != TRINE_OP_read || at(loop + 2).opcode != TRINE_OP_less ||
      at(loop + 2).a != loop + 1 || at(loop + 2).b > loop || at(loop + 3).opcode != TRINE_OP_loop_while ||
      at(loop + 3).a != loop + 2)
    return std::nullopt;
  const unsigned type = at(loop + 1).type;
  if (type != TRINE_TYPE_i32 && type != TRINE_TYPE_i64) return std::nullopt;

  CountedLoop counted{at(loop + 1).a, at(loop + 2).b, {}};
  std::uint32_t step = last;
  // Only a read from before the step is known to be below the end.
  const auto is_count = [&](std::uint32_t value) {
    return value > loop && value < step && at(value).opcode == TRINE_OP_read &&
           at(value).a == counted.counter;
  };
  const auto is_unsigned = [&](std::uint32_t value) {
    return at(value).opcode == TRINE_OP_cast && at(at(value).a).type == type &&
           at(value).type == (type == TRINE_TYPE_i32 ? TRINE_TYPE_u32 : TRINE_TYPE_u64);
  };
  for (std::uint32_t value = loop + 1; value < last; ++value) {
    const auto [opcode, own_type, a, b, c] = at(value);
    if (opcode == TRINE_OP_begin_loop) return std::nullopt;
    if (opcode == TRINE_OP_assign && a == counted.counter) {
      const trine_instruction sum = at(b);
      if (step != last || regions.around(value) != loop || sum.opcode != TRINE_OP_add || !is_count(sum.a) ||
          at(sum.b).opcode != TRINE_OP_constant || support::constant_bits(at(sum.b)) != 1)
        return std::nullopt;
      step = value;
    }
    if (opcode != TRINE_OP_require) continue;
    const trine_instruction test = at(a);
    if (test.opcode == TRINE_OP_less && is_unsigned(test.a) && is_unsigned(test.b) &&
        is_count(at(test.a).a) && at(test.b).a < loop)
      counted.checks.push_back({value, at(test.b).a});
  }
  return step != last ? std::optional(counted) : std::nullopt;
}

}  // namespace trine::openmp
