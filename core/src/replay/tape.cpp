#include "replay/tape.hpp"

#include <algorithm>
#include <atomic>
#include <new>

#include <trine/random.hpp>

#include "graph/variables.hpp"

namespace trine::detail {

bool Tape::play(std::span<const Scalar> arguments, ShortList<Scalar>& played,
                std::span<std::uint64_t> parameters) const {
  if (numbers.empty()) return true;
  played.assign(numbers.begin(), numbers.end());
  for (std::size_t place = 0; place < arguments.size(); ++place)
    played[place] = Variables::with_tag(arguments[place], 0);
  // Whatever goes wrong here goes wrong in the function too, at its proper place.
  try {
    ShortList<Scalar> given;
    for (const auto& [formula, operands, result] : derivations) {
      std::span<const Scalar> inputs(&played[operands[0]], 1);
      if (operands.size() > 1) {
        given.clear();
        given.reserve(operands.size());
        for (const std::uint32_t operand : operands) given.push_back(played[operand]);
        inputs = given;
      }
      // It is made in its place: to copy what has just been written in parts stalls the processor.
      new (&played[result]) Scalar(formula(inputs));
      if (played[result].dtype() != numbers[result].dtype()) return false;
    }
    for (const auto& [number, dtype, parameter] : uses) {
      const ElementBits bits = bits_of(played[number], dtype, "compile");
      parameters[parameter] = bits[0];
      if (is_complex(dtype)) parameters[parameter + 1] = bits[1];
    }
  } catch (const std::exception&) {
    return false;
  }
  return std::ranges::all_of(pinned,
                             [&](std::uint32_t place) { return identical(played[place], numbers[place]); });
}

void Tape::draw(std::span<std::uint64_t> parameters) const {
  for (const Draws& each : draws) {
    parameters[each.parameter] =
        std::atomic_ref(Variables::counter_of(*each.generator)).fetch_add(each.count);
    parameters[each.parameter + 1] = Variables::seed_of(*each.generator);
  }
}

void Tape::undo_draws(std::span<const std::uint64_t> parameters) const {
  for (const Draws& each : draws) {
    std::uint64_t end = parameters[each.parameter] + each.count;
    std::atomic_ref(Variables::counter_of(*each.generator))
        .compare_exchange_strong(end, parameters[each.parameter]);
  }
}

std::int64_t Tape::bytes() const {
  return static_cast<std::int64_t>(numbers.size() * sizeof(Scalar) +
                                   derivations.size() * 2 * sizeof(Derivation) + uses.size() * sizeof(Use));
}

}  // namespace trine::detail
