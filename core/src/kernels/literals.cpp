// Which of a function's plain numbers are compiled in, and which are scalar arguments of its program.
//
// A float gains little from being known, so it is passed. An integer is compiled in, since index proofs and
// quick divisions need it, unless it is a variable from outside the function or has been seen to change.
#include <algorithm>
#include <functional>

#include "kernels/record.hpp"
#include "support/program_info.hpp"

namespace trine::detail {
namespace {

using Claim = Literal::Claim;

/// Of a vectorized function's inputs, these are kept for the literals that are most likely to change.
constexpr std::size_t reserved_inputs = 4;
/// Beyond this, scalar arguments would crowd a kernel's registers.
constexpr std::size_t most_passed = 64;
/// Of a launch's arguments, these are kept for the results.
constexpr std::size_t reserved_words = 64;

Claim claim_of(const Tracer& tracer, const Scalar& number, const void* variable) {
  const std::size_t place = tracer.trace->journal.literals.size();
  const std::span<const Literal> earlier = tracer.hindsight.earlier_literals;
  if (number.dtype() == bool_) return Claim::none;
  if (place < earlier.size() && earlier[place].claim == Claim::changed) return Claim::changed;
  // The function's own locals, such as the counter of a loop that it unrolls, lie between these two frames.
  const std::less<> below;
  const bool is_local = below(__builtin_frame_address(0), variable) && below(variable, tracer.caller_frame);
  if (variable != nullptr && !is_local) return Claim::variable;
  return is_inexact(number.dtype()) ? Claim::inexact : Claim::none;
}

bool has_room(const Tracer& tracer, Claim claim) {
  const Trace& trace = *tracer.trace;
  const std::size_t words = support::argument_words(std::max<std::size_t>(tracer.call.rank, 3),
                                                    trace.operands.size(), trace.scalars.size());
  if (words + reserved_words > TRINE_MAX_ARGUMENT_WORDS) return false;
  // To compile for each value would cost more than not to fuse.
  if (claim == Claim::changed) return true;
  const std::size_t taken =
      trace.passed_literals + (tracer.call.rank == 0 ? tracer.call.parameters.size() : 0);
  return taken + (claim == Claim::inexact ? reserved_inputs : 0) <
         (tracer.call.rank == 0 ? most_node_inputs : most_passed);
}

}  // namespace

tracing::Value record::constant(Tracer& tracer, const Scalar& number, std::optional<DType> dtype,
                                const void* variable) {
  // Too large for the int64 that holds a weak integer.
  if (!dtype && number.dtype() == uint64) dtype = uint64;
  Symbol weak{Symbol::Kind::number, {number.dtype(), true}, {}, number};
  if (!tracer.description.options.frozen) {
    const Claim claim = claim_of(tracer, number, variable);
    std::vector<Literal>& literals = tracer.trace->journal.literals;
    if (claim != Claim::none) weak.literal = literals.size();
    // Only a small integer's class tells its sign, on which an index depends.
    const bool unclassed = number.dtype() == int64 && size_class(number) == ParameterClass::Size::any;
    literals.push_back({number, claim, claim == Claim::none || unclassed});
  }
  return dtype ? tracer.add(tracer.as(weak, *dtype), {*dtype}) : tracer.add(weak);
}

void Tracer::pin(const Symbol& number) const {
  if (number.literal) trace->journal.literals[*number.literal].pinned = true;
}

void Tracer::compile_in(Symbol& number, bool even_if_changed) const {
  if (!number.literal) return;
  if (!even_if_changed && trace->journal.literals[*number.literal].claim == Claim::changed) return;
  pin(number);
  number.literal.reset();
}

ir::Value Tracer::constant_as(const Symbol& number, DType dtype) {
  const ElementBits bits = bits_of(*number.constant, dtype, "a constant");
  std::vector<Origin>& scalars = trace->scalars;
  const std::optional<ir::Range> range =
      dtype == int64 ? range_of(size_class(*number.constant)) : std::nullopt;
  const DType held = range ? int32 : dtype;
  const auto is_it = [&](const Origin& origin) {
    return origin.part == Origin::Part::literal && origin.argument == number.literal && origin.dtype == held;
  };
  const auto first = static_cast<std::size_t>(std::ranges::find_if(scalars, is_it) - scalars.begin());
  if (first == scalars.size()) {
    if (!number.literal || !has_room(*this, trace->journal.literals[*number.literal].claim)) {
      pin(number);
      return ir::by_component(dtype,
                              [&](unsigned part) { return builder.bits(ir::type_of(dtype), bits.at(part)); });
    }
    ++trace->passed_literals;
    for (std::size_t part = 0; part < (is_complex(held) ? 2U : 1U); ++part)
      scalars.push_back({Origin::Part::literal, *number.literal, part, held});
  }
  const ir::Value value = ir::by_component(held, [&](unsigned part) {
    return builder.emit(TRINE_OP_scalar, ir::type_of(held), static_cast<std::uint32_t>(first + part));
  });
  return range ? cast(builder.assume(value.re, *range), TRINE_TYPE_i64) : value;
}

}  // namespace trine::detail
