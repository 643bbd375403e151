// Comparisons, truth values and bits.
#include <cmath>

#include <trine/elementwise.hpp>

#include "ir/complex_math.hpp"
#include "ops/apply.hpp"

namespace trine {

using namespace detail;
using ir::Expr;
using ir::Value;

namespace {

/// Compares int64 with uint64 exactly: they have no common integer type.
Expr compare_mixed(trine_opcode opcode, Expr a, Expr b) {
  const bool signed_first = a.type == TRINE_TYPE_i64;
  const bool if_negative = opcode == TRINE_OP_not_equal || (opcode != TRINE_OP_equal && signed_first);
  const Expr as_unsigned = ir::apply(opcode, cast(a, TRINE_TYPE_u64), cast(b, TRINE_TYPE_u64));
  return select((signed_first ? a : b) < 0, if_negative ? 1 : 0, as_unsigned);
}

template <trine_opcode opcode, bool reversed>
Value lower_comparison(const Call& call) {
  if (is_complex(call.dtype)) {
    const Value& first = call[reversed ? 1 : 0];
    const Value& second = call[reversed ? 0 : 1];
    if (opcode == TRINE_OP_less) return ir::complex::less(first, second);
    if (opcode == TRINE_OP_less_equal) return ir::complex::less_equal(first, second);
    const Value parts = by_parts<opcode>(call);
    return opcode == TRINE_OP_equal ? parts.re && parts.im : parts.re || parts.im;
  }
  const Expr a = call[reversed ? 1 : 0].re;
  const Expr b = call[reversed ? 0 : 1].re;
  return a.type == b.type ? ir::apply(opcode, a, b) : compare_mixed(opcode, a, b);
}

template <trine_opcode opcode, bool reversed = false>
Array compare(const char* name, Operand& a, Operand& b) {
  const Argument left(a);
  const Argument right(b);
  const DType dtype = promote(left, right);
  const auto held_exactly = [&](const Argument& argument) {
    return is_inexact(left.dtype()) || is_inexact(right.dtype()) ||
           (!is_inexact(dtype) && (!argument.scalar || fits(*argument.scalar, dtype)));
  };
  const bool common = held_exactly(left) && held_exactly(right);
  const auto as = [&](const Argument& argument) {
    return common ? dtype : (argument.dtype() == uint64 ? uint64 : int64);
  };
  return apply({name, lower_comparison<opcode, reversed>, dtype, bool_},
               {{left, as(left)}, {right, as(right)}});
}

template <Expr (*test)(Expr), bool of_both_parts>
Value lower_class(const Call& call) {
  if (!is_inexact(call.dtype)) return call.builder.constant(TRINE_TYPE_u8, of_both_parts ? 1 : 0);
  const Expr real = test(call[0].re);
  if (!call[0].is_complex()) return real;
  return of_both_parts ? real && test(call[0].im) : real || test(call[0].im);
}

template <int sign>
Value lower_is_infinity(const Call& call) {
  return is_inexact(call.dtype) ? call[0].re == sign * HUGE_VAL : call.builder.constant(TRINE_TYPE_u8, 0);
}

template <trine_opcode opcode>
Value compare_imaginary_part(const Call& call) {
  return ir::apply(opcode, call[0].as_complex().im, 0);
}

Value lower_invert(const Call& call) { return bit_xor(call[0].re, call.dtype == bool_ ? 1 : -1); }

}  // namespace

Array equal(Operand a, Operand b) { return compare<TRINE_OP_equal>("equal", a, b); }
Array not_equal(Operand a, Operand b) { return compare<TRINE_OP_not_equal>("not_equal", a, b); }
Array less(Operand a, Operand b) { return compare<TRINE_OP_less>("less", a, b); }
Array less_equal(Operand a, Operand b) { return compare<TRINE_OP_less_equal>("less_equal", a, b); }
Array greater(Operand a, Operand b) { return compare<TRINE_OP_less, true>("greater", a, b); }
Array greater_equal(Operand a, Operand b) {
  return compare<TRINE_OP_less_equal, true>("greater_equal", a, b);
}

Array isnan(Array x) {
  return unary("isnan", Takes::anything, lower_class<ir::is_nan, false>, x, Gives::truth);
}
Array isinf(Array x) {
  return unary("isinf", Takes::anything, lower_class<ir::is_infinite, false>, x, Gives::truth);
}
Array isfinite(Array x) {
  return unary("isfinite", Takes::anything, lower_class<ir::is_finite, true>, x, Gives::truth);
}

Array isposinf(Array x) { return unary("isposinf", Takes::ordered, lower_is_infinity<1>, x, Gives::truth); }
Array isneginf(Array x) { return unary("isneginf", Takes::ordered, lower_is_infinity<-1>, x, Gives::truth); }

Array iscomplex(Array x) {
  return unary("iscomplex", Takes::anything, compare_imaginary_part<TRINE_OP_not_equal>, x, Gives::truth);
}
Array isreal(Array x) {
  return unary("isreal", Takes::anything, compare_imaginary_part<TRINE_OP_equal>, x, Gives::truth);
}

Array signbit(Array x) {
  const Lowering lower = [](const Call& call) -> Value { return copysign(1, call[0].re) < 0; };
  return unary("signbit", Takes::real_inexact, lower, x, Gives::truth);
}

Array logical_not(Array x) { return unary("logical_not", Takes::truth, lower_invert, x); }
Array logical_and(Operand a, Operand b) {
  return binary("logical_and", Takes::truth, by_opcode<TRINE_OP_bit_and>, a, b);
}
Array logical_or(Operand a, Operand b) {
  return binary("logical_or", Takes::truth, by_opcode<TRINE_OP_bit_or>, a, b);
}
Array logical_xor(Operand a, Operand b) {
  return binary("logical_xor", Takes::truth, by_opcode<TRINE_OP_bit_xor>, a, b);
}

Array bitwise_invert(Array x) { return unary("bitwise_invert", Takes::bits, lower_invert, x); }
Array bitwise_and(Operand a, Operand b) {
  return binary("bitwise_and", Takes::bits, by_opcode<TRINE_OP_bit_and>, a, b);
}
Array bitwise_or(Operand a, Operand b) {
  return binary("bitwise_or", Takes::bits, by_opcode<TRINE_OP_bit_or>, a, b);
}
Array bitwise_xor(Operand a, Operand b) {
  return binary("bitwise_xor", Takes::bits, by_opcode<TRINE_OP_bit_xor>, a, b);
}

Array bitwise_left_shift(Operand a, Operand b) {
  return binary("bitwise_left_shift", Takes::integers, by_opcode<TRINE_OP_shift_left>, a, b);
}

Array bitwise_right_shift(Operand a, Operand b) {
  return binary("bitwise_right_shift", Takes::integers, by_opcode<TRINE_OP_shift_right>, a, b);
}

Array where(Array condition, Operand a, Operand b) {
  const Argument chooser(condition);
  const Argument left(a);
  const Argument right(b);
  const DType dtype = promote(left, right);
  const Lowering lower = [](const Call& call) { return choose(call[0].re, call[1], call[2]); };
  return apply({"where", lower, dtype, dtype}, {{chooser, bool_}, {left, dtype}, {right, dtype}});
}

}  // namespace trine
