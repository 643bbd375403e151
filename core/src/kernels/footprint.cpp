#include "kernels/footprint.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "support/program_info.hpp"

namespace trine::detail {
namespace {

using ir::Range;

/// Within this, a product fits a Wide, and a difference an int64.
constexpr Range tame{-(Wide{1} << 61), Wide{1} << 61};
/// The launch's coordinates come first, and then the counters of loops.
constexpr std::size_t most_variables = 12;

Wide magnitude(Wide x) { return x < 0 ? -x : x; }

/// A sum of multiples of variables, and of a rest of which only the range is known.
struct Affine {
  Range rest{0, 0};
  std::array<Wide, most_variables> factors{};

  std::optional<Wide> constant() const {
    const bool fixed = std::ranges::all_of(factors, [](Wide factor) { return factor == 0; });
    return fixed && rest.low == rest.high ? std::optional(rest.low) : std::nullopt;
  }
};

Affine exactly(Wide value) { return {{value, value}}; }

Affine sum(Affine a, const Affine& b) {
  a.rest = {a.rest.low + b.rest.low, a.rest.high + b.rest.high};
  for (std::size_t i = 0; i < most_variables; ++i) a.factors.at(i) += b.factors.at(i);
  return a;
}

Affine scaled(Affine a, Wide by) {
  const auto [low, high] = std::minmax({a.rest.low * by, a.rest.high * by});
  a.rest = {low, high};
  for (Wide& factor : a.factors) factor *= by;
  return a;
}

std::optional<Affine> folded(unsigned opcode, Wide a, Wide b) {
  if (a < 0 || b < 0) return std::nullopt;
  if (opcode == TRINE_OP_floor_divide && b > 0) return exactly(a / b);
  if (opcode == TRINE_OP_remainder && b > 0) return exactly(a % b);
  if (opcode == TRINE_OP_shift_right && b < 32) return exactly(a / (Wide{1} << b));
  return std::nullopt;
}

bool is_followed(unsigned opcode) {
  constexpr std::array followed{TRINE_OP_constant,  TRINE_OP_scalar,      TRINE_OP_cast,
                                TRINE_OP_negative,  TRINE_OP_add,         TRINE_OP_subtract,
                                TRINE_OP_multiply,  TRINE_OP_minimum,     TRINE_OP_maximum,
                                TRINE_OP_remainder, TRINE_OP_shift_right, TRINE_OP_floor_divide};
  return std::ranges::find(followed, opcode) != followed.end();
}

template <class Visit>
void for_each_source(trine_instruction& instruction, const Visit& visit) {
  if (instruction.opcode != TRINE_OP_read) return support::for_each_input(instruction, visit);
  visit(instruction.a);
  visit(instruction.b);
  visit(instruction.c);
}

/// The steps' values in one call. Each variable runs from 0 to its limit.
class Evaluation {
 public:
  Evaluation(std::span<const Footprint::Step> steps, const Shape& shape,
             std::span<const std::uint64_t> scalars)
      : scalars_(scalars), variables_(shape.size()) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      limits_.at(axis) = std::max<std::int64_t>(shape[axis] - 1, 0);
    values_.reserve(steps.size());
    for (const Footprint::Step& step : steps) {
      const std::optional<Affine> value = evaluate(step);
      const Range representable = Range::of(static_cast<trine_type>(step.instruction.type));
      values_.push_back(value && range_of(*value).within(representable) ? *value : Affine{step.range});
    }
  }

  const Affine& operator[](std::uint32_t step) const { return values_[step]; }
  Wide limit(std::size_t variable) const { return limits_.at(variable); }

  Range range_of(const Affine& value) const {
    Range range = value.rest;
    for (std::size_t i = 0; i < variables_; ++i)
      (value.factors.at(i) < 0 ? range.low : range.high) += value.factors.at(i) * limits_.at(i);
    return range;
  }

 private:
  Affine variable(std::size_t which) const {
    Affine value;
    value.factors.at(which) = limits_.at(which) > 0 ? 1 : 0;
    return value;
  }

  std::optional<Affine> counter(const Affine& first, const Affine& end, const Affine& stride) {
    const Wide step = stride.constant().value_or(0);
    if (step == 0 || variables_ == most_variables) return std::nullopt;
    const Range distance = range_of(sum(end, scaled(first, -1)));
    limits_.at(variables_) =
        std::max<Wide>((step > 0 ? distance.high : -distance.low) - 1, 0) / magnitude(step);
    return sum(first, scaled(variable(variables_++), step));
  }

  std::optional<Affine> combined(unsigned opcode, const Affine& a, const Affine& b) const {
    const std::optional<Wide> left = a.constant();
    const std::optional<Wide> right = b.constant();
    const Range x = range_of(a);
    const Range y = range_of(b);
    switch (opcode) {
      case TRINE_OP_add: return sum(a, b);
      case TRINE_OP_subtract: return sum(a, scaled(b, -1));
      case TRINE_OP_minimum: return Affine{{std::min(x.low, y.low), std::min(x.high, y.high)}};
      case TRINE_OP_maximum: return Affine{{std::max(x.low, y.low), std::max(x.high, y.high)}};
      case TRINE_OP_multiply:
        if (left) return scaled(b, *left);
        return right ? std::optional(scaled(a, *right)) : std::nullopt;
      default: return left && right ? folded(opcode, *left, *right) : std::nullopt;
    }
  }

  std::optional<Affine> evaluate(const Footprint::Step& step) {
    trine_instruction instruction = step.instruction;
    const auto [opcode, type, a, b, c] = step.instruction;
    if (opcode == TRINE_OP_remainder && range_of(values_[b]).low > 0 && !values_[a].constant())
      return Affine{{0, range_of(values_[b]).high - 1}};
    bool is_tame = true;
    for_each_source(instruction,
                    [&](std::uint32_t input) { is_tame &= range_of(values_[input]).within(tame); });
    if (!is_tame) return std::nullopt;
    switch (opcode) {
      case TRINE_OP_variable:
      case TRINE_OP_constant: return std::nullopt;  // Its range tells all.
      case TRINE_OP_scalar: return Affine{Range::of_bits(static_cast<trine_type>(type), scalars_[a])};
      case TRINE_OP_position: return variable(c - 1);
      case TRINE_OP_read: return counter(values_[a], values_[b], values_[c]);
      case TRINE_OP_cast: return values_[a];
      case TRINE_OP_negative: return scaled(values_[a], -1);
      default: return combined(opcode, values_[a], values_[b]);
    }
  }

  std::span<const std::uint64_t> scalars_;
  std::size_t variables_;
  std::array<Wide, most_variables> limits_{};
  std::vector<Affine> values_;
};

/// One place of a number in a mixed radix.
struct Digit {
  Wide weight;
  Wide limit;
  bool is_coordinate;
};

/// Widens the digits so that they can spell another update's loops, and its start in multiples of `unit`.
void admit(std::vector<Digit>& digits, const Evaluation& values, const Affine& offset, std::size_t rank,
           Wide start, Wide unit) {
  for (std::size_t loop = rank; loop <= most_variables; ++loop) {
    const Wide weight = loop < most_variables ? magnitude(offset.factors.at(loop)) : unit;
    if (weight == 0) continue;
    Wide limit = weight == unit ? start / unit : 0;
    for (std::size_t other = rank; other < most_variables; ++other)
      limit += magnitude(offset.factors.at(other)) == weight ? values.limit(other) : 0;
    const auto same = std::ranges::find_if(
        digits, [&](const Digit& digit) { return !digit.is_coordinate && digit.weight == weight; });
    Digit& digit = same != digits.end() ? *same : digits.emplace_back(Digit{weight, 0, false});
    digit.limit = std::max(digit.limit, limit);
  }
}

/// Whether equal offsets have equal coordinates. Two equal numbers agree in a digit if it, and each above it,
/// outweighs all that is below.
bool tells_coordinates(const Evaluation& values, std::span<const std::uint32_t> offsets, std::size_t rank,
                       Wide lowest, Wide unit) {
  std::vector<Digit> digits;
  digits.reserve(most_variables + 1);
  for (std::size_t axis = 0; axis < rank; ++axis)
    digits.push_back({magnitude(values[offsets.front()].factors.at(axis)), values.limit(axis), true});
  Wide below = 0;
  for (const std::uint32_t step : offsets) {
    const Affine& offset = values[step];
    admit(digits, values, offset, rank, values.range_of(offset).low - lowest, unit);
    below = std::max(below, offset.rest.high - offset.rest.low);
  }
  std::ranges::sort(digits, {}, &Digit::weight);
  bool matters = false;
  for (const Digit& digit : digits) {
    if (digit.limit == 0) continue;
    matters = matters || digit.is_coordinate;
    if (matters && digit.weight <= below) return false;
    below += digit.weight * digit.limit;
  }
  return true;
}

}  // namespace

Footprint::Footprint(const ir::Program& program, const ir::Simplifier& builder, const Numbering& numbering,
                     std::span<const ir::Expr> offsets) {
  const auto simplified = [&](std::uint32_t value) -> trine_instruction {
    const trine_instruction instruction = program.instructions[value];
    if (const std::optional<std::size_t> axis = numbering.coordinate(value))
      return {TRINE_OP_position, instruction.type, 0, 0, static_cast<std::uint32_t>(*axis + 1)};
    if (const std::optional<Numbering::Counter> counter = numbering.counter(value))
      return {TRINE_OP_read, instruction.type, counter->first, counter->end, counter->step};
    const bool follows =
        is_followed(instruction.opcode) && (instruction.opcode != TRINE_OP_cast ||
                                            !support::is_floating(program.instructions[instruction.a].type));
    return follows ? instruction : trine_instruction{TRINE_OP_variable, instruction.type, 0, 0, 0};
  };
  std::map<std::uint32_t, std::uint32_t> step_of;
  for (const ir::Expr offset : offsets) step_of[offset.id] = 0;
  // Inputs come before their users, so they are entered ahead of this walk.
  for (auto each = step_of.end(); each != step_of.begin();) {
    trine_instruction instruction = simplified((--each)->first);
    for_each_source(instruction, [&](std::uint32_t input) { step_of[input] = 0; });
  }
  for (auto& [value, step] : step_of) {
    trine_instruction instruction = simplified(value);
    for_each_source(instruction, [&](std::uint32_t& input) { input = step_of.at(input); });
    step = static_cast<std::uint32_t>(steps_.size());
    steps_.push_back({instruction, builder.range_of({nullptr, value})});
  }
  for (const ir::Expr offset : offsets) offsets_.push_back(step_of.at(offset.id));
}

bool Footprint::is_disjoint(const Shape& shape, std::span<const std::uint64_t> scalars) const {
  const Evaluation values(steps_, shape, scalars);
  const auto of_coordinates = [&](std::uint32_t step) {
    return std::span(values[step].factors).first(shape.size());
  };
  Wide lowest = tame.high;
  for (const std::uint32_t step : offsets_) {
    const Range range = values.range_of(values[step]);
    if (!range.within(tame) || !std::ranges::equal(of_coordinates(step), of_coordinates(offsets_.front())))
      return false;
    lowest = std::min(lowest, range.low);
  }
  std::int64_t spacing = 0;
  for (const std::uint32_t step : offsets_)
    spacing = std::gcd(spacing, static_cast<std::int64_t>(values.range_of(values[step]).low - lowest));
  // Updates may start far apart, as in two halves of an array, or only some iterations of a loop apart.
  return tells_coordinates(values, offsets_, shape.size(), lowest, std::max<Wide>(spacing, 1)) ||
         (spacing > 1 && tells_coordinates(values, offsets_, shape.size(), lowest, 1));
}

}  // namespace trine::detail
