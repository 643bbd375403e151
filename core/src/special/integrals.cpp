// The elliptic and the exponential integral.
#include "special/fits.hpp"
#include "special/formulas.hpp"

namespace trine::special::formulas {

/// Each step of the arithmetic-geometric mean is a Landen transformation, which about squares the modulus. A
/// polynomial takes over once that is at most an eighth.
Expr ellipk(Expr x) {
  const Variable arithmetic(constant_like(x, 1));
  const Variable geometric(sqrt(1 - x));
  const auto is_far = [&](Expr /*step*/) {
    return abs(*arithmetic - *geometric) * 8 > *arithmetic + *geometric && x < 1;
  };
  count_while(constant_like(x, 0), is_far, [&](Expr /*step*/) {
    const Expr product = *arithmetic * *geometric;
    arithmetic.set((*arithmetic + *geometric) * 0.5);
    geometric.set(sqrt(product));
  });
  const Expr inverse = 1 / (*arithmetic + *geometric);
  const Expr modulus = (*arithmetic - *geometric) * inverse;
  return select(x == 1, infinity, select(x == -infinity, 0, fits::ellipk(modulus * modulus) * inverse));
}

Expr exp1(Expr x) {
  const Lazy far = [&] {
    const Expr inverse = 1 / x;
    return fits::exp1_tail(sqrt(inverse)) * inverse * exp(-x);
  };
  return piecewise(x, {{x > 1, far}}, [&] { return fits::exp1(x) - log(x); });
}

}  // namespace trine::special::formulas
