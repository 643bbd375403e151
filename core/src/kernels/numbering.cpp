#include "kernels/numbering.hpp"

#include <algorithm>
#include <utility>

#include "support/groups.hpp"

namespace trine::detail {

Numbering::Facts Numbering::facts_of(ir::Expr x) {
  while (facts_.size() <= x.id) {
    const trine_instruction& instruction = program_.instructions[facts_.size()];
    const std::optional<std::size_t> own = coordinate(static_cast<std::uint32_t>(facts_.size()));
    facts_.push_back({next_number(instruction),
                      own ? Variation{false, own} : next_variation(instruction, &Facts::among_points),
                      next_among_lanes(instruction), own ? 1U << *own : next_linear_axes(instruction)});
  }
  return facts_[x.id];
}

std::uint32_t Numbering::next_number(trine_instruction instruction) {
  const auto own = static_cast<std::uint32_t>(facts_.size());
  std::pair<std::uint32_t, std::uint32_t> moment{0, 0};
  switch (instruction.opcode) {
    case TRINE_OP_variable: return own;
    case TRINE_OP_scatter: return scattered_[TRINE_TARGET_OPERAND(instruction.c)] = own;
    case TRINE_OP_assign: return assigned_[instruction.a] = own;
    case TRINE_OP_begin_loop: return loops_.emplace_back(own);
    case TRINE_OP_end:
      if (loops_.size() > 1 && loops_.back() == instruction.a) loops_.pop_back();
      return own;
    case TRINE_OP_gather: moment = {scattered_[instruction.b], loops_.back()}; break;
    case TRINE_OP_read: moment = {assigned_[instruction.a], loops_.back()}; break;
    default: break;
  }
  support::for_each_input(instruction, [&](std::uint32_t& input) { input = facts_[input].number; });
  const auto [opcode, type, a, b, c] = instruction;
  return numbers_.try_emplace({opcode, type, a, b, c, moment.first, moment.second}, own).first->second;
}

Numbering::Variation Numbering::next_variation(const trine_instruction& instruction,
                                               Variation Facts::*among) const {
  const unsigned opcode = instruction.opcode;
  bool uniform = support::opcode_info[opcode].arithmetic || opcode == TRINE_OP_constant ||
                 opcode == TRINE_OP_scalar || opcode == TRINE_OP_cast || opcode == TRINE_OP_select;
  support::for_each_input(instruction,
                          [&](std::uint32_t input) { uniform &= (facts_[input].*among).uniform; });
  return {uniform, next_axis(instruction, among)};
}

Numbering::Variation Numbering::next_among_lanes(const trine_instruction& instruction) const {
  if (const auto lane = lanes_.find(static_cast<std::uint32_t>(facts_.size())); lane != lanes_.end())
    return {false, lane->second};
  const bool in_lanes = std::any_of(loops_.begin() + 1, loops_.end(), [&](std::uint32_t loop) {
    return support::begins_lanes(program_.instructions[loop]);
  });
  if (!in_lanes) return {true};
  // Lanes cannot assign a variable from outside their loop.
  if (instruction.opcode == TRINE_OP_read) return {facts_[instruction.a].among_lanes.uniform};
  return next_variation(instruction, &Facts::among_lanes);
}

std::optional<std::size_t> Numbering::next_axis(const trine_instruction& instruction,
                                                Variation Facts::*among) const {
  const auto [opcode, type, a, b, c] = instruction;
  if (support::is_floating(type)) return std::nullopt;
  const ir::Range whole = ir::Range::of(static_cast<trine_type>(type));
  switch (opcode) {
    case TRINE_OP_negative: return (facts_[a].*among).axis;
    case TRINE_OP_cast: return range_of(a).within(whole) ? (facts_[a].*among).axis : std::nullopt;
    case TRINE_OP_add:
    case TRINE_OP_subtract:
    case TRINE_OP_multiply: {
      const auto [varying, other] = (facts_[a].*among).axis ? std::pair(a, b) : std::pair(b, a);
      const bool may_be_zero = range_of(other).low <= 0 && range_of(other).high >= 0;
      const bool may_wrap = whole.within(range_of(static_cast<std::uint32_t>(facts_.size())));
      const bool merges = opcode == TRINE_OP_multiply && (may_be_zero || may_wrap);
      return (facts_[other].*among).uniform && !merges ? (facts_[varying].*among).axis : std::nullopt;
    }
    default: return std::nullopt;
  }
}

unsigned Numbering::next_linear_axes(const trine_instruction& instruction) const {
  const auto [opcode, type, a, b, c] = instruction;
  if (support::is_floating(type)) return 0;
  if (const std::optional<Counter> range = counter(static_cast<std::uint32_t>(facts_.size())))
    return facts_[range->first].linear_axes;
  switch (opcode) {
    case TRINE_OP_negative:
    case TRINE_OP_cast: return facts_[a].linear_axes;
    case TRINE_OP_multiply:
      if (!facts_[a].among_points.uniform && !facts_[b].among_points.uniform) return 0;
      [[fallthrough]];
    case TRINE_OP_add:
    case TRINE_OP_subtract: return facts_[a].linear_axes | facts_[b].linear_axes;
    default: return 0;
  }
}

std::optional<std::size_t> Numbering::coordinate(std::uint32_t value) const {
  const auto found = coordinates_.find(value);
  return found == coordinates_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Numbering::Counter> Numbering::counter(std::uint32_t value) const {
  const auto found = counters_.find(value);
  return found == counters_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace trine::detail
