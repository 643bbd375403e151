// The logistic function, and the terms of entropies.
#include "ir/complex_math.hpp"
#include "special/formulas.hpp"

namespace trine::special::formulas {
namespace {

/// `log(x / y)` of two numbers that are not negative, given their difference. A plain quotient would lose the
/// digits of a result near 0, or leave the range.
Expr log_of_ratio(Expr x, Expr y, Expr difference) {
  const Expr excess = abs(difference) / minimum(x, y);
  return except(copysign(log1p(excess), difference), is_infinite(excess), [&] { return log(x) - log(y); });
}

}  // namespace

Expr expit(Expr x) {
  const Expr small = exp(-abs(x));
  return select(x < 0, small, 1) / (1 + small);
}

Expr logit(Expr x) { return select(x < 0 || x > 1, not_a_number, log_of_ratio(x, 1 - x, fma(x, 2, -1))); }

Expr log_expit(Expr x) { return -log1p(exp(-abs(x))) - select(x < 0, -x, 0); }

Expr entr(Expr x) { return select(x <= 0, select(x == 0, constant_like(x, 0), -infinity), -x * log(x)); }

Expr rel_entr(Expr a, Expr b) {
  const Expr least = minimum(a, b);
  const Expr limit = select(a == 0 && b >= 0, constant_like(a, 0), infinity);
  return select(least <= 0, limit, a * log_of_ratio(a, b, a - b));
}

Expr xlogy(Expr x, Expr y) { return select(x == 0 && !is_nan(y), 0, x * log(y)); }
Expr xlog1py(Expr x, Expr y) { return select(x == 0 && !is_nan(y), 0, x * log1p(y)); }

namespace of_complex {
namespace {

ir::Value scaled(const ir::Value& x, const ir::Value& y, const ir::Value& logarithm) {
  const Expr zero = constant_like(x.re, 0);
  return choose(x.re == 0 && x.im == 0 && !ir::complex::has_nan(y), {zero, zero},
                ir::complex::multiply(x, logarithm));
}

}  // namespace

ir::Value xlogy(const ir::Value& x, const ir::Value& y) { return scaled(x, y, ir::complex::log(y)); }
ir::Value xlog1py(const ir::Value& x, const ir::Value& y) { return scaled(x, y, ir::complex::log1p(y)); }

}  // namespace of_complex
}  // namespace trine::special::formulas
