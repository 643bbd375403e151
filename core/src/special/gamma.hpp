// The parts of the gamma function from which the beta function and the incomplete ones are made.
#pragma once

#include <numbers>

#include "special/toolkit.hpp"

namespace trine::special {

/// Below this, the gamma function is a product of its recurrence's factors, so that factorials are exact.
inline constexpr double products_below = 24;
inline constexpr double stirling_from = 8;
inline constexpr double root_of_two_pi = std::numbers::sqrt2 / std::numbers::inv_sqrtpi;

/// What Stirling's formula lacks of `gammaln(x)`, from `stirling_from` on.
Expr stirling_rest(Expr x);

/// A quotient that is put off, so that several can share one division.
struct Fraction {
  Expr numerator;
  Expr denominator;
};
/// `gamma(1 + x)`, from 0 up to `products_below`.
Fraction factorial(Expr x);
/// `gamma(1 + a + b) / (gamma(1 + a) gamma(1 + b))`, for such a sum.
Expr binomial(Expr a, Expr b);

/// `sin(pi x)`
Expr sine_of_half_turns(Expr x);

}  // namespace trine::special
