#include <array>
#include <cmath>

#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>

#include "base/fail.hpp"
#include "ir/complex_math.hpp"
#include "ops/apply.hpp"
#include "ops/in_place.hpp"

namespace trine {

using namespace detail;
using ir::Value;

namespace {

Value lower_multiply(const Call& call) {
  return is_complex(call.dtype) ? ir::complex::multiply(call[0], call[1]) : call[0].re * call[1].re;
}

Value lower_divide(const Call& call) {
  return is_complex(call.dtype) ? ir::complex::divide(call[0], call[1]) : call[0].re / call[1].re;
}

/// A real operand of a complex product or quotient stays real.
Array scale(const char* name, Lowering lower, DType dtype, const Argument& a, const Argument& b,
            const Array* target) {
  const auto as = [&](const Argument& argument) {
    return is_complex(argument.dtype()) ? dtype : component_of(dtype);
  };
  return apply({name, lower, dtype, dtype}, {{a, as(a)}, {b, as(b)}}, target);
}

[[noreturn]] void raise_negative_exponent(const FaultSite& site, std::uint64_t value) {
  fail<ValueError>("{}: an integer cannot be raised to the negative power {}{}",
                   site.context ? site.context->function : "pow", static_cast<std::int64_t>(value),
                   site.context ? site.context->place : "");
}

Value lower_checked_pow(const Call& call) {
  // Read as unsigned, a negative number is out of any range.
  const ir::Expr negative_part = cast(minimum(call[1].re, 0), TRINE_TYPE_u64);
  const ir::Expr extent = call.builder.constant(TRINE_TYPE_i64, 1);
  call.builder.emit(TRINE_OP_check_index, TRINE_TYPE_i64, negative_part.id, extent.id, call.site);
  return by_opcode<TRINE_OP_pow>(call);
}

/// Repeated squaring keeps small whole powers of complex numbers exact, as exp(n log z) would not.
Array whole_power(Array base, int exponent) {
  Array result;
  bool started = false;
  for (int remaining = std::abs(exponent); remaining != 0; remaining /= 2) {
    if (remaining % 2 != 0) result = std::exchange(started, true) ? result * base : base;
    if (remaining > 1) base = square(base);
  }
  return exponent < 0 ? reciprocal(result) : result;
}

template <trine_opcode opcode, bool passes_nan>
Value lower_extreme(const Call& call) {
  if (call[0].is_complex()) {
    const ir::Expr first_wins = opcode == TRINE_OP_minimum ? ir::complex::less_equal(call[0], call[1])
                                                           : ir::complex::less_equal(call[1], call[0]);
    return choose(first_wins || ir::complex::has_nan(call[passes_nan ? 1 : 0]), call[0], call[1]);
  }
  const Value extreme = by_opcode<opcode>(call);
  if (!passes_nan || !is_inexact(call.dtype)) return extreme;
  return select(is_nan(call[0].re), call[1].re, select(is_nan(call[1].re), call[0].re, extreme.re));
}

// Each of these four is one node, so it can hand a target on to `apply`.

Array add_into(const Array* target, Operand& a, Operand& b) {
  const Lowering lower = [](const Call& call) {
    return call.dtype == bool_ ? by_opcode<TRINE_OP_bit_or>(call) : by_parts<TRINE_OP_add>(call);
  };
  return binary("add", Takes::anything, lower, a, b, target);
}

Array subtract_into(const Array* target, Operand& a, Operand& b) {
  return binary("subtract", Takes::numbers, by_parts<TRINE_OP_subtract>, a, b, target);
}

Array multiply_into(const Array* target, Operand& a, Operand& b) {
  const Argument left(a);
  const Argument right(b);
  return scale("multiply", lower_multiply, promote(left, right), left, right, target);
}

Array divide_into(const Array* target, Operand& a, Operand& b) {
  const Argument left(a);
  const Argument right(b);
  return scale("divide", lower_divide, average_of(promote(left, right)), left, right, target);
}

}  // namespace

Array add(Operand a, Operand b) { return add_into(nullptr, a, b); }
Array subtract(Operand a, Operand b) { return subtract_into(nullptr, a, b); }
Array multiply(Operand a, Operand b) { return multiply_into(nullptr, a, b); }
Array divide(Operand a, Operand b) { return divide_into(nullptr, a, b); }

Array detail::apply_into(const Array& target, BinaryFunction function, Operand& a, Operand& b) {
  const auto is = [&](BinaryFunction known) { return function == known; };
  if (is(add)) return add_into(&target, a, b);
  if (is(subtract)) return subtract_into(&target, a, b);
  if (is(multiply)) return multiply_into(&target, a, b);
  if (is(divide)) return divide_into(&target, a, b);
  return function(std::move(a), std::move(b));
}

Array floor_divide(Operand a, Operand b) {
  return binary("floor_divide", Takes::real_numbers, by_opcode<TRINE_OP_floor_divide>, a, b);
}

Array remainder(Operand a, Operand b) {
  return binary("remainder", Takes::real_numbers, by_opcode<TRINE_OP_remainder>, a, b);
}

std::pair<Array, Array> divmod(Operand a, Operand b) {
  const Argument left(a);
  const Argument right(b);
  const DType dtype = working_dtype(Takes::real_numbers, promote(left, right), "divmod");
  const auto part = [&](Lowering lower) {
    return apply({"divmod", lower, dtype, dtype}, {{left, dtype}, {right, dtype}});
  };
  return {part(by_opcode<TRINE_OP_floor_divide>), part(by_opcode<TRINE_OP_remainder>)};
}

Array fmod(Operand a, Operand b) {
  const Lowering lower = [](const Call& call) -> Value {
    const ir::Expr x = call[0].re;
    const ir::Expr y = call[1].re;
    if (is_inexact(call.dtype)) return copysign(remainder(abs(x), abs(y)), x);
    const ir::Expr floored = remainder(x, y);
    return select(floored != 0 && (x < 0) != (y < 0), floored - y, floored);
  };
  return binary("fmod", Takes::real_numbers, lower, a, b);
}

Array float_power(Operand a, Operand b) {
  const auto widened = [](Operand& operand) -> Operand {
    if (Access::scalar(operand)) return std::move(operand);
    Array array = consume(Access::array(operand));
    const DType dtype = is_complex(array.dtype()) ? complex128 : float64;
    return in_dtype(std::move(array), dtype);
  };
  return pow(widened(a), widened(b));
}

Array pow(Operand a, Operand b) {
  const Argument base(a);
  const Argument exponent(b);
  const DType dtype = working_dtype(Takes::countable, promote(base, exponent), "pow");
  Signature signature{"pow", by_opcode<TRINE_OP_pow>, dtype, dtype};
  if (is_complex(dtype))
    signature.lower = [](const Call& call) { return ir::complex::pow(call[0], call[1]); };
  if (exponent.scalar && !base.scalar) {
    const std::complex<double> power = exponent.scalar->value();
    if (is_integer(dtype) && power.real() < 0) raise_negative_exponent({}, exponent.scalar->integer_bits());
    const bool small_whole = power == std::trunc(power.real()) && power != 0.0 && std::abs(power) < 100;
    if (power == 2.0 || (is_complex(dtype) && small_whole)) {
      return whole_power(astype(base.array, dtype), static_cast<int>(power.real()));
    }
  } else if (is_signed_integer(dtype) && is_signed_integer(exponent.dtype())) {
    signature.lower = lower_checked_pow;
    signature.site.raise = raise_negative_exponent;
  }
  return apply(signature, {{base, dtype}, {exponent, dtype}});
}

Array negative(Array x) { return unary("negative", Takes::numbers, by_parts<TRINE_OP_negative>, x); }
Array positive(Array x) { return unary("positive", Takes::numbers, pass_through, x); }

Array conj(Array x) {
  const Lowering lower = [](const Call& call) {
    return call[0].is_complex() ? Value(call[0].re, -call[0].im) : call[0];
  };
  return unary("conj", Takes::countable, lower, x);
}

Array abs(Array x) {
  const Lowering lower = [](const Call& call) -> Value {
    return call[0].is_complex() ? hypot(call[0].re, call[0].im) : abs(call[0].re);
  };
  return unary("abs", Takes::anything, lower, x, Gives::real);
}

Array fabs(Array x) { return unary("fabs", Takes::real_inexact, by_opcode<TRINE_OP_abs>, x); }

Array heaviside(Operand a, Operand b) {
  const Lowering lower = [](const Call& call) -> Value {
    const ir::Expr x = call[0].re;
    return select(x == 0, call[1].re, select(x > 0, 1, select(x < 0, 0, x)));
  };
  return binary("heaviside", Takes::real_inexact, lower, a, b);
}

Array sign(Array x) {
  const Lowering lower = [](const Call& call) -> Value {
    if (call[0].is_complex()) return ir::complex::sign(call[0]);
    const ir::Expr value = call[0].re;
    return select(value > 0, 1, select(value < 0, -1, abs(value)));
  };
  return unary("sign", Takes::numbers, lower, x);
}

Array square(Array x) {
  const Lowering lower = [](const Call& call) -> Value {
    return call[0].is_complex() ? ir::complex::multiply(call[0], call[0]) : call[0].re * call[0].re;
  };
  return unary("square", Takes::countable, lower, x);
}

Array reciprocal(Array x) {
  const Lowering lower = [](const Call& call) -> Value {
    if (call[0].is_complex()) return ir::complex::reciprocal(call[0]);
    return is_inexact(call.dtype) ? 1 / call[0].re : select(abs(call[0].re) == 1, call[0].re, 0);
  };
  return unary("reciprocal", Takes::countable, lower, x);
}

Array minimum(Operand a, Operand b) {
  return binary("minimum", Takes::anything, lower_extreme<TRINE_OP_minimum, false>, a, b);
}
Array maximum(Operand a, Operand b) {
  return binary("maximum", Takes::anything, lower_extreme<TRINE_OP_maximum, false>, a, b);
}

Array fmin(Operand a, Operand b) {
  return binary("fmin", Takes::anything, lower_extreme<TRINE_OP_minimum, true>, a, b);
}
Array fmax(Operand a, Operand b) {
  return binary("fmax", Takes::anything, lower_extreme<TRINE_OP_maximum, true>, a, b);
}

Array clip(Array x, std::optional<Operand> low, std::optional<Operand> high) {
  const DType dtype = x.dtype();
  // A bound past the end of an integer dtype clips nothing, as in NumPy.
  const auto binds = [&](const std::optional<Operand>& bound, bool is_low) {
    if (!bound) return false;
    const std::optional<Scalar>& scalar = Access::scalar(*bound);
    return !scalar || !is_integer(scalar->dtype()) || fits(*scalar, dtype) ||
           (scalar->value().real() < 0) != is_low;
  };
  // All three meet in one dtype, and the numbers among them are weak beside all the arrays.
  const auto array_dtype = [&](std::optional<Operand>& bound) {
    return bound && !Access::scalar(*bound) ? Access::array(*bound).dtype() : dtype;
  };
  const auto widened_by = [](DType arrays, const std::optional<Operand>& bound) {
    const std::optional<Scalar> scalar = bound ? Access::scalar(*bound) : std::nullopt;
    return scalar ? result_type(arrays, *scalar) : arrays;
  };
  const DType arrays = common_dtype(std::array{dtype, array_dtype(low), array_dtype(high)});
  Operand result = astype(std::move(x), widened_by(widened_by(arrays, low), high));
  if (binds(low, true))
    result = binary("clip", Takes::anything, lower_extreme<TRINE_OP_maximum, false>, result, *low);
  if (binds(high, false))
    result = binary("clip", Takes::anything, lower_extreme<TRINE_OP_minimum, false>, result, *high);
  return consume(Access::array(result));
}

}  // namespace trine
