#include <atomic>
#include <cmath>
#include <numbers>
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

namespace trine::random {

using namespace detail;
using ir::Expr;

namespace {

/// The high word of a 128-bit product.
Expr multiply_high(Expr a, Expr b) {
  const auto low = [](Expr x) { return bit_and(x, 0xFFFF'FFFF); };
  const auto high = [](Expr x) { return shift_right(x, 32); };
  const Expr middle = high(a) * low(b) + high(low(a) * low(b));
  return high(a) * high(b) + high(middle) + high(low(a) * high(b) + low(middle));
}

/// Two words, read as a fraction, times a count; a count of 0 stands for 2^64. With 128 bits, no value is
/// favoured by more than one part in 2^64, so no draw has to be rejected.
Array below(Array first, Array second, Operand count) {
  const Lowering lower = [](const Call& call) -> ir::Value {
    const Expr limit = call[2].re;
    const Expr middle = call[0].re * limit;
    const Expr carry = middle + multiply_high(call[1].re, limit) < middle;
    return select(limit == 0, call[0].re, multiply_high(call[0].re, limit) + cast(carry, TRINE_TYPE_u64));
  };
  return apply({"integers", lower, uint64, uint64},
               {{Argument(first), uint64}, {Argument(second), uint64}, {Argument(count), uint64}});
}

Array fraction(Array words, DType dtype) {
  const int bits = dtype == float32 ? 24 : 53;
  Array whole = astype(std::move(words) >> (64 - bits), dtype == float32 ? int32 : int64);
  return astype(std::move(whole), dtype) * std::ldexp(1.0, -bits);
}

/// Exponentially distributed. The fraction has 53 bits in any dtype, so that the tail is long.
Array minus_log(Array words, DType dtype) {
  return 0 - log(in_dtype(1 - fraction(std::move(words), float64), dtype));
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

Array checked_probabilities(const Array& p, const Array& x, std::int64_t count) {
  require_same_device(x, p, "choice");
  require_castable(p.dtype(), float64, "choice");
  if (p.shape() != Shape(count))
    fail<ShapeError>("choice: shape {} does not give {} probabilities", to_string(p.shape()), count);
  const double slack = std::sqrt(epsilon_of(average_of(p.dtype())));
  refuse_if<ValueError>(!(min(p) >= 0 && abs(sum(p, {.dtype = float64}) - 1) <= slack), "choice",
                        "the probabilities must not be negative, and must sum to 1");
  return abs(in_dtype(p, float64));  // without -0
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
  const auto count = static_cast<std::uint64_t>(checked_bytes(shape, 1, operation));
  const Lowering lower = [](const Call& call) -> ir::Value {
    return threefry(cast(call[0].re, TRINE_TYPE_u64) + call[1].re, call[2].re);
  };
  Node node(operation, lower, uint64, {shape, row_major_order(shape.size())});
  Passed counter{{std::atomic_ref(counter_).fetch_add(count)}};
  Passed seed{{seed_}};
  if (Scope* scope = Scope::current()) scope->note_draw(*this, count, counter, seed);
  node.inputs = {Input::position(row_major_strides(shape)), Input::scalar(counter, uint64),
                 Input::scalar(seed, uint64)};
  return make_pending(std::move(node), Access::state(device));
}

Array Generator::random(const Shape& shape, DrawOptions options) {
  const DType dtype = real_dtype(options, "random");
  return fraction(words(shape, device_of(options), "random"), dtype);
}

// The method of Box and Muller.
Array Generator::standard_normal(const Shape& shape, DrawOptions options) {
  const DType dtype = real_dtype(options, "normal");
  Array radius = sqrt(2 * minus_log(words(shape, device_of(options), "normal"), dtype));
  return std::move(radius) * cos((2 * std::numbers::pi) * random(shape, options));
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
  Array order = argsort(words(count, x.device(), "permutation"));
  return take(std::move(x), std::move(order), axis);
}

Array Generator::choice(Array x, const Shape& shape, ChoiceOptions options) {
  constexpr const char* operation = "choice";
  const std::int64_t count = x.shape()[checked_axis(options.axis, x.shape().size(), operation)];
  const std::int64_t wanted = checked_bytes(shape, 1, operation);
  const Device device = x.device();
  if (wanted == 0) return take(std::move(x), zeros(shape, int64, device), options.axis);
  if (count == 0) throw ValueError("choice: there is nothing to choose from");
  const Array p = options.p ? checked_probabilities(*options.p, x, count) : Array();
  Array picks;
  if (!options.replace) {
    const std::int64_t possible = options.p ? count_nonzero(p).item<std::int64_t>() : count;
    if (wanted > possible)
      fail<ValueError>("choice: {} cannot be taken from {} without replacement", wanted, possible);
    // The first to arrive, if each waits an exponential time at the rate of its probability.
    const Array keys = words(count, device, operation);
    picks = reshape(argsort(options.p ? minus_log(keys, float64) / p : keys)[Slice{0, wanted}], shape);
  } else if (options.p) {
    // Whole numbers add up alike on every backend.
    const Array ends = cumulative_sum(astype(p * 0x1p62, uint64));
    Array first = words(shape, device, operation);
    picks =
        searchsorted(ends, below(std::move(first), words(shape, device, operation), ends[-1]), Side::right);
  } else {
    picks = integers(0, count, shape, {.device = device});
  }
  return take(std::move(x), std::move(picks), options.axis);
}

}  // namespace trine::random
