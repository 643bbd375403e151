// The functions that take floats apart and join them. All are exact. A Program cannot read a float's bits, so
// they scale by powers of two.
#include <cfloat>
#include <cmath>
#include <utility>

#include <trine/elementwise.hpp>

#include "base/fail.hpp"
#include "ops/apply.hpp"

namespace trine {

using namespace detail;
using ir::Expr;
using ir::Value;

namespace {

/// As a float64, for an int32 exponent within ±1023. The device's `exp2` need not be exact.
Expr power_of_two(Expr exponent) {
  const Expr size = cast(abs(exponent), TRINE_TYPE_u32);
  Expr power = cast(shift_left(1, shift_right(size, 5)), TRINE_TYPE_f64);
  for (int squaring = 0; squaring < 5; ++squaring) power = power * power;
  power = power * cast(shift_left(1, bit_and(size, 31)), TRINE_TYPE_f64);
  return select(exponent < 0, 1 / power, power);
}

Expr clamped(Expr exponent, double limit) {
  return cast(minimum(maximum(exponent, -limit), limit), TRINE_TYPE_i32);
}

Value lower_ldexp(const Call& call) {
  constexpr double step = 1000;
  const Expr x = call[0].re;
  const Expr last = clamped(call[1].re, step);
  if (x.type == TRINE_TYPE_f32) return cast(cast(x, TRINE_TYPE_f64) * power_of_two(last), x.type);
  // The longest step comes last, so that an earlier one rounds only if the result is zero anyway.
  const Expr total = clamped(call[1].re, 3 * step);
  const Expr early = shift_right(total - last, 1);
  const Expr factor = power_of_two(early);
  return x * factor * factor * power_of_two(total - 2 * early);
}

/// The largest power of two that is at most `abs(x)`, by Rump's method: the product below is so large that
/// this power is its last place. Nothing may overflow or be subnormal.
Expr first_place(Expr x) {
  const double last_place = x.type == TRINE_TYPE_f32 ? FLT_EPSILON : DBL_EPSILON;
  // Each `abs` also keeps a kernel from contracting its product into the difference.
  const Expr large = abs(x * (1 / last_place + 1));
  return large - abs(large * (1 - last_place / 2));
}

/// Moves a number from either end of the range toward the middle, by 64 binary places.
Expr centred(Expr x) { return x * select(abs(x) < 1, 0x1p64, constant_like(x, 0x1p-64)); }

Value lower_mantissa(const Call& call) {
  const Expr x = call[0].re;
  const Expr moved = centred(x);
  return select(is_finite(x) && x != 0, moved * 0.5 / first_place(moved), x);
}

Value lower_exponent(const Call& call) {
  const Expr x = call[0].re;
  // The logarithm is near a whole number, so rounding removes its error.
  const Expr moved = rint(log2(first_place(centred(x)))) + 1;
  const Expr exponent = select(abs(x) < 1, moved - 64, moved + 64);
  return cast(select(is_finite(x) && x != 0, exponent, 0), TRINE_TYPE_i32);
}

Value lower_spacing(const Call& call) {
  const Expr x = call[0].re;
  return nextafter(x, select(x < 0, -HUGE_VAL, constant_like(x, HUGE_VAL))) - x;
}

/// For float16 alone, NumPy steps upward from negative numbers too.
Value lower_half_spacing(const Call& call) {
  const Expr x = call[0].re;
  const Expr next = decode_half(select(x < 0, encode_half(x) - 1, encode_half(abs(x)) + 1));
  return select(is_finite(x), next - x, NAN);
}

}  // namespace

Array ldexp(Operand a, Operand b) {
  const Argument x(a);
  const Argument exponent(b);
  const DType dtype = working_dtype(Takes::real_inexact, x.dtype(), "ldexp");
  const DType counted_in = result_type(exponent.dtype(), int32);
  if (is_inexact(counted_in)) fail<TypeError>("ldexp: the exponent cannot be {}", name(exponent.dtype()));
  return apply({"ldexp", lower_ldexp, dtype, dtype}, {{x, dtype}, {exponent, counted_in}});
}

std::pair<Array, Array> frexp(Array x) {
  const Argument argument(x);
  const DType dtype = working_dtype(Takes::real_inexact, argument.dtype(), "frexp");
  return {apply({"frexp", lower_mantissa, dtype, dtype}, {{argument, dtype}}),
          apply({"frexp", lower_exponent, dtype, int32}, {{argument, dtype}})};
}

std::pair<Array, Array> modf(Array x) {
  const Argument argument(x);
  const DType dtype = working_dtype(Takes::real_inexact, argument.dtype(), "modf");
  const Lowering fraction = [](const Call& call) -> Value {
    const Expr value = call[0].re;
    return copysign(select(is_infinite(value), 0, value - trunc(value)), value);
  };
  return {apply({"modf", fraction, dtype, dtype}, {{argument, dtype}}),
          apply({"modf", by_opcode<TRINE_OP_trunc>, dtype, dtype}, {{argument, dtype}})};
}

Array spacing(Array x) {
  return unary("spacing", Takes::real_inexact, x.dtype() == float16 ? lower_half_spacing : lower_spacing, x);
}

}  // namespace trine
