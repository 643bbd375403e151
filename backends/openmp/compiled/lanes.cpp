#include "backends/openmp/compiled/lanes.hpp"

#include <algorithm>
#include <utility>

namespace trine::openmp {
namespace {

using support::Regions;

Spread sum_of(Spread a, Spread b) {
  return a == Spread::linear && b == Spread::linear ? Spread::varying : std::max(a, b);
}

Spread shared_or_not(Spread spread) { return spread == Spread::uniform ? spread : Spread::varying; }

}  // namespace

// Everything starts as uniform and as a truth, until an instruction shows otherwise.
LaneAnalysis::LaneAnalysis(const trine_program& program)
    : program_(program),
      regions_(program),
      spreads_(program.combine_begin, Spread::uniform),
      truths_(program.combine_begin, true) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (std::uint32_t value = 0; value < program.combine_begin; ++value) {
      const auto [opcode, type, a, b, c] = at(value);
      changed |= widen(value, derive_spread(value));
      changed |= doubt(value, derive_truth(value));
      if (opcode == TRINE_OP_loop_while) changed |= widen(regions_.around(value), spread(value));
      if (opcode != TRINE_OP_assign) continue;
      changed |= widen(a, needs_mask(value) ? Spread::varying : shared_or_not(spread(b)));
      changed |= doubt(a, is_truth(b));
    }
  }
}

bool LaneAnalysis::widen(std::uint32_t value, Spread spread) {
  return spread > spreads_[value] && std::exchange(spreads_[value], spread) != spread;
}

bool LaneAnalysis::doubt(std::uint32_t value, bool is_truth) {
  if (is_truth || !truths_[value]) return false;
  truths_[value] = false;
  return true;
}

Spread LaneAnalysis::address_spread(std::uint32_t operand, Spread further) const {
  switch (program_.operands[operand].walk) {
    case TRINE_WALK_REPEATED: return further;
    case TRINE_WALK_CONTIGUOUS: return sum_of(Spread::linear, further);
    default: return Spread::varying;
  }
}

Spread LaneAnalysis::derive_spread(std::uint32_t value) const {
  const auto [opcode, type, a, b, c] = at(value);
  const auto is_index = [](unsigned each) { return each == TRINE_TYPE_i32 || each == TRINE_TYPE_i64; };
  if (opcode == TRINE_OP_accumulator) return Spread::varying;
  if (opcode == TRINE_OP_position) return address_spread(b, Spread::uniform);
  if (opcode == TRINE_OP_load) return shared_or_not(address_spread(b, Spread::uniform));
  if (opcode == TRINE_OP_gather) return shared_or_not(address_spread(b, spread(a)));
  // The vector math library must see even a uniform value, since the scalar one may round differently.
  if (opcode == TRINE_OP_scatter || opcode == TRINE_OP_check_index || support::is_transcendental(opcode))
    return Spread::varying;
  if (is_index(type)) {
    if (opcode == TRINE_OP_add) return sum_of(spread(a), spread(b));
    if (opcode == TRINE_OP_subtract && is_uniform(b)) return spread(a);
    // An i32 may wrap between two lanes. That is harmless only where offsets are taken to 32 bits again.
    const bool hides_wrap = type == TRINE_TYPE_i64 && program_.wide_index != 0;
    if (opcode == TRINE_OP_cast && is_index(at(a).type) && !hides_wrap) return spread(a);
  }
  Spread widest = Spread::uniform;
  support::for_each_input(at(value), [&](std::uint32_t input) { widest = std::max(widest, spread(input)); });
  return shared_or_not(widest);
}

bool LaneAnalysis::derive_truth(std::uint32_t value) const {
  const auto [opcode, type, a, b, c] = at(value);
  if (type != TRINE_TYPE_u8) return false;
  switch (opcode) {
    case TRINE_OP_constant: return a <= 1;
    case TRINE_OP_variable: return true;
    case TRINE_OP_read: return is_truth(a);
    case TRINE_OP_select: return is_truth(b) && is_truth(c);
    case TRINE_OP_bit_and:
    case TRINE_OP_bit_or:
    case TRINE_OP_bit_xor: return is_truth(a) && is_truth(b);
    default: return support::opcode_info[opcode].yields == support::Yields::truth;
  }
}

std::uint32_t LaneAnalysis::mask_at(std::uint32_t value) const {
  std::uint32_t region = regions_.around(value);
  while (region != Regions::none && is_uniform(region)) region = regions_.around(region);
  return region;
}

bool LaneAnalysis::needs_mask(std::uint32_t assignment) const {
  const std::uint32_t variable = at(assignment).a;
  const std::uint32_t region = mask_at(assignment);
  if (region == mask_at(variable)) return false;
  // A lane that has left a loop never reads a variable, such as a counter, that only the loop uses.
  if (at(region).opcode != TRINE_OP_begin_loop || regions_.around(region) != regions_.around(variable))
    return true;
  for (std::uint32_t later = regions_.end_of(region); later < program_.combine_begin; ++later) {
    if (at(later).opcode == TRINE_OP_read && at(later).a == variable) return true;
  }
  return false;
}

}  // namespace trine::openmp
