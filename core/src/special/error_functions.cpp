// The error function's relatives, and the normal distribution.
#include <numbers>

#include "special/fits.hpp"
#include "special/formulas.hpp"

namespace trine::special::formulas {
namespace {

using std::numbers::sqrt2;

Expr erfcx_of_positive(Expr x) {
  const Expr finite = minimum(x, 0x1p100);
  const Expr ratio = finite / (finite + 4);
  return fma(ratio, fits::erfcx(ratio), 0.5) / (x + 0.5);
}

/// `exp(factor * x^2)` for a factor of 1 or -1/2. The exponential would magnify a rounding of the square.
Expr exp_of_square(Expr x, double factor) {
  const Expr size = minimum(abs(x), 40);
  return exp(exact_product(size, size * factor));
}

/// `erfinv(x) / x`, from `w = -log(1 - x^2)`, which callers can give accurately where x rounds to 1.
Expr erfinv_ratio(Expr w) {
  return piecewise(w, {{w < 6.25, [&] { return fits::erfinv(w); }}}, [&] {
    const Expr logarithm = log(w);
    const Expr factor = piecewise(w, {{w < 40, [&] { return fits::erfinv_tail(logarithm); }}},
                                  [&] { return fits::erfinv_far_tail(minimum(logarithm, 6.62)); });
    return sqrt(w) * factor;
  });
}

}  // namespace

Expr erf(Expr x) { return ir::erf(x); }
Expr erfc(Expr x) { return ir::erfc(x); }

Expr erfcx(Expr x) {
  const Expr mirrored = erfcx_of_positive(abs(x));
  return except(mirrored, x < 0, [&] { return fma(exp_of_square(x, 1), 2, -mirrored); });
}

Expr erfinv(Expr x) { return x * erfinv_ratio(-log(fma(x, -x, 1))); }

Expr ndtr(Expr x) {
  return piecewise(x, {{abs(x) < 1, [&] { return fma(x, fits::ndtr(x * x), 0.5); }}}, [&] {
    const Expr tail = erfcx_of_positive(abs(x) * (sqrt2 / 2)) * 0.5 * exp_of_square(x, -0.5);
    return select(x < 0, tail, 1 - tail);
  });
}

Expr ndtri(Expr x) { return fma(x, 2, -1) * sqrt2 * erfinv_ratio(-log(4 * x * (1 - x))); }

Expr log_ndtr(Expr x) {
  const Lazy left = [&] { return fma(x, x * -0.5, log(erfcx_of_positive(x * (-sqrt2 / 2)) * 0.5)); };
  return piecewise(x, {{x <= -1, left}}, [&] { return log1p(-ndtr(-x)); });
}

}  // namespace trine::special::formulas
