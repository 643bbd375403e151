// The special functions that NumPy has.
#include <numbers>

#include <trine/elementwise.hpp>

#include "ir/complex_math.hpp"
#include "ops/apply.hpp"
#include "special/formulas.hpp"

namespace trine {

using namespace detail;
using ir::Expr;
using ir::Value;

namespace {

Value lower_i0(const Call& call) { return special::formulas::i0(call[0].re); }

Value lower_sinc(const Call& call) {
  const Expr re = call[0].re * std::numbers::pi;
  if (!call[0].is_complex()) return select(re == 0, 1, sin(re) / re);
  const Value z(re, call[0].im * std::numbers::pi);
  return choose(z.re == 0 && z.im == 0, Value(constant_like(re, 1)).as_complex(),
                ir::complex::divide(ir::complex::sin(z), z));
}

/// Unlike NumPy's ufuncs, these functions take integers of any width to float64.
Array widening(const char* name, Takes takes, Lowering lower, Array& x) {
  const Argument argument(x);
  const DType dtype = working_dtype(takes, average_of(argument.dtype()), name);
  return apply({name, lower, dtype, dtype}, {{argument, dtype}});
}

}  // namespace

Array i0(Array x) { return widening("i0", Takes::real_inexact, lower_i0, x); }
Array sinc(Array x) { return widening("sinc", Takes::inexact, lower_sinc, x); }

}  // namespace trine
