// Common divisors and multiples, and counts of bits.
#include <cstdint>

#include <trine/elementwise.hpp>

#include "ops/apply.hpp"

namespace trine {

using namespace detail;
using ir::Expr;
using ir::Value;

namespace {

/// Unsigned, so that the lowest integer has one too.
Expr magnitude(Expr x) {
  switch (x.type) {
    case TRINE_TYPE_i8: return cast(abs(x), TRINE_TYPE_u8);
    case TRINE_TYPE_i16: return cast(abs(x), TRINE_TYPE_u16);
    case TRINE_TYPE_i32: return cast(abs(x), TRINE_TYPE_u32);
    case TRINE_TYPE_i64: return cast(abs(x), TRINE_TYPE_u64);
    default: return x;
  }
}

/// Counts within each two bits, each four and each byte. A product then adds all the bytes into the highest.
Value lower_bitwise_count(const Call& call) {
  const Expr x = magnitude(call[0].re);
  const auto bits = static_cast<unsigned>(8 * itemsize(call.dtype));
  const auto each_byte = [&](std::uint64_t byte) {
    return call.builder.bits(x.type, (UINT64_MAX >> (64 - bits)) / 0xFF * byte);
  };
  const Expr twos = x - bit_and(shift_right(x, 1), each_byte(0x55));
  const Expr fours = bit_and(twos, each_byte(0x33)) + bit_and(shift_right(twos, 2), each_byte(0x33));
  const Expr bytes = bit_and(fours + shift_right(fours, 4), each_byte(0x0F));
  return cast(shift_right(bytes * each_byte(1), bits - 8), TRINE_TYPE_u8);
}

/// Euclid's algorithm, for unsigned integers.
Expr common_divisor(Expr a, Expr b) {
  ir::Builder& builder = *a.builder;
  const auto read = [&](Expr variable) { return builder.emit(TRINE_OP_read, variable.type, variable.id); };
  const auto set = [&](Expr variable, Expr value) {
    builder.emit(TRINE_OP_assign, variable.type, variable.id, value.id);
  };
  const Expr dividend = builder.emit(TRINE_OP_variable, a.type);
  const Expr divisor = builder.emit(TRINE_OP_variable, a.type);
  set(dividend, a);
  set(divisor, b);
  const Expr loop = builder.emit(TRINE_OP_begin_loop, TRINE_TYPE_u8);
  const Expr current = read(divisor);
  builder.emit(TRINE_OP_loop_while, TRINE_TYPE_u8, (current != 0).id);
  set(divisor, remainder(read(dividend), current));
  set(dividend, current);
  builder.emit(TRINE_OP_end, TRINE_TYPE_u8, loop.id);
  return read(dividend);
}

Value lower_gcd(const Call& call) {
  const Expr a = magnitude(call[0].re);
  return cast(common_divisor(a, magnitude(call[1].re)), call[0].re.type);
}

Value lower_lcm(const Call& call) {
  const Expr a = magnitude(call[0].re);
  const Expr b = magnitude(call[1].re);
  return cast(floor_divide(a, common_divisor(a, b)) * b, call[0].re.type);
}

Array of_integers(const char* name, Lowering lower, Operand& a, Operand& b) {
  const Argument left(a);
  const Argument right(b);
  const DType dtype =
      working_dtype(Takes::bits, working_dtype(Takes::numbers, promote(left, right), name), name);
  return apply({name, lower, dtype, dtype}, {{left, dtype}, {right, dtype}});
}

}  // namespace

Array gcd(Operand a, Operand b) { return of_integers("gcd", lower_gcd, a, b); }
Array lcm(Operand a, Operand b) { return of_integers("lcm", lower_lcm, a, b); }

Array bitwise_count(Array x) {
  const Argument argument(x);
  const DType dtype = working_dtype(Takes::integers, argument.dtype(), "bitwise_count");
  return apply({"bitwise_count", lower_bitwise_count, dtype, uint8}, {{argument, dtype}});
}

}  // namespace trine
