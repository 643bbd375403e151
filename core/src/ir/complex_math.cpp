// Branches are selects: both sides are computed, and may be NaN where they are not chosen.
// The inverse functions and tanh follow the formulas of W. Kahan, "Branch Cuts for Complex Elementary
// Functions".
#include "ir/complex_math.hpp"

#include <cmath>
#include <limits>
#include <numbers>

namespace trine::ir::complex {
namespace {

using std::numbers::ln2;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct Limits {
  double huge;        ///< Past this, a modulus may overflow.
  double tiny;        ///< Below this, a modulus loses bits.
  double large;       ///< Past this, adding 1 changes nothing.
  double exp_limit;   ///< Past this, exp is about to overflow.
  double tanh_limit;  ///< Past this, tanh rounds to 1.
};

Limits limits_of(Expr x) {
  return x.type == TRINE_TYPE_f32 ? Limits{0x1p125, 0x1p-120, 0x1p26, 88, 11}
                                  : Limits{0x1p1021, 0x1p-1016, 0x1p55, 709, 22};
}

Value swapped(const Value& z) { return {z.im, z.re}; }
Value times(const Value& z, const Argument& factor) { return {z.re * factor, z.im * factor}; }
Value constant(Expr model, double real, double imaginary) {
  return {constant_like(model, real), constant_like(model, imaginary)};
}
Expr is_zero(const Value& z) { return z.re == 0 && z.im == 0; }
Expr either_exceeds(const Value& z, double bound) { return abs(z.re) > bound || abs(z.im) > bound; }

/// `if_huge` or `if_tiny` where |z| needs rescaling, and `otherwise` elsewhere.
Expr by_magnitude(const Value& z, double if_huge, double if_tiny, double otherwise) {
  const Expr size = maximum(abs(z.re), abs(z.im));
  const Limits limits = limits_of(z.re);
  return select(size > limits.huge, if_huge,
                select(size < limits.tiny, if_tiny, constant_like(size, otherwise)));
}

Value rescaled(const Value& z) { return times(z, by_magnitude(z, 0x1p-4, 0x1p60, 1)); }

Expr log_modulus(const Value& z) {
  const Value scaled = rescaled(z);
  const Expr modulus = hypot(scaled.re, scaled.im);
  const Expr far = ir::log(modulus) + by_magnitude(z, 4 * ln2, -60 * ln2, 0);
  const Expr larger = maximum(abs(z.re), abs(z.im));
  const Expr smaller = minimum(abs(z.re), abs(z.im));
  const Expr near_one = 0.5 * ir::log1p((larger - 1) * (larger + 1) + smaller * smaller);
  return select(modulus > 0.7 && modulus < 1.5, near_one, far);
}

/// exp(x) * factor, which may be finite though exp(x) is not.
Expr exp_times(Expr half_exp, Expr factor) { return half_exp * factor * half_exp; }

/// a * b, except that a zero times an infinity or NaN is that zero.
Expr keeping_zero(Expr a, Expr b, Expr product) {
  return select(a == 0 && !is_finite(b), a, select(b == 0 && !is_finite(a), b * copysign(1, a), product));
}

/// (first(x) cos y, second(x) sin y), where first and second are sinh and cosh in either order.
Value hyperbolic(const Value& z, Expr first, Expr second) {
  const Expr overflows = abs(z.re) > limits_of(z.re).exp_limit;
  const Expr half_exp = ir::exp(abs(z.re) * 0.5);
  const auto part = [&](Expr growing, Expr wave) {
    return keeping_zero(
        growing, wave, select(overflows, exp_times(half_exp, copysign(0.5, growing) * wave), growing * wave));
  };
  const Expr real = part(first, ir::cos(z.im));
  return {select(is_infinite(z.re) && !is_finite(z.im), first, real), part(second, ir::sin(z.im))};
}

/// Each part of asin and acos, from the roots of 1 - z and 1 + z.
struct Arcs {
  Expr sine;
  Expr cosine;
  Expr imaginary;  ///< Of asin; that of acos is its negative.
};

Arcs arcs(const Value& z) {
  const Value below = sqrt({1 - z.re, -z.im});
  const Value above = sqrt({1 + z.re, z.im});
  const Expr large = either_exceeds(z, limits_of(z.re).large);
  const Expr sine = atan2(z.re, select(large, abs(z.im), below.re * above.re - below.im * above.im));
  const Expr cosine = select(large, atan2(abs(z.im), z.re), 2 * atan2(below.re, above.re));
  const Expr height =
      select(large, log_modulus(z) + ln2, ir::asinh(below.re * above.im - below.im * above.re));
  const Expr zero_real = z.re == 0;
  return {select(zero_real, z.re, sine), select(zero_real, std::numbers::pi / 2, cosine),
          copysign(height, z.im)};
}

}  // namespace

Value multiply(const Value& a, const Value& b) {
  if (!b.is_complex()) return times(a, b.re);
  if (!a.is_complex()) return times(b, a.re);
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// Smith's method, which avoids squaring the divisor.
Value divide(const Value& a, const Value& b) {
  if (!b.is_complex()) return {a.re / b.re, a.im / b.re};
  const Value top = a.as_complex();
  const Expr mostly_real = abs(b.re) >= abs(b.im);
  const Value bottom = choose(mostly_real, b, swapped(b));
  const Expr by_zero = bottom.re == 0;
  const Expr ratio = select(by_zero, 0, bottom.im / bottom.re);
  const Expr scale = select(by_zero, 0, bottom.re + bottom.im * ratio);
  const Value turned = choose(mostly_real, {top.re + top.im * ratio, top.im - top.re * ratio},
                              {top.re * ratio + top.im, top.im * ratio - top.re});
  return {turned.re / scale, turned.im / scale};
}

Value pow(const Value& base, const Value& exponent) {
  const Value of_zero =
      choose(exponent.re > 0, constant(base.re, 0, 0), constant(base.re, not_a_number, not_a_number));
  const Value general = choose(is_zero(base), of_zero, exp(multiply(exponent, log(base))));
  return choose(is_zero(exponent), constant(base.re, 1, 0), general);
}

Expr has_nan(const Value& z) { return is_nan(z.re) || is_nan(z.im); }

Expr less(const Value& a, const Value& b) {
  return (a.re < b.re && !is_nan(a.im) && !is_nan(b.im)) || (a.re == b.re && a.im < b.im);
}

Expr less_equal(const Value& a, const Value& b) { return less(a, b) || (a.re == b.re && a.im == b.im); }

Value reciprocal(const Value& z) { return divide(constant_like(z.re, 1), z); }

Value sign(const Value& z) {
  const Value scaled = rescaled(z);
  return choose(is_zero(z), constant(z.re, 0, 0), divide(scaled, hypot(scaled.re, scaled.im)));
}

Value sqrt(const Value& z) {
  const Value scaled = rescaled(z);
  const Expr larger =
      ir::sqrt((abs(scaled.re) + hypot(scaled.re, scaled.im)) * 0.5) * by_magnitude(z, 4, 0x1p-30, 1);
  const Expr smaller = select(larger == 0, 0, abs(z.im) / (2 * larger));
  const Value root = choose(z.re >= 0, {larger, smaller}, {smaller, larger});
  const Expr unbounded = is_infinite(z.im);
  return {select(unbounded, infinity, root.re), select(unbounded, z.im, copysign(root.im, z.im))};
}

Value exp(const Value& z) {
  const Expr overflows = z.re > limits_of(z.re).exp_limit;
  const Expr growth = ir::exp(select(overflows, z.re * 0.5, z.re));
  const auto part = [&](Expr wave) { return select(overflows, exp_times(growth, wave), growth * wave); };
  const Expr real = part(ir::cos(z.im));
  const Expr imaginary = part(ir::sin(z.im));
  const Expr no_angle = is_infinite(z.re) && !is_finite(z.im);
  return {select(no_angle, growth, real),
          select(z.im == 0, z.im, select(no_angle && z.re < 0, 0, imaginary))};
}

Value exp2(const Value& z) { return exp(times(z, ln2)); }

Value expm1(const Value& z) {
  const Value plain = exp(z);
  const Expr half_sine = ir::sin(z.im * 0.5);
  const Expr near_zero = ir::expm1(z.re) * ir::cos(z.im) - 2 * half_sine * half_sine + 0;  // never -0
  return {select(abs(z.re) < 1, near_zero, plain.re - 1), plain.im};
}

Value log(const Value& z) { return {log_modulus(z), atan2(z.im, z.re)}; }
Value log2(const Value& z) { return times(log(z), std::numbers::log2e); }
Value log10(const Value& z) { return times(log(z), std::numbers::log10e); }

Value log1p(const Value& z) {
  const Value plain = log({1 + z.re, z.im});
  const Expr near_zero = 0.5 * ir::log1p(z.re * (2 + z.re) + z.im * z.im);
  return {select(abs(z.re) < 0.5 && abs(z.im) < 0.5, near_zero, plain.re), plain.im};
}

Value sinh(const Value& z) { return hyperbolic(z, ir::sinh(z.re), ir::cosh(z.re)); }
Value cosh(const Value& z) { return hyperbolic(z, ir::cosh(z.re), ir::sinh(z.re)); }

Value tanh(const Value& z) {
  const Expr tangent = ir::tan(z.im);
  const Expr secant_squared = 1 + tangent * tangent;
  const Expr sine = ir::sinh(z.re);
  const Expr scale = 1 + secant_squared * sine * sine;
  const Value general{secant_squared * ir::sqrt(1 + sine * sine) * sine / scale, tangent / scale};
  const Expr decay = ir::exp(-abs(z.re));
  const Value saturated{copysign(1, z.re), select(is_infinite(z.re), copysign(0, z.im),
                                                  4 * tangent / secant_squared * decay * decay)};
  const Value result = choose(
      abs(z.re) > limits_of(z.re).tanh_limit && (is_finite(z.im) || is_infinite(z.re)), saturated, general);
  return {select(z.re == 0, z.re, result.re), select(z.im == 0, z.im, result.im)};
}

// For an odd function f that is real on the real axis, -i f(iz) is f with the parts swapped before and after.
Value sin(const Value& z) { return swapped(sinh(swapped(z))); }
Value tan(const Value& z) { return swapped(tanh(swapped(z))); }
Value atan(const Value& z) { return swapped(atanh(swapped(z))); }
Value asinh(const Value& z) { return swapped(asin(swapped(z))); }
Value cos(const Value& z) { return cosh({-z.im, z.re}); }

Value asin(const Value& z) {
  const Arcs parts = arcs(z);
  return {parts.sine, parts.imaginary};
}

Value acos(const Value& z) {
  const Arcs parts = arcs(z);
  return {parts.cosine, -parts.imaginary};
}

Value acosh(const Value& z) {
  const Arcs parts = arcs(z);
  return {abs(parts.imaginary), copysign(parts.cosine, z.im)};
}

Value atanh(const Value& z) {
  const Expr x = abs(z.re);
  const Expr gap = 1 - x;
  const Expr to_pole = hypot(gap, z.im);
  const Expr near_pole = 0.5 * (ir::log(hypot(1 + x, z.im)) - ir::log(to_pole));
  const Expr general = select(to_pole < 0.01, near_pole, 0.25 * ir::log1p(4 * x / (gap * gap + z.im * z.im)));
  const Expr half_modulus = hypot(x * 0.5, z.im * 0.5);
  const Expr distant = select(is_infinite(half_modulus), 0, x / half_modulus * 0.25 / half_modulus);
  const Expr large = either_exceeds(z, limits_of(x).large);
  const Expr angle =
      select(large && !is_nan(z.im) && (!is_nan(x) || is_infinite(z.im)),
             copysign(std::numbers::pi / 2, z.im), 0.5 * atan2(2 * z.im, gap * (1 + x) - z.im * z.im));
  return {select(x == 0, z.re, copysign(select(large, distant, general), z.re)), angle};
}

}  // namespace trine::ir::complex
