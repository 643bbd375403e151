// Random numbers in a user's function.
//
// A call takes one word of its generator for each point, in row-major order. A point's stream is that of a
// new generator with its word as the seed. Threefry is one-to-one, so no two points of any calls get the same
// word, and a point may draw any number of times.
#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "kernels/locals.hpp"
#include "kernels/record.hpp"
#include "kernels/stand_ins.hpp"
#include "kernels/vectors.hpp"
#include "ops/distributions.hpp"

namespace trine::detail::record {

using ir::Expr;
using tracing::Distribution;

namespace {

/// Advances the stream, and gives the counters of the words that it has passed.
std::vector<Expr> next_counters(Tracer& tracer, const Symbol& stream, std::size_t count) {
  ir::Builder& builder = tracer.builder;
  Expr counter = builder.emit(TRINE_OP_read, TRINE_TYPE_u64, stream.value.re.id);
  std::vector<Expr> counters;
  for (; counters.size() < count; counter = counter + 1) counters.push_back(counter);
  builder.emit(TRINE_OP_assign, TRINE_TYPE_u64, stream.value.re.id, counter.id);
  return counters;
}

/// The second word can only carry into the result, and so for a small count it is almost never computed.
Expr draw_below(Tracer& tracer, Expr first, Expr second_counter, Expr key, Expr count) {
  ir::Builder& builder = tracer.builder;
  const Expr result = builder.emit(TRINE_OP_variable, TRINE_TYPE_u64);
  const auto set_with = [&](Expr second) {
    builder.emit(TRINE_OP_assign, TRINE_TYPE_u64, result.id, below(first, second, count).id);
  };
  set_with(builder.bits(TRINE_TYPE_u64, 0));
  const Expr fraction = first * count;
  tracer.flow.begin_if(fraction + count < fraction);
  set_with(threefry(second_counter, key));
  tracer.flow.end();
  return builder.emit(TRINE_OP_read, TRINE_TYPE_u64, result.id);
}

Value standard(Tracer& tracer, Distribution distribution, Expr first, Expr second, DType dtype) {
  StandIns stand_ins(tracer);
  const Array word = stand_ins.add(first, uint64);
  const Array result = distribution == Distribution::normal
                           ? box_muller(word, stand_ins.add(second, uint64), dtype)
                           : (distribution == Distribution::uniform ? fraction : minus_log)(word, dtype);
  return tracer.add(stand_ins.lower(result), {dtype});
}

Value integer_between(Tracer& tracer, Expr first, Expr second_counter, Expr key,
                      std::span<const Value> bounds, DType dtype) {
  std::array<Expr, 2> ends;
  for (std::size_t end = 0; end < ends.size(); ++end) {
    tracer.integer(tracer.number(bounds[end]), "a bound of integers");
    const Symbol bound = tracer.number(convert(tracer, bounds[end], int64, true));
    tracer.as(bound, dtype);  // It must fit.
    ends.at(end) = tracer.as(bound, int64).re;
  }
  const auto [low, last] = ends;
  const ir::Range lows = tracer.builder.range_of(low);
  const ir::Range lasts = tracer.builder.range_of(last);
  if (lows.high > lasts.low)
    require(tracer, tracer.add(low <= last, {bool_}), "integers: there are none between the bounds", false);
  const Expr start = cast(low, TRINE_TYPE_u64);
  const Expr value =
      cast(start + draw_below(tracer, first, second_counter, key, cast(last, TRINE_TYPE_u64) - start + 1),
           TRINE_TYPE_i64);
  if (lows.high <= lasts.low) tracer.builder.assume(value, {lows.low, lasts.high});
  return tracer.add(ir::convert(value, int64, dtype), {dtype});
}

/// Gives a standard draw the location and the scale, or the bounds, that the parameters have.
Value placed(Tracer& tracer, Distribution distribution, Value drawn, std::vector<Value> parameters,
             DType dtype) {
  const auto apply = [&](std::string_view function, Value a, Value b) {
    return compute(tracer, function, std::array{a, b});
  };
  if (parameters.empty()) return drawn;
  const Symbol given = tracer.number(parameters.back());
  for (Value& parameter : parameters) parameter = convert(tracer, parameter, dtype, false);
  Value scale = parameters.back();
  if (distribution == Distribution::uniform) {
    scale = apply("subtract", scale, parameters[0]);
  } else if (!given.constant || given.literal || given.constant->value().real() < 0) {
    const Expr is_negative = tracer.truth(apply("less", scale, whole_number(tracer, 0)));
    require(tracer, tracer.add(!is_negative, {bool_}), "the scale of a distribution cannot be negative",
            false);
  }
  const Value scaled = apply("multiply", scale, drawn);
  return parameters.size() == 1 ? scaled : apply("add", parameters[0], scaled);
}

}  // namespace

Value begin_stream(Tracer& tracer, std::size_t argument) {
  Symbol stream{Symbol::Kind::generator, {uint64}, {}};
  if (tracer.call.rank == 0) {
    stream.key = tracer.builder.emit(
        TRINE_OP_load, TRINE_TYPE_u64, 0,
        tracer.add_operand({Origin::Part::value, argument, 0}, uint64, TRINE_WALK_STRIDED));
  } else {
    const Expr first = tracer.scalar({Origin::Part::counter, argument, 0}, TRINE_TYPE_u64);
    const Expr counter = first + cast(tracer.point(), TRINE_TYPE_u64);
    stream.key = threefry(counter, tracer.scalar({Origin::Part::seed, argument, 0}, TRINE_TYPE_u64));
  }
  stream.value = tracer.builder.emit(TRINE_OP_variable, TRINE_TYPE_u64);
  return tracer.add(stream);
}

Value draw(Tracer& tracer, Value generator, Distribution distribution, std::span<const Value> parameters,
           const Shape& shape, DType dtype) {
  const Symbol stream = tracer.entry(generator);
  const bool whole = distribution == Distribution::integers;
  if (stream.kind != Symbol::Kind::generator) throw TypeError("only a generator can be drawn from");
  if (tracer.flow.in_lanes()) {
    throw TypeError(
        "a group has one stream, so its lanes cannot draw side by side; draw before their loop, or pass an "
        "array "
        "of random numbers");
  }
  if (whole ? !is_integer(dtype) : dtype != float32 && dtype != float64)
    fail<TypeError>("this distribution is not defined for {}", name(dtype));
  if (parameters.size() != (distribution == Distribution::exponential ? 1 : 2) &&
      (whole || !parameters.empty()))
    fail<TypeError>("this distribution does not have {} parameters", parameters.size());
  std::vector<vectors::Items> inputs;
  vectors::Items result{shape, {}};
  for (const Value parameter : parameters) {
    inputs.push_back(vectors::items_of(tracer, parameter));
    result.shape = broadcast_pair(result.shape, inputs.back().shape, "a draw");
  }
  if (!shape.empty() && result.shape != shape) {
    fail<ShapeError>("the parameters of this draw need a size of {}, not {}; leave the size out",
                     to_string(result.shape), to_string(shape));
  }
  // As in an array's draw, the second words follow all the first ones.
  const auto size = static_cast<std::size_t>(vectors::small_size(result.shape));
  const std::vector<Expr> counters =
      next_counters(tracer, stream, whole || distribution == Distribution::normal ? 2 * size : size);
  for (std::size_t place = 0; place < size; ++place) {
    std::vector<Value> numbers(inputs.size());
    std::ranges::transform(inputs, numbers.begin(), [&](const vectors::Items& input) {
      return input.at(result.shape, static_cast<std::int64_t>(place));
    });
    const Expr first = threefry(counters[place], stream.key);
    const Expr later = counters[counters.size() - size + place];
    result.values.push_back(
        whole ? integer_between(tracer, first, later, stream.key, numbers, dtype)
              : placed(tracer, distribution,
                       standard(tracer, distribution, first, threefry(later, stream.key), dtype), numbers,
                       dtype));
  }
  return vectors::from_items(tracer, std::move(result));
}

}  // namespace trine::detail::record
