// Rounding and the transcendental functions.
#include <cmath>
#include <numbers>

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

}  // namespace

Array floor(Array x) { return unary("floor", Takes::ordered, lower_rounding<TRINE_OP_floor>, x); }
Array ceil(Array x) { return unary("ceil", Takes::ordered, lower_rounding<TRINE_OP_ceil>, x); }
Array trunc(Array x) { return unary("trunc", Takes::ordered, lower_rounding<TRINE_OP_trunc>, x); }
Array round(Array x) { return unary("round", Takes::anything, lower_rounding<TRINE_OP_rint>, x); }

Array round(Array x, std::int64_t decimals) {
  const DType dtype = x.dtype();
  if (decimals == 0 || (decimals > 0 && !is_inexact(dtype))) return round(std::move(x));
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  return in_dtype(decimals > 0 ? round(std::move(x) * scale) / scale : round(std::move(x) / scale) * scale,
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

}  // namespace trine
