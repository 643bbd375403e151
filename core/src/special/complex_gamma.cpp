// The gamma and digamma functions of complex numbers, in float64. The recurrence moves an argument out to
// where Stirling's series holds, and one in the left half-plane is reflected.
#include <array>
#include <cmath>
#include <cstddef>

#include "ir/complex_math.hpp"
#include "special/formulas.hpp"
#include "special/gamma.hpp"

namespace trine::special::formulas::of_complex {
namespace {

using ir::Value;
using ir::complex::divide, ir::complex::multiply;
using std::numbers::pi;

constexpr double series_from = 10;
/// Bernoulli's numbers of the even indices from 2 on.
constexpr std::array bernoulli{1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                               5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};

Value plus(const Value& a, const Value& b) { return {a.re + b.re, a.im + b.im}; }
Value minus(const Value& a, const Value& b) { return {a.re - b.re, a.im - b.im}; }

/// The sum of `bernoulli(k) / divisor(k) * square^(k / 2 - 1)`.
Value series(const Value& square, double (*divisor)(double k)) {
  Value total = Value(constant_like(square.re, 0)).as_complex();
  for (std::size_t place = bernoulli.size(); place-- > 0;) {
    total = multiply(total, square);
    total.re = total.re + bernoulli.at(place) / divisor(2 * static_cast<double>(place + 1));
  }
  return total;
}

class ComplexVariable {
 public:
  explicit ComplexVariable(const Value& initial) : re_(initial.re), im_(initial.as_complex().im) {}

  Value operator*() const { return {*re_, *im_}; }
  void set(const Value& value) const {
    re_.set(value.re);
    im_.set(value.im);
  }

 private:
  Variable re_;
  Variable im_;
};

/// The argument z, or `1 - z` if z is on the left, moved out by the recurrence, which `step` is shown.
Value moved_out(const Value& z, const std::function<void(const Value&)>& step) {
  const Expr im = select(z.re < 0, -z.im, z.im);
  const Variable re(select(z.re < 0, 1 - z.re, z.re));
  count_while(
      *re, [&](Expr x) { return fma(x, x, im * im) < series_from * series_from; },
      [&](Expr x) {
        step({x, im});
        re.set(x + 1);
      });
  return {*re, im};
}

/// At the poles, the result is NaN.
Value finished(const Value& z, const Value& result, trine_type type) {
  const Expr is_pole = z.im == 0 && z.re <= 0 && z.re == rint(z.re);
  return {cast(select(is_pole, not_a_number, result.re), type),
          cast(select(is_pole, not_a_number, result.im), type)};
}

}  // namespace

Value gamma(const Value& given) {
  const Value z(widened(given.re), widened(given.im));
  const ComplexVariable product(constant_like(z.re, 1));
  const Value far = moved_out(z, [&](const Value& factor) { product.set(multiply(*product, factor)); });
  const Value inverse = ir::complex::reciprocal(far);
  const Value rest =
      multiply(series(multiply(inverse, inverse), [](double k) { return k * (k - 1); }), inverse);
  const Value logarithm = plus(minus(multiply({far.re - 0.5, far.im}, ir::complex::log(far)), far), rest);
  const ComplexVariable result(
      multiply(divide(ir::complex::exp(logarithm), *product), constant_like(z.re, root_of_two_pi)));
  when(z.re < 0, [&] {
    // The growth of sin(pi z) goes into the exponent, since it may overflow by itself.
    const Expr growth = abs(z.im) * pi;
    const Expr fading = expm1(-2 * growth);
    const Expr offset = z.re - 2 * rint(z.re * 0.5);
    const Value sine(sine_of_half_turns(z.re) * (2 + fading), cos(offset * pi) * copysign(fading, z.im));
    const Value power = ir::complex::exp({-logarithm.re - growth, -logarithm.im});
    result.set(multiply(multiply(divide(*product, sine), constant_like(z.re, root_of_two_pi)), power));
  });
  return finished(z, *result, given.re.type);
}

Value digamma(const Value& given) {
  const Value z(widened(given.re), widened(given.im));
  const ComplexVariable result(constant_like(z.re, 0));
  const Value far =
      moved_out(z, [&](const Value& term) { result.set(minus(*result, ir::complex::reciprocal(term))); });
  const Value inverse = ir::complex::reciprocal(far);
  Value rest = multiply(series(multiply(inverse, inverse), [](double k) { return k; }), inverse);
  rest.re = rest.re + 0.5;
  result.set(plus(*result, minus(ir::complex::log(far), multiply(rest, inverse))));
  when(z.re < 0, [&] {
    const Value tangent = ir::complex::tan({(z.re - rint(z.re)) * pi, z.im * pi});
    result.set(minus(*result, divide(Value(constant_like(z.re, pi)).as_complex(), tangent)));
  });
  // The real formula keeps its accuracy at the function's zeros, which all lie on the real axis.
  when(z.im == 0, [&] { result.set(Value(formulas::digamma(z.re)).as_complex()); });
  return finished(z, *result, given.re.type);
}

}  // namespace trine::special::formulas::of_complex
