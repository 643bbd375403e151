// The gamma function, its logarithm and that one's derivative. A small argument is moved by the recurrence to
// where a polynomial holds, a large one has Stirling's series, and a negative one is reflected.
#include "special/gamma.hpp"

#include <cmath>

#include "special/fits.hpp"
#include "special/formulas.hpp"

namespace trine::special {
namespace {

using std::numbers::pi;

/// The product of `first`, `first + 1` and so on, below `end`.
Expr rising_product(Expr first, Expr end) {
  const Variable product(constant_like(first, 1));
  count_while(
      first, [&](Expr factor) { return factor < end; }, [&](Expr factor) { product.set(*product * factor); });
  return *product;
}

/// Between `gamma(x)` and `gamma(base + offset)`, where the offset is that from the nearest integer.
Expr recurrence_factor(Expr x, Expr offset, double base) {
  const Expr moved = offset + base;
  return rising_product(minimum(x, moved), maximum(x, moved) - 0.5);
}

/// `1 / gamma(1 + offset)`
Expr inverse_factorial(Expr offset) { return fma(offset, fits::rgamma(offset), 1); }

}  // namespace

Expr stirling_rest(Expr x) {
  const Expr inverse = 1 / x;
  return inverse * fits::stirling(inverse * inverse);
}

Fraction factorial(Expr x) {
  const Expr offset = x - rint(x);
  return {rising_product(offset + 1, x + 0.5), inverse_factorial(offset)};
}

Expr binomial(Expr a, Expr b) {
  const Pair sum = exact_sum(a, b);
  const Fraction whole = factorial(sum.high);
  const Fraction left = factorial(a);
  const Fraction right = factorial(b);
  const Expr rounded = whole.numerator * left.denominator * right.denominator /
                       (whole.denominator * left.numerator * right.numerator);
  // The logarithm is close to the slope of `gammaln`, which magnifies the rounding of a large sum.
  return except(rounded, sum.high > 2 && sum.low != 0,
                [&] { return fma(rounded * sum.low, log(sum.high + 0.5), rounded); });
}

Expr sine_of_half_turns(Expr x) {
  const Expr whole = rint(x);
  const Expr sine = sin((x - whole) * pi);
  return select(whole == 2 * rint(whole * 0.5), sine, -sine);
}

Expr formulas::gamma(Expr x) {
  const Expr offset = x - rint(x);
  const Lazy small = [&] {
    const Expr factor = recurrence_factor(x, offset, 1);
    const Expr rises = x > 1;
    return select(rises, factor, 1) / (inverse_factorial(offset) * select(rises, 1, factor));
  };
  const Expr value = piecewise(x, {{abs(x) < products_below, small}}, [&] {
    // Beyond this limit the result is out of range, and the exponential would vanish beside an infinite
    // power.
    const Expr size = minimum(abs(x), x.type == TRINE_TYPE_f32 ? 50 : 200);
    // The whole power would overflow before the result does.
    const Expr root = pow(size, fma(size, 0.5, -0.25));
    const Expr rest = root * exp(-size) * (root_of_two_pi * exp(stirling_rest(size)));
    return except(rest * root, x < 0, [&] { return pi / (sine_of_half_turns(x) * size * rest) / root; });
  });
  return select(x < 0 && x == rint(x), not_a_number, value);
}

Expr formulas::gammaln(Expr x) {
  const Expr size = abs(x);
  const Lazy small = [&] {
    const Expr offset = x - rint(x);
    const Expr logarithm = log(abs(recurrence_factor(x, offset, 2)));
    return fma(offset, fits::gammaln(offset), select(x > 2, logarithm, -logarithm)) + 0;
  };
  return piecewise(x, {{size < stirling_from, small}}, [&] {
    const Expr positive = fma(size - 0.5, log(size) - 1, stirling_rest(size) + (std::log(2 * pi) - 1) / 2);
    return except(positive, x < 0, [&] {
      const Expr reflected = log(pi / abs(x * sine_of_half_turns(x))) - positive;
      return select(x == rint(x), select(x == -infinity, x, infinity), reflected);
    });
  });
}

Expr formulas::digamma(Expr x) {
  const Expr positive = select(x < 0, 1 - x, x);
  const Lazy small = [&] {
    // The recurrence's reciprocals are summed as one fraction.
    const Expr offset = positive - floor(positive);
    const auto [high, middle, low] = fits::digamma_root_less_one;
    const Expr base = offset + 1;
    const Expr near = (offset - high - middle - low) * fits::digamma(offset);
    const Variable numerator(select(positive < 1, fma(near, positive, -base), near));
    const Variable denominator(select(positive < 1, base * positive, base));
    count_while(
        base, [&](Expr term) { return term < positive - 0.5; },
        [&](Expr term) {
          numerator.set(fma(*numerator, term, *denominator));
          denominator.set(*denominator * term);
        });
    return *numerator / *denominator;
  };
  const Expr value = piecewise(x, {{positive < stirling_from, small}}, [&] {
    const Expr inverse = 1 / positive;
    return log(positive) - inverse * fma(inverse, fits::digamma_tail(inverse * inverse), 0.5);
  });
  return except(value, x < 0,
                [&] { return select(x == rint(x), not_a_number, value - pi / tan((x - rint(x)) * pi)); });
}

}  // namespace trine::special
