#include <atomic>
#include <cmath>
#include <random>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/random.hpp>
#include <trine/recording.hpp>
#include <trine/reduction.hpp>
#include <trine/sorting.hpp>

#include "array/transfer.hpp"
#include "base/fail.hpp"
#include "graph/scope.hpp"
#include "ops/apply.hpp"
#include "ops/distributions.hpp"
#include "ops/offsets.hpp"
#include "ops/sort_keys.hpp"

namespace trine::random {

using namespace detail;

namespace {

Array below(Array first, Array second, Operand count) {
  const Lowering lower = [](const Call& call) -> ir::Value {
    return detail::below(call[0].re, call[1].re, call[2].re);
  };
  return apply({"integers", lower, uint64, uint64},
               {{Argument(first), uint64}, {Argument(second), uint64}, {Argument(count), uint64}});
}

DType real_dtype(const DrawOptions& options, const char* operation) {
  const DType dtype = options.dtype.value_or(float64);
  if (dtype != float32 && dtype != float64) fail<TypeError>("{}: not defined for {}", operation, name(dtype));
  return dtype;
}

Device device_of(const DrawOptions& options) { return options.device ? *options.device : default_device(); }

/// Settles the shape and device of a draw from its parameters, and casts those.
Shape prepare(std::initializer_list<Operand*> parameters, const OptionalShape& shape, DrawOptions& options,
              const char* operation) {
  const DType dtype = real_dtype(options, operation);
  for (Operand* parameter : parameters) {
    if (!options.device && !Access::scalar(*parameter)) options.device = Access::array(*parameter).device();
  }
  Shape result = shape.list().value_or(Shape());
  for (Operand* parameter : parameters) {
    const std::optional<Scalar> scalar = Access::scalar(*parameter);
    Array array = scalar ? make_filled({}, *scalar, dtype, Access::state(device_of(options)), operation)
                         : Access::array(*parameter);
    require_castable(array.dtype(), dtype, operation);
    if (shape.list()) broadcast_view(array, *shape.list(), operation);
    result = broadcast_pair(result, array.shape(), operation);
    *parameter = in_dtype(std::move(array), dtype);
  }
  return result;
}

void require_no_negative(Operand& scale, const char* operation) {
  static constexpr const char* reason = "the scale cannot be negative";
  const std::optional<Scalar>& scalar = Access::scalar(scale);
  if (!scalar) return refuse_if<ValueError>(any(real(Access::array(scale)) < 0), operation, reason);
  const auto check = [operation](std::span<const Scalar> given) {
    if (given[0].value().real() < 0) fail<ValueError>("{}: {}", operation, reason);
    return given[0];
  };
  recording::derive(check, {&*scalar, 1});
}

Array checked_probabilities(const Array& p, std::int64_t count) {
  require_castable(p.dtype(), float64, "choice");
  if (p.shape() != Shape(count))
    fail<ShapeError>("choice: shape {} does not give {} probabilities", to_string(p.shape()), count);
  const double slack = std::sqrt(epsilon_of(average_of(p.dtype())));
  refuse_if<ValueError>(!(min(p) >= 0 && abs(sum(p, {.dtype = float64}) - 1) <= slack), "choice",
                        "the probabilities must not be negative, and must sum to 1");
  return abs(in_dtype(p, float64));  // without -0
}

void require_enough(std::int64_t wanted, std::int64_t possible) {
  if (wanted > possible)
    fail<ValueError>("choice: {} cannot be taken from {} without replacement", wanted, possible);
}

/// Different integers below `count`, of which each choice and order is equally likely.
Array choose_distinct(Generator& generator, std::int64_t count, const Shape& shape, Device device) {
  constexpr const char* operation = "choice";
  const std::int64_t wanted = checked_bytes(shape, 1, operation);
  require_enough(wanted, count);
  if (count / 16 < wanted || count <= 4096) {
    Array keys = draw_words(generator, count, Access::state(device), operation);
    return copy(reshape(argsort_of_random(std::move(keys), operation)[Slice{0, wanted}], shape));
  }
  // Each pick that repeats an earlier one is drawn again. No step favours a value, so no outcome is favoured.
  const auto draw = [&] { return generator.integers(0, count, wanted, {.device = device}); };
  Array picks = draw();
  while (wanted > 1) {
    const Array order = argsort(picks);
    const Array sorted = gather_at(picks, order, operation);
    const Array repeats = sorted[Slice{1}] == sorted[Slice{0, -1}];
    if (!assume(any(repeats))) break;
    const Array again = zeros(wanted, bool_, device);
    scatter_at(again, order[Slice{1}], repeats, TRINE_UPDATE_STORE, operation);
    picks = where(again, draw(), std::move(picks));
  }
  return reshape(std::move(picks), shape);
}

void note_state(const Generator& generator) {
  if (Scope* scope = Scope::current()) scope->note_state(generator);
}

}  // namespace

Generator default_rng(std::optional<std::uint64_t> seed) {
  if (seed) return Generator(*seed);
  recording::give_up("makes a random generator that has no seed");
  std::random_device entropy;
  return Generator(std::uint64_t{entropy()} << 32U | entropy());
}

Generator::Generator(std::uint64_t seed, std::uint64_t counter) : seed_(seed), counter_(counter) {
  if (Scope* scope = Scope::current()) scope->note_new(*this);
}

Generator& Generator::operator=(const Generator& other) {
  if (this == &other) return *this;
  note_state(*this);
  seed_ = other.seed();
  counter_ = other.counter();
  return *this;
}

std::uint64_t Generator::seed() const {
  note_state(*this);
  return seed_;
}

std::uint64_t Generator::counter() const {
  note_state(*this);
  return std::atomic_ref(counter_);
}

Array Generator::words(const Shape& shape, Device device, const char* operation) {
  return draw_words(*this, shape, Access::state(device), operation);
}

Array Generator::random(const Shape& shape, DrawOptions options) {
  const DType dtype = real_dtype(options, "random");
  return fraction(words(shape, device_of(options), "random"), dtype);
}

Array Generator::standard_normal(const Shape& shape, DrawOptions options) {
  const DType dtype = real_dtype(options, "normal");
  Array first = words(shape, device_of(options), "normal");
  return box_muller(std::move(first), words(shape, device_of(options), "normal"), dtype);
}

Array Generator::integers(Scalar low, Scalar high, const Shape& shape, DrawOptions options, bool endpoint) {
  constexpr const char* operation = "integers";
  const DType dtype = options.dtype.value_or(int64);
  for (const DType given : {dtype, low.dtype(), high.dtype()}) working_dtype(Takes::bits, given, operation);
  const Wide last = exact(high) - (endpoint ? 0 : 1);
  if (last < exact(low))
    fail<ValueError>("{}: there are none from {} to {}", operation, exact(low), exact(high));
  if (!fits(low, dtype) || !fits(to_scalar(last), dtype) || (dtype == bool_ && (exact(low) < 0 || last > 1)))
    fail<ValueError>("{}: {} to {} is out of range for {}", operation, exact(low), last, name(dtype));
  Array first = words(shape, device_of(options), operation);
  Array offsets = below(std::move(first), words(shape, device_of(options), operation),
                        static_cast<std::uint64_t>(last - exact(low) + 1));
  return in_dtype(std::move(offsets) + low.integer_bits(), dtype);
}

Array Generator::integers(Array low, Array high, const OptionalShape& shape, DrawOptions options,
                          bool endpoint) {
  constexpr const char* operation = "integers";
  const DType dtype = options.dtype.value_or(int64);
  for (const DType given : {dtype, low.dtype(), high.dtype()}) working_dtype(Takes::bits, given, operation);
  require_same_device(low, high, operation);
  const Device device = options.device.value_or(low.device());
  const Shape drawn = shape.list().value_or(broadcast_pair(low.shape(), high.shape(), operation));
  for (const Array& bound : {low, high}) broadcast_view(bound, drawn, operation);
  const Array is_empty = endpoint ? low > high : low >= high;
  const DType wide = high.dtype() == uint64 ? uint64 : int64;
  const Array last = in_dtype(std::move(high), wide) - (endpoint ? 0 : 1);
  refuse_if<ValueError>(any(is_empty || astype(low, dtype) != low || astype(last, dtype) != last), operation,
                        "there are none between some bounds, or they are out of range for the dtype");
  const Array start = astype(std::move(low), uint64);
  Array first = words(drawn, device, operation);
  Array offsets = below(std::move(first), words(drawn, device, operation), astype(last, uint64) - start + 1);
  return in_dtype(std::move(offsets) + start, dtype);
}

Array Generator::uniform(Operand low, Operand high, const OptionalShape& shape, DrawOptions options) {
  if (Access::scalar(low) && Access::scalar(high) &&
      !(std::abs(Access::scalar(high)->value() - Access::scalar(low)->value()) <=
        largest_of(real_dtype(options, "uniform"))))
    throw OverflowError("uniform: the distance between the bounds is not finite");
  const Shape drawn = prepare({&low, &high}, shape, options, "uniform");
  Array width = subtract(std::move(high), low);
  return add(std::move(low), std::move(width) * random(drawn, options));
}

Array Generator::normal(Operand mean, Operand deviation, const OptionalShape& shape, DrawOptions options) {
  require_no_negative(deviation, "normal");
  const Shape drawn = prepare({&mean, &deviation}, shape, options, "normal");
  return add(std::move(mean), multiply(std::move(deviation), standard_normal(drawn, options)));
}

Array Generator::exponential(Operand scale, const OptionalShape& shape, DrawOptions options) {
  constexpr const char* operation = "exponential";
  require_no_negative(scale, operation);
  const Shape drawn = prepare({&scale}, shape, options, operation);
  return multiply(std::move(scale),
                  minus_log(words(drawn, device_of(options), operation), real_dtype(options, operation)));
}

Array Generator::permutation(Array x, std::int64_t axis) {
  const std::int64_t count = x.shape()[checked_axis(axis, x.shape().size(), "permutation")];
  Array order = argsort_of_random(words(count, x.device(), "permutation"), "permutation");
  return take(std::move(x), std::move(order), axis);
}

Array Generator::permuted(Array x, std::optional<std::int64_t> axis) {
  if (!axis) return reshape(permutation(ravel(x)), x.shape());
  checked_axis(*axis, x.shape().size(), "permuted");
  Array order = argsort(words(x.shape(), x.device(), "permuted"), {.axis = *axis});
  return take_along_axis(std::move(x), std::move(order), *axis);
}

std::vector<Generator> Generator::spawn(std::int64_t count) {
  const Array seeds = words(count, default_device(), "spawn");
  std::vector<Generator> children;
  children.reserve(static_cast<std::size_t>(count));
  for (const std::uint64_t seed : seeds.to_vector<std::uint64_t>()) children.emplace_back(seed);
  return children;
}

Array Generator::choice(Array x, const Shape& shape, ChoiceOptions options) {
  const std::int64_t count = x.shape()[checked_axis(options.axis, x.shape().size(), "choice")];
  if (options.p) require_same_device(x, *options.p, "choice");
  Array picks = choice(count, shape, options, x.device());
  return take(std::move(x), std::move(picks), options.axis);
}

Array Generator::choice(std::int64_t count, const Shape& shape, const ChoiceOptions& options, Device device) {
  constexpr const char* operation = "choice";
  const std::int64_t wanted = checked_bytes(shape, 1, operation);
  if (wanted == 0) return zeros(shape, int64, device);
  if (count <= 0) throw ValueError("choice: there is nothing to choose from");
  const Array p = options.p ? checked_probabilities(*options.p, count) : Array();
  Array picks;
  if (!options.replace && !options.p) {
    picks = choose_distinct(*this, count, shape, device);
  } else if (!options.replace) {
    const auto possible = count_nonzero(p).item<std::int64_t>();
    require_enough(wanted, possible);
    // The first to arrive, if each waits an exponential time at the rate of its probability.
    const Array keys = words(count, device, operation);
    picks = reshape(argsort(minus_log(keys, float64) / p)[Slice{0, wanted}], shape);
  } else if (options.p) {
    // Whole numbers add up alike on every backend.
    const Array ends = cumulative_sum(astype(p * 0x1p62, uint64));
    Array first = words(shape, device, operation);
    picks =
        searchsorted(ends, below(std::move(first), words(shape, device, operation), ends[-1]), Side::right);
  } else {
    picks = integers(0, count, shape, {.device = device});
  }
  return picks;
}

}  // namespace trine::random
