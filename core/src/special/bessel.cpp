// Bessel functions of orders 0 and 1. Near 0 each is a polynomial in the square, beside the singular terms of
// its series. Far out it is its asymptotic form times a polynomial in a negative power.
#include <numbers>
#include <utility>

#include "special/fits.hpp"
#include "special/formulas.hpp"

namespace trine::special::formulas {
namespace {

using std::numbers::inv_pi, std::numbers::inv_sqrtpi;

constexpr double oscillating_from = 5;
constexpr double growing_from = 8;

/// The polynomials of one order.
struct Order {
  bool is_odd;
  const Fit &j, &y, &p, &q, &i, &i_near, &i_tail, &k, &k_tail;

  /// J or I near 0.
  Expr first_kind(const Fit& fit, Expr x) const {
    const Expr square = x * x;
    return is_odd ? x * fit(square) : fma(square, fit(square), 1);
  }
  /// From the value at `abs(x)`.
  Expr with_parity(Expr x, Expr value) const { return is_odd ? select(x < 0, -value, value) : value; }
};
constexpr Order zeroth{false,    fits::j0,      fits::y0,      fits::p0, fits::q0,
                       fits::i0, fits::i0_near, fits::i0_tail, fits::k0, fits::k0_tail};
constexpr Order first{true,     fits::j1,      fits::y1,      fits::p1, fits::q1,
                      fits::i1, fits::i1_near, fits::i1_tail, fits::k1, fits::k1_tail};

/// Hankel's form of J, or of Y. The phase is not subtracted from x, where it would be rounded.
Expr wave(const Order& order, Expr x, bool second_kind) {
  const Expr root = 1 / sqrt(x);
  const Expr inverse = root * root;
  const Expr square = inverse * inverse;
  const Expr sine = sin(x);
  const Expr cosine = cos(x);
  Expr along = cosine + sine;
  Expr across = cosine - sine;
  // A higher order, and the second kind, each lag by a quarter turn.
  for (const bool lags : {order.is_odd, second_kind}) {
    if (lags) across = std::exchange(along, -across);
  }
  const Expr total = fma(order.p(square), along, order.q(square) * inverse * across);
  return select(x == infinity, 0, total * (root * inv_sqrtpi));
}

Expr bessel_j(const Order& order, Expr x) {
  return piecewise(x, {{abs(x) < oscillating_from, [&] { return order.first_kind(order.j, x); }}},
                   [&] { return order.with_parity(x, wave(order, abs(x), false)); });
}

Expr bessel_y(const Order& order, Expr x) {
  return piecewise(x, {{x >= oscillating_from, [&] { return wave(order, x, true); }}}, [&] {
    const Expr regular = order.is_odd ? x * order.y(x * x) - 2 * inv_pi / x : order.y(x * x);
    return select(x == 0, -infinity, fma(log(x) * (2 * inv_pi), order.first_kind(order.j, x), regular));
  });
}

Expr bessel_i(const Order& order, Expr x, bool scaled) {
  const Expr size = abs(x);
  const Lazy near = [&] {
    const Expr value = order.first_kind(order.i, x);
    return scaled ? value * exp(-size) : value;
  };
  return piecewise(x, {{size < growing_from, near}}, [&] {
    // The result overflows long before 1000, and an infinite size would give NaN.
    const Expr far = scaled ? size : minimum(size, 1000);
    const Expr root = 1 / sqrt(far);
    const Expr value = order.with_parity(x, order.i_tail(root * root) * root);
    if (scaled) return value;
    // The whole exponential would overflow before the result does.
    const Expr half = exp(far * 0.5);
    return half * value * half;
  });
}

Expr bessel_k(const Order& order, Expr x) {
  const Lazy far = [&] {
    const Expr root = 1 / sqrt(x);
    return order.k_tail(root) * root * exp(-x);
  };
  return piecewise(x, {{x > 1, far}}, [&] {
    const Expr singular = log(x) * order.first_kind(order.i_near, x);
    if (!order.is_odd) return order.k(x * x) - singular;
    return select(x == 0, infinity, fma(x, order.k(x * x), singular) + 1 / x);
  });
}

}  // namespace

Expr j0(Expr x) { return bessel_j(zeroth, x); }
Expr j1(Expr x) { return bessel_j(first, x); }
Expr y0(Expr x) { return bessel_y(zeroth, x); }
Expr y1(Expr x) { return bessel_y(first, x); }
Expr i0(Expr x) { return bessel_i(zeroth, x, false); }
Expr i1(Expr x) { return bessel_i(first, x, false); }
Expr i0e(Expr x) { return bessel_i(zeroth, x, true); }
Expr i1e(Expr x) { return bessel_i(first, x, true); }
Expr k0(Expr x) { return bessel_k(zeroth, x); }
Expr k1(Expr x) { return bessel_k(first, x); }

}  // namespace trine::special::formulas
