// The special functions that NumPy has.
#include <array>
#include <cstddef>
#include <numbers>

#include <trine/elementwise.hpp>

#include "ir/complex_math.hpp"
#include "ops/apply.hpp"

namespace trine {

using namespace detail;
using ir::Expr;
using ir::Value;

namespace {

/// The first terms of a power series that begins with 1. `ratio(k)` is coefficient k over the one before it.
template <std::size_t terms>
Expr series(Expr x, double (*ratio)(double k)) {
  std::array<double, terms> coefficients{1};
  for (std::size_t k = 1; k < terms; ++k)
    coefficients.at(k) = coefficients.at(k - 1) * ratio(static_cast<double>(k));
  Expr total = constant_like(x, coefficients.back());
  for (std::size_t k = terms - 1; k-- > 0;) total = total * x + coefficients.at(k);
  return total;
}

/// The Taylor series up to 20, and the asymptotic one beyond. Neither has a negative term, and what each
/// leaves out is below a rounding of float64. They are branches, since each is long.
Value lower_i0(const Call& call) {
  ir::Builder& builder = call.builder;
  // The result overflows long before 1000, and an infinite size would give NaN.
  const Expr size = minimum(abs(cast(call[0].re, TRINE_TYPE_f64)), 1000);
  const Expr result = builder.emit(TRINE_OP_variable, TRINE_TYPE_f64);
  const auto set_if = [&](Expr condition, const auto& formula) {
    const Expr region = builder.emit(TRINE_OP_begin_if, TRINE_TYPE_u8, condition.id);
    builder.emit(TRINE_OP_assign, result.type, result.id, formula().id);
    builder.emit(TRINE_OP_end, TRINE_TYPE_u8, region.id);
  };
  const auto taylor = [](double k) { return 1 / (4 * k * k); };
  set_if(size <= 8, [&] { return series<23>(size * size, taylor); });
  set_if(size > 8 && size <= 20, [&] { return series<36>(size * size, taylor); });
  set_if(size > 20 || is_nan(size), [&] {
    const Expr tail = series<26>(1 / size, [](double k) { return (2 * k - 1) * (2 * k - 1) / (8 * k); });
    // The whole exponential would overflow before the result does.
    const Expr root = exp(size * 0.5);
    return root * (tail / sqrt(size * (2 * std::numbers::pi))) * root;
  });
  return cast(builder.emit(TRINE_OP_read, result.type, result.id), call[0].re.type);
}

Value lower_sinc(const Call& call) {
  const Expr re = call[0].re * std::numbers::pi;
  if (!call[0].is_complex()) return select(re == 0, 1, sin(re) / re);
  const Value z(re, call[0].im * std::numbers::pi);
  return choose(z.re == 0 && z.im == 0, Value(constant_like(re, 1)).as_complex(),
                ir::complex::divide(ir::complex::sin(z), z));
}

/// Unlike NumPy's ufuncs, these functions take integers of any width to float64.
Array special(const char* name, Takes takes, Lowering lower, Array& x) {
  const Argument argument(x);
  const DType dtype = working_dtype(takes, average_of(argument.dtype()), name);
  return apply({name, lower, dtype, dtype}, {{argument, dtype}});
}

}  // namespace

Array i0(Array x) { return special("i0", Takes::real_inexact, lower_i0, x); }
Array sinc(Array x) { return special("sinc", Takes::inexact, lower_sinc, x); }

}  // namespace trine
