// The beta function and its logarithm, in float64. Large arguments take Stirling's formula with its terms
// paired, since the three logarithms of the gamma function would cancel.
#include <cmath>

#include "special/formulas.hpp"
#include "special/gamma.hpp"

namespace trine::special::formulas {
namespace {

using std::numbers::pi;

/// `(x / sum)^x`, made good for the roundings of the sum and the quotient.
Expr power_of_share(Expr x, const Pair& sum) {
  const Expr share = x / sum.high;
  const Expr lost = fma(-share, sum.high, x) - share * sum.low;
  return pow(share, x) * exp(minimum(lost, 700));
}

/// Here and below, `a >= b > 0`.
Expr beta_of_positive(Expr a, Expr b) {
  const Lazy small = [&] { return (b / a + 1) / (binomial(a, b) * b); };
  return piecewise(a, {{a + b < products_below, small}}, [&] {
    const Pair sum = exact_sum(a, b);
    const Expr of_a =
        power_of_share(a, sum) * sqrt(sum.high / a) * exp(stirling_rest(a) - stirling_rest(sum.high));
    const Lazy of_small_b = [&] {
      const auto [numerator, denominator] = factorial(b);
      return numerator / (denominator * b) * exp(b) * pow(sum.high, -b) * (1 - b * sum.low / sum.high);
    };
    const Expr of_b = piecewise(b, {{b < stirling_from, of_small_b}}, [&] {
      return root_of_two_pi / sqrt(b) * exp(stirling_rest(b)) * power_of_share(b, sum);
    });
    return select(sum.high == infinity, 0, of_a * of_b);
  });
}

Expr betaln_of_positive(Expr a, Expr b) {
  const Lazy small = [&] { return log((b / a + 1) / binomial(a, b)) - log(b); };
  return piecewise(a, {{a + b < products_below, small}}, [&] {
    const Expr sum = a + b;
    const Expr of_a = stirling_rest(a) - stirling_rest(sum) - (a - 0.5) * log1p(b / a);
    const Expr of_b = piecewise(
        b, {{b < stirling_from, [&] { return gammaln(b) + b * (1 - log(sum)); }}},
        [&] { return std::log(root_of_two_pi) - 0.5 * log(b) + stirling_rest(b) - b * log1p(a / b); });
    return select(a == infinity, -infinity, of_a + of_b);
  });
}

/// The reflection formula gives each beta function as a factor times, or over, one of positive arguments.
class Reflected {
 public:
  Reflected(Expr a, Expr b)
      : low_(minimum(widened(a), widened(b))),
        high_(maximum(widened(a), widened(b))),
        inverts_(low_ <= 0 && (high_ <= 0 || low_ + high_ >= 1)) {
    const Expr sum = low_ + high_;
    const Expr first = select(inverts_, 1 - low_, high_);
    const Expr second = select(low_ > 0, low_, select(high_ <= 0, 1 - high_, select(inverts_, sum, 1 - sum)));
    smaller_ = minimum(first, second);
    larger_ = maximum(first, second);
  }

  Expr beta() const {
    const Expr value = beta_of_positive(larger_, smaller_);
    return except(value, low_ <= 0, [&] {
      const Expr scale = factor();
      // A divisor may vanish although the quotient is in range.
      const Lazy by_logarithms = [&] {
        return copysign(exp(log(abs(scale)) - betaln_of_positive(larger_, smaller_)), scale);
      };
      const Expr restored = except(select(inverts_, scale / value, scale * value),
                                   inverts_ && value < 0x1p-1022, by_logarithms);
      return select(scale == infinity, scale, restored);
    });
  }

  Expr betaln() const {
    const Expr value = betaln_of_positive(larger_, smaller_);
    return except(value, low_ <= 0, [&] {
      const Expr scale = factor();
      return select(scale == infinity, scale, log(abs(scale)) + select(inverts_, -value, value));
    });
  }

 private:
  Expr factor() const {
    const auto within_a_turn = [](Expr x) { return x - 2 * rint(x * 0.5); };
    const Expr sum = low_ + high_;
    const Expr of_sum = sine_of_half_turns(within_a_turn(low_) + within_a_turn(high_));
    const Expr of_low = sine_of_half_turns(low_);
    const Expr of_high = sine_of_half_turns(high_);
    const Expr inverted = select(high_ > 0, pi / high_, pi * of_sum / (of_high * (1 - sum)));
    // At two integers, poles above and below may cancel.
    const Expr cancels = of_high == 0 && !inverts_;
    const Expr limit = select(cancels, 1 - 2 * abs(within_a_turn(high_)), infinity);
    const Expr is_pole = of_low == 0 || (of_high == 0 && high_ <= 0);
    return select(is_pole, limit, select(inverts_, inverted, of_sum) / of_low);
  }

  Expr low_;
  Expr high_;
  Expr inverts_;
  Expr smaller_;  ///< Of the positive arguments.
  Expr larger_;
};

}  // namespace

Expr beta(Expr a, Expr b) { return cast(Reflected(a, b).beta(), a.type); }
Expr betaln(Expr a, Expr b) { return cast(Reflected(a, b).betaln(), a.type); }

}  // namespace trine::special::formulas
