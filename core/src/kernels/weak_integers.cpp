#include "kernels/weak_integers.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "base/fail.hpp"

namespace trine::detail {
namespace {

using ir::Expr;
using ir::Range;

constexpr Range int64_range{INT64_MIN, INT64_MAX};

[[noreturn]] void raise_overflow(const FaultSite& site, std::uint64_t /*value*/) {
  fail<OverflowError>(
      "{}: {} does not fit in a signed integer of 64 bits; use a float, or a dtype that wraps{}",
      site.context->function, site.context->subject, site.context->place);
}

[[noreturn]] void raise_negative_shift(const FaultSite& site, std::uint64_t value) {
  fail<ValueError>("{}: the shift count {} is negative{}", site.context->function,
                   static_cast<std::int64_t>(value), site.context->place);
}

/// The value is 1 for NaN.
[[noreturn]] void raise_unconvertible(const FaultSite& site, std::uint64_t value) {
  if (value != 1) raise_overflow(site, value);
  fail<ValueError>("{}: NaN cannot be converted to an integer{}", site.context->function,
                   site.context->place);
}

void require_fit(Tracer& tracer, Expr holds, const char* subject) {
  tracer.check(holds, tracer.builder.constant(TRINE_TYPE_i64, 1), tracer.add_site({raise_overflow}, subject));
}

Expr as_float(Expr x) { return cast(x, TRINE_TYPE_f64); }

/// A result that has wrapped is at least 2^64 from the true one, which is far more than an estimate is.
Expr agrees(Expr result, Expr estimate) { return abs(estimate - as_float(result)) < 0x1p62; }

Wide magnitude(const Range& range) { return std::max(-range.low, range.high); }

void check_product(Tracer& tracer, Expr a, Expr b, Expr product) {
  const Range left = tracer.builder.range_of(a);
  const Range right = tracer.builder.range_of(b);
  if (magnitude(left) * magnitude(right) <= INT64_MAX) return;
  // Factors of 32 bits, as those of indices nearly always are, skip the exact test.
  std::optional<Expr> is_wide;
  for (const Expr factor : {a, b}) {
    if (tracer.builder.range_of(factor).within(Range::of(TRINE_TYPE_i32))) continue;
    const Expr wide = cast(factor + 0x1p31, TRINE_TYPE_u64) >= 0x1p32;
    is_wide = is_wide ? *is_wide || wide : wide;
  }
  tracer.flow.begin_if(*is_wide);
  require_fit(tracer, agrees(product, as_float(a) * as_float(b)), "a product");
  tracer.flow.end();
}

/// `start * factor ** count`, if it fits.
std::optional<Wide> grown(Wide start, Wide factor, Wide count) {
  for (; count > 0 && factor > 1 && start > 0 && start <= INT64_MAX; --count) start *= factor;
  return start <= INT64_MAX ? std::optional(start) : std::nullopt;
}

/// Whether the result, whose sign is that of `signed_by` or positive, has a bound that fits.
bool assume_bound(Tracer& tracer, Expr result, const Range& signed_by, std::optional<Wide> bound) {
  if (bound) tracer.builder.assume(result, {signed_by.low < 0 ? -*bound : 0, *bound});
  return bound.has_value();
}

}  // namespace

void check_weak_result(Tracer& tracer, std::string_view function, std::span<const Symbol> operands,
                       Symbol& result) {
  if (!tracer.description.options.checks || operands.size() > 2) return;
  const Expr a = tracer.as(operands.front(), int64).re;
  const Expr b = tracer.as(operands.back(), int64).re;
  const Expr r = result.value.re;
  const Range left = tracer.builder.range_of(a);
  const Range right = tracer.builder.range_of(b);
  const auto is_lowest = [&](Expr x) { return x == -0x1p63; };

  if (function.ends_with("_shift") && right.low < 0)
    tracer.check(b >= 0, b, tracer.add_site({raise_negative_shift}));
  if (function == "add" || function == "subtract") {
    result.is_counter = (operands[0].is_counter && right.within(counter_step)) ||
                        (operands[1].is_counter && left.within(counter_step));
    if (result.is_counter) tracer.builder.assume(r, counter_range);
    if (function == "add" && !Range{left.low + right.low, left.high + right.high}.within(int64_range))
      require_fit(tracer, bit_and(bit_xor(a, r), bit_xor(b, r)) >= 0, "a sum");
    if (function == "subtract" && !Range{left.low - right.high, left.high - right.low}.within(int64_range))
      require_fit(tracer, bit_and(bit_xor(a, b), bit_xor(a, r)) >= 0, "a difference");
  } else if (function == "multiply") {
    check_product(tracer, a, b, r);
  } else if (function == "square" || (function == "pow" && right.low == 2 && right.high == 2)) {
    check_product(tracer, a, a, r);
  } else if (function == "pow") {
    // A negative exponent has an error of its own.
    if (!assume_bound(tracer, r, left, right.low < 0 ? std::nullopt : grown(1, magnitude(left), right.high)))
      require_fit(tracer, b < 0 || agrees(r, ir::pow(as_float(a), as_float(b))), "a power");
  } else if (function == "bitwise_left_shift") {
    if (!assume_bound(tracer, r, left, grown(magnitude(left), 2, right.high)))
      require_fit(tracer, b < 0 || shift_right(r, b) == a, "a shifted integer");
  } else if ((function == "negative" || function == "abs") && left.low == INT64_MIN) {
    require_fit(tracer, !is_lowest(a), "the opposite of -2**63");
  } else if (function == "floor_divide" && left.low == INT64_MIN && right.low < 0) {
    require_fit(tracer, !(is_lowest(a) && b == -1), "a quotient");
  }
}

Expr to_weak_integer(Tracer& tracer, const Symbol& number) {
  Symbol strong = number;
  strong.type.weak = false;
  const Expr integer = tracer.as(strong, int64).re;
  if (!tracer.description.options.checks || number.constant) return integer;
  const DType dtype = number.type.dtype;
  if (dtype == uint64 && !tracer.builder.range_of(number.value.re).within(int64_range))
    require_fit(tracer, integer >= 0, "a value of uint64");
  if (!is_inexact(dtype)) return integer;
  const Expr x = tracer.as(strong, computed_in(dtype)).re;
  tracer.check(abs(x) < 0x1p63, cast(equal(x, x), TRINE_TYPE_i32) + 1,
               tracer.add_site({raise_unconvertible}, "a float"));
  // The largest floats below 2^63 leave room, so that the neighbours of an index need no check.
  return tracer.builder.assume(integer, {Wide{INT64_MIN} + 1024, INT64_MAX - 1023});
}

}  // namespace trine::detail
