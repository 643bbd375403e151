// Rounding and the transcendental functions.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <numbers>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/error.hpp>
#include <trine/manipulation.hpp>

#include "ir/complex_math.hpp"
#include "ops/apply.hpp"

namespace trine {

using namespace detail;
using ir::Value;

namespace {

template <trine_opcode opcode>
Value lower_rounding(const Call& call) {
  return is_inexact(call.dtype) ? by_parts<opcode>(call) : call[0];
}

template <trine_opcode opcode, Value (*of_complex)(const Value&)>
Value real_or_complex(const Call& call) {
  return is_complex(call.dtype) ? of_complex(call[0]) : by_opcode<opcode>(call);
}

Value lower_radians(const Call& call) { return call[0].re * (std::numbers::pi / 180); }

Value lower_degrees(const Call& call) {
  // NumPy divides in the array's own precision.
  return call[0].re * (call.dtype == float32 ? 180 / std::numbers::pi_v<float> : 180 / std::numbers::pi);
}

/// To a multiple of 10 to the power `digits`, in integers, since float64 would lose the last digits. Like a
/// cast from floats, it saturates.
Array round_long_integers(const Array& x, double digits) {
  if (digits > 19) return zeros_like(x);
  std::uint64_t unit = 1;
  for (int digit = 0; digit < static_cast<int>(digits); ++digit) unit *= 10;
  const Array size = astype(abs(x), uint64);
  const Array quotient = floor_divide(size, unit);
  // An odd quotient turns a tie upward.
  const Array units = quotient + (size - quotient * unit + (quotient & 1) > unit / 2);
  const std::uint64_t highest = x.dtype() == uint64 ? UINT64_MAX : INT64_MAX;
  const Array fitting = units <= highest / unit;
  if (x.dtype() == uint64) return where(fitting, units * unit, highest);
  const Array multiple = astype(units * unit, int64);
  return where(x < 0, where(fitting, -multiple, INT64_MIN), where(fitting, multiple, INT64_MAX));
}

/// By scaling, in the array's own dtype if that holds the scale, which gives NumPy's bits.
Array round_reals(const Array& x, std::int64_t decimals) {
  const double digits = std::abs(static_cast<double>(decimals));
  const double scale = std::pow(10.0, std::min<double>(digits, DBL_MAX_10_EXP));
  const DType own = average_of(x.dtype());
  const Array values = in_dtype(x, scale > largest_of(own) ? float64 : own);
  if (decimals < 0) {
    if (digits > DBL_MAX_10_EXP) return where(isfinite(values), values * 0, values);
    return round(values / scale) * scale;
  }
  // The smallest numbers have more decimals than one scale can reach.
  const double rest = std::pow(10.0, std::clamp<double>(digits - DBL_MAX_10_EXP, 0, DBL_MAX_10_EXP));
  const Array scaled = rest > 1 ? values * scale * rest : values * scale;
  const Array whole = rest > 1 ? round(scaled) / rest : round(scaled);
  // A number that overflows here has no digit so far after the point.
  return where(isfinite(scaled), whole / scale, values);
}

}  // namespace

Array floor(Array x) { return unary("floor", Takes::ordered, lower_rounding<TRINE_OP_floor>, x); }
Array ceil(Array x) { return unary("ceil", Takes::ordered, lower_rounding<TRINE_OP_ceil>, x); }
Array trunc(Array x) { return unary("trunc", Takes::ordered, lower_rounding<TRINE_OP_trunc>, x); }
Array fix(Array x) { return unary("fix", Takes::ordered, lower_rounding<TRINE_OP_trunc>, x); }
Array rint(Array x) { return unary("rint", Takes::inexact, by_parts<TRINE_OP_rint>, x); }
Array round(Array x) { return unary("round", Takes::anything, lower_rounding<TRINE_OP_rint>, x); }

Array round(Array x, std::int64_t decimals) {
  const DType dtype = x.dtype();
  if (decimals == 0 || (decimals > 0 && !is_inexact(dtype))) return round(std::move(x));
  const Array source = consume(x);
  if (is_long_integer(dtype)) return round_long_integers(source, -static_cast<double>(decimals));
  return in_dtype(is_complex(dtype)
                      ? make_complex(round_reals(real(source), decimals), round_reals(imag(source), decimals))
                      : round_reals(source, decimals),
                  dtype);
}

Array nan_to_num(Array x, double nan, std::optional<double> posinf, std::optional<double> neginf) {
  const Array source = consume(x);
  if (!is_inexact(source.dtype())) return copy(source);
  const double largest = largest_of(source.dtype());
  const auto replaced = [&](const Array& part) {
    const Array finite = where(part > largest, posinf.value_or(largest),
                               where(part < -largest, neginf.value_or(-largest), part));
    return where(isnan(part), nan, finite);
  };
  return is_complex(source.dtype()) ? make_complex(replaced(real(source)), replaced(imag(source)))
                                    : replaced(source);
}

#define TRINE_REAL_OR_COMPLEX(name)                                                              \
  Array name(Array x) {                                                                          \
    return unary(#name, Takes::inexact, real_or_complex<TRINE_OP_##name, ir::complex::name>, x); \
  }
#define TRINE_REAL(name) \
  Array name(Array x) { return unary(#name, Takes::real_inexact, by_opcode<TRINE_OP_##name>, x); }
#define TRINE_REAL_PAIR(name)                                                    \
  Array name(Operand a, Operand b) {                                             \
    return binary(#name, Takes::real_inexact, by_opcode<TRINE_OP_##name>, a, b); \
  }

TRINE_REAL_OR_COMPLEX(sqrt)
TRINE_REAL_OR_COMPLEX(exp)
TRINE_REAL_OR_COMPLEX(exp2)
TRINE_REAL_OR_COMPLEX(expm1)
TRINE_REAL_OR_COMPLEX(log)
TRINE_REAL_OR_COMPLEX(log2)
TRINE_REAL_OR_COMPLEX(log10)
TRINE_REAL_OR_COMPLEX(log1p)
TRINE_REAL_OR_COMPLEX(sin)
TRINE_REAL_OR_COMPLEX(cos)
TRINE_REAL_OR_COMPLEX(tan)
TRINE_REAL_OR_COMPLEX(asin)
TRINE_REAL_OR_COMPLEX(acos)
TRINE_REAL_OR_COMPLEX(atan)
TRINE_REAL_OR_COMPLEX(sinh)
TRINE_REAL_OR_COMPLEX(cosh)
TRINE_REAL_OR_COMPLEX(tanh)
TRINE_REAL_OR_COMPLEX(asinh)
TRINE_REAL_OR_COMPLEX(acosh)
TRINE_REAL_OR_COMPLEX(atanh)
TRINE_REAL(cbrt)
TRINE_REAL(erf)
TRINE_REAL(erfc)
TRINE_REAL_PAIR(atan2)
TRINE_REAL_PAIR(hypot)
TRINE_REAL_PAIR(copysign)

Array nextafter(Operand a, Operand b) {
  Array result = binary("nextafter", Takes::real_inexact, by_opcode<TRINE_OP_nextafter>, a, b);
  // A step of float32 would be rounded away.
  if (result.dtype() == float16) throw TypeError("nextafter: not defined for float16");
  return result;
}

Array logaddexp(Operand a, Operand b) {
  const Lowering lower = [](const Call& call) -> Value {
    const ir::Expr x = call[0].re;
    const ir::Expr y = call[1].re;
    // Equal infinities have no difference to take.
    return maximum(x, y) + select(x == y, std::numbers::ln2, log1p(exp(-abs(x - y))));
  };
  return binary("logaddexp", Takes::real_inexact, lower, a, b);
}

Array logaddexp2(Operand a, Operand b) {
  const Lowering lower = [](const Call& call) -> Value {
    const ir::Expr x = call[0].re;
    const ir::Expr y = call[1].re;
    return maximum(x, y) + select(x == y, 1, log1p(exp2(-abs(x - y))) * std::numbers::log2e);
  };
  return binary("logaddexp2", Takes::real_inexact, lower, a, b);
}

Array deg2rad(Array x) { return unary("deg2rad", Takes::real_inexact, lower_radians, x); }
Array radians(Array x) { return unary("radians", Takes::real_inexact, lower_radians, x); }
Array rad2deg(Array x) { return unary("rad2deg", Takes::real_inexact, lower_degrees, x); }
Array degrees(Array x) { return unary("degrees", Takes::real_inexact, lower_degrees, x); }

Array angle(Array x) {
  const Argument argument(x);
  const DType dtype = argument.dtype() == bool_ ? float64 : inexact_of(argument.dtype());
  const Lowering lower = [](const Call& call) -> Value { return atan2(call[0].as_complex().im, call[0].re); };
  return apply({"angle", lower, dtype, component_of(dtype)}, {{argument, dtype}});
}

Array angle(Array x, bool deg) {
  return deg ? angle(std::move(x)) * (180 / std::numbers::pi) : angle(std::move(x));
}

}  // namespace trine
