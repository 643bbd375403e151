// The incomplete gamma and beta functions, in float64. Each finds the tail that lies away from the mean as
// its leading power times a series or a continued fraction. Those take ever more terms as the shapes grow, so
// large shapes integrate the density by Gauss's rule instead. Where a shape is small, the near tail is close
// to 1, and its complement has a formula of its own.
#include <cmath>
#include <cstddef>
#include <utility>

#include "special/fits.hpp"
#include "special/formulas.hpp"
#include "special/gamma.hpp"

namespace trine::special::formulas {
namespace {

constexpr double quadrature_from = 100;
constexpr double small_shape = 0.5;

/// The share of a sum below which its terms are dropped, for a result of this type.
double tolerance_for(Expr x) { return x.type == TRINE_TYPE_f32 ? 0x1p-28 : 0x1p-56; }

/// `log(x / a)`. Ratios beyond 2^60 either way give too small a size.
Pair log_of_ratio(const Pair& x, Expr a) {
  const Expr twos = rint(log2(minimum(maximum(x.high / a, 0x1p-60), 0x1p60)));
  // Rounding to float32 makes the power exact, and the quarters keep the sum in range.
  const Expr near = a * 0.25 * widened(cast(exp2(twos), TRINE_TYPE_f32));
  const Pair quarter{x.high * 0.25, x.low * 0.25};
  const Expr zero = constant_like(a, 0);
  const Pair above = quarter - Pair{near, zero};
  const Pair below = quarter + Pair{near, zero};
  // The rest of the logarithm is 2 atanh(z).
  const Expr z = above.high / below.high;
  const Expr z_low = (above - below * z).high / below.high;
  const Pair square = exact_product(z, z);
  const Pair cube = square * z;
  const Expr third = cube.high * (1.0 / 3);
  const Expr third_low = (fma(third, -3, cube.high) + cube.low) * (1.0 / 3);
  const Expr rest =
      fma(cube.high * square.high, fits::atanh_rest(square.high), fma(z_low, square.high, z_low));
  const Pair half = exact_sum(z, third) + Pair{rest + third_low, zero};
  return Pair{twos * fits::log_of_two[0], zero} + Pair{twos * fits::log_of_two[1], zero} +
         Pair{2 * half.high, 2 * half.low};
}

/// `x^a exp(-x) / gamma(1 + a)`
Expr poisson_term(Expr a, const Pair& x) {
  const Lazy small = [&] {
    const auto [numerator, denominator] = factorial(a);
    // The whole exponential would vanish before the result does.
    const Expr half = exp(x.high * -0.5);
    const Expr term = pow(minimum(x.high, 2000), a) * (denominator / numerator) * half * half;
    return except(term, x.low != 0, [&] { return fma(term, x.low / x.high * (a - x.high), term); });
  };
  return piecewise(a, {{a < products_below, small}}, [&] {
    // These terms cancel, and the exponential magnifies what is left of their roundings.
    const Pair exponent = log_of_ratio(x, a) * a + (Pair{a, constant_like(a, 0)} - x);
    // Only a rounding makes the exponent positive.
    const Expr power = select(exponent.high > 0, 1, select(exponent.high > -750, exp(exponent), 0));
    return power * exp(-stirling_rest(a)) / (root_of_two_pi * sqrt(a));
  });
}

/// `x^a y^b binomial(a, b)`, where y is `1 - x`.
Expr binomial_term(Expr a, Expr b, Expr x, const Pair& y) {
  const Pair sum = exact_sum(a, b);
  const Lazy small = [&] { return pow(x, a) * binomial(a, b) * fma(b, y.low / y.high, 1) * pow(y.high, b); };
  return piecewise(a, {{sum.high < products_below, small}}, [&] {
    // As in Loader's method, it is two Poisson terms over that of the sum at its own mean.
    const Expr whole = root_of_two_pi * sqrt(sum.high) * exp(stirling_rest(sum.high));
    return poisson_term(a, sum * x) * whole * poisson_term(b, sum * y.high + sum * y.low);
  });
}

/// `n(1) / (d(1) + n(2) / (d(2) + ...))` by Steed's method, where `terms(k)` gives `n(k)` and `d(k)`.
Expr continued_fraction(Expr model, double tolerance, const std::function<Fraction(Expr k)>& terms) {
  const Fraction first = terms(constant_like(model, 1));
  const Variable ratio(1 / first.denominator);
  const Variable step(first.numerator * *ratio);
  const Variable total(*step);
  count_while(
      constant_like(model, 2), [&](Expr /*k*/) { return abs(*step) > abs(*total) * tolerance; },
      [&](Expr k) {
        const auto [numerator, denominator] = terms(k);
        const Expr carried = numerator * *ratio;
        ratio.set(1 / (denominator + carried));
        step.set(*step * (-carried * *ratio));
        total.set(*total + *step);
      });
  return *total;
}

/// `exp(x) - 1 - x`, up to a size of 1.25.
Expr exp_rest(Expr x) { return x * x * fits::exp_rest(x); }

/// The integral of `exp(-slope t - bend(t))` from 0 on, where the bend starts as `curvature t^2 / 2`.
Expr tail_integral(Expr slope, Expr curvature, const std::function<Expr(Expr t)>& bend) {
  // A parabola would be down by `depth` at the end. From `quadrature_from` on, the exponent is down by
  // over 37.
  constexpr double depth = 52;
  const Expr length = 2 * depth / (slope + hypot(slope, std::sqrt(2 * depth) * sqrt(curvature)));
  const auto height = [&](Expr t) { return exp(-fma(slope, t, bend(t))); };
  const Variable total(constant_like(slope, 0));
  count_while(
      constant_like(slope, 0), [](Expr k) { return k < fits::gauss_nodes.size(); },
      [&](Expr k) {
        // An elementwise program has no table to read from.
        Expr node = k;
        Expr weight = k;
        for (std::size_t place = 0; place < fits::gauss_nodes.size(); ++place) {
          const Expr is_this = k == static_cast<double>(place);
          node = select(is_this, fits::gauss_nodes.at(place), node);
          weight = select(is_this, fits::gauss_weights.at(place), weight);
        }
        total.set(fma(weight, height(length * node) + height(length * (1 - node)), *total));
      });
  return *total * length;
}

/// `1 - exp(exponent) (1 + a sum(c(k) / (a + k)))` over k from 1, where `ratio(k)` is `c(k) / c(k - 1)` times
/// k.
Expr small_complement(Expr a, Expr exponent, double tolerance, const std::function<Expr(Expr k)>& ratio) {
  const Variable coefficient(constant_like(a, 1));
  const Variable total(constant_like(a, 0));
  count_while(
      constant_like(a, 1), [&](Expr /*k*/) { return abs(*coefficient) > tolerance; },
      [&](Expr k) {
        const Expr term = *coefficient * ratio(k) / (k * (a + k));
        coefficient.set(term * (a + k));
        total.set(*total + term);
      });
  const Expr growth = expm1(exponent);
  return -fma(a * *total, growth + 1, growth);
}

/// `-gammaln(1 + a)` for a small shape.
Expr log_of_inverse_factorial(Expr a) { return log1p(a * fits::rgamma(a)); }

/// `sum(x^k / ((a + 1) ... (a + k)))`, as one fraction. Below `quadrature_from`, its parts stay in range.
Expr gamma_series(Expr a, Expr x, double tolerance) {
  const Expr one = constant_like(a, 1);
  const Variable power(one);
  const Variable numerator(one);
  const Variable denominator(one);
  count_while(
      one, [&](Expr /*k*/) { return *power > *numerator * tolerance; },
      [&](Expr k) {
        power.set(*power * x);
        numerator.set(fma(*numerator, a + k, *power));
        denominator.set(*denominator * (a + k));
      });
  return *numerator / *denominator;
}

Expr regular_gamma(Expr a, Expr x, bool upper, double tolerance) {
  const Expr is_large = a >= quadrature_from;
  // The series has no negative term, and for a small x it is quicker than the continued fraction.
  const Expr finds_lower = x < maximum(a, upper ? 1 : 8);
  const Lazy usual = [&] {
    const Lazy by_quadrature = [&] {
      const Expr direction = select(finds_lower, constant_like(x, -1), 1);
      return a * tail_integral(abs(a - x), x, [&](Expr t) { return x * exp_rest(direction * t); });
    };
    const Lazy by_fraction = [&] {
      const auto terms = [&](Expr k) { return Fraction{k * (a - k), (x - a) + fma(k, 2, 1)}; };
      return a / (x - a + 1 + continued_fraction(x, tolerance, terms));
    };
    const Lazy by_series = [&] { return gamma_series(a, x, tolerance); };
    const Expr tail = poisson_term(a, {x, constant_like(x, 0)}) *
                      piecewise(x, {{is_large, by_quadrature}, {finds_lower, by_series}}, by_fraction);
    return select(upper ? !finds_lower : finds_lower, minimum(tail, 1), 1 - tail);
  };
  if (!upper) return usual();
  const Lazy complement = [&] {
    return small_complement(a, fma(a, log(x), log_of_inverse_factorial(a)), tolerance,
                            [&](Expr) { return -x; });
  };
  return piecewise(x, {{a < small_shape && finds_lower, complement}}, usual);
}

Expr incomplete_gamma(Expr a, Expr x, bool upper) {
  const Expr least = minimum(a, x);
  const Expr is_past = x > a;
  const Expr limit = select(least >= 0 && a != x, cast(upper ? !is_past : is_past, x.type), not_a_number);
  return except(limit, least > 0 && maximum(a, x) < infinity,
                [&] { return cast(regular_gamma(widened(a), widened(x), upper, tolerance_for(x)), x.type); });
}

/// `log(x^a gamma(a + b) / gamma(b))`, with an error that shrinks with a.
Expr log_of_rising_power(Expr a, Expr b, Expr x) {
  // The recurrence raises b to where Stirling's formula holds. Its product is kept as the excess over 1.
  const Variable excess(constant_like(a, 0));
  const Variable raised(b);
  count_while(
      b, [](Expr factor) { return factor < stirling_from; },
      [&](Expr factor) {
        excess.set(fma(a / factor, *excess + 1, *excess));
        raised.set(factor + 1);
      });
  const Expr u = 1 / *raised;
  const Expr v = 1 / (*raised + a);
  const Expr rests = fma(u * (u + v), fits::stirling.slope(u * u, v * v), fits::stirling(v * v)) * u * v;
  return fma(*raised - 0.5, log1p(a * u), -a) + a * (log(x * (*raised + a)) - rests) - log1p(*excess);
}

/// The lower tail over `x^a y^b / (a beta(a, b))`, by the even part of the usual continued fraction, in which
/// nothing cancels once `gap = a y - b x` is known.
Expr beta_fraction(Expr a, Expr b, Expr x, Expr y, Expr gap, double tolerance) {
  const Expr one = constant_like(a, 1);
  const Expr first_inverse = 1 / (a + 1);
  const Variable inverse(first_inverse);
  const auto terms = [&](Expr k) {
    const Expr before = *inverse;
    const Expr after = 1 / (a + fma(k, 2, 1));
    inverse.set(after);
    const Expr shared = k * ((b - k) * x);
    const Expr numerator =
        select(k == 1, one, a + (k - 1)) * before * ((a + b + (k - 1)) * x * before) * shared;
    return Fraction{numerator, fma(shared, before, k) + (a + k) * after * (gap + fma(k, y + 1, 1))};
  };
  return 1 / ((gap + 1) * first_inverse + continued_fraction(a, tolerance, terms));
}

Expr regular_beta(Expr given_a, Expr given_b, Expr given_x, double tolerance) {
  const Pair given_y = exact_sum(constant_like(given_x, 1), -given_x);
  const Expr given_gap = (given_y * given_a - exact_product(given_x, given_b)).high;
  const Expr sum = given_a + given_b;
  // The fraction converges quickly up to x = (a + 1) / (a + b + 2). Beyond, the two sides change places.
  const Expr flips = given_gap * (sum + 2) < given_a - given_b;
  const Expr a = select(flips, given_b, given_a);
  const Expr b = select(flips, given_a, given_b);
  const Expr x = select(flips, given_y.high, given_x);
  const Expr y = select(flips, given_x, given_y.high);
  const Expr gap = select(flips, -given_gap, given_gap);
  const Lazy complement = [&] {
    const Expr exponent = log_of_rising_power(a, b, x) + log_of_inverse_factorial(a);
    return small_complement(a, exponent, tolerance, [&](Expr k) { return (k - b) * x; });
  };
  return piecewise(x, {{flips && a < small_shape, complement}}, [&] {
    const Lazy by_quadrature = [&] {
      // The variable is the logit of x.
      const auto bend = [&](Expr t) { return sum * log1p(fma(x, exp_rest(-y * t), y * exp_rest(x * t))); };
      return a * tail_integral(gap, sum * x * y, bend);
    };
    const Expr rest = piecewise(x, {{minimum(a, b) >= quadrature_from, by_quadrature}},
                                [&] { return beta_fraction(a, b, x, y, gap, tolerance); });
    const Expr tail = minimum(binomial_term(given_a, given_b, given_x, given_y) * (b / sum * rest), 1);
    return select(flips, 1 - tail, tail);
  });
}

}  // namespace

Expr gammainc(Expr a, Expr x) { return incomplete_gamma(a, x, false); }
Expr gammaincc(Expr a, Expr x) { return incomplete_gamma(a, x, true); }

Expr betainc(Expr a, Expr b, Expr x) {
  const Expr least = minimum(a, b);
  const Expr is_regular = least > 0 && maximum(a, b) < infinity;
  // With a shape of 0 or infinity, all the weight lies at one end.
  const Expr is_valid = least >= 0 && x >= 0 && x <= 1 && (is_regular || a != b);
  const Expr limit = select(is_valid, cast(x == 1 || (x > 0 && a < b), x.type), not_a_number);
  return except(limit, is_regular && x > 0 && x < 1, [&] {
    return cast(regular_beta(widened(a), widened(b), widened(x), tolerance_for(x)), x.type);
  });
}

}  // namespace trine::special::formulas
