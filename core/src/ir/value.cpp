#include "ir/value.hpp"

#include <array>

namespace trine::ir {

trine_type type_of(DType dtype) {
  constexpr std::array types{TRINE_TYPE_u8,  TRINE_TYPE_i8,  TRINE_TYPE_i16, TRINE_TYPE_i32, TRINE_TYPE_i64,
                             TRINE_TYPE_u8,  TRINE_TYPE_u16, TRINE_TYPE_u32, TRINE_TYPE_u64, TRINE_TYPE_u16,
                             TRINE_TYPE_f32, TRINE_TYPE_f64, TRINE_TYPE_f32, TRINE_TYPE_f64};
  return types[static_cast<std::size_t>(dtype)];
}

Value gather(std::uint32_t operand, DType dtype, Expr offset) {
  const Value value = by_component(dtype, [&](std::uint32_t part) {
    return offset.builder->emit(TRINE_OP_gather, type_of(dtype), offset.id, operand, part);
  });
  // Other code may have stored any byte for true.
  return dtype == bool_ ? value.re != 0 : value;
}

Value scatter(std::uint32_t operand, Expr offset, const Value& value, trine_update update) {
  const auto write = [&](Expr part, std::uint32_t component) {
    return offset.builder->emit(TRINE_OP_scatter, part.type, offset.id, part.id,
                                TRINE_TARGET(operand, component, update));
  };
  const Expr real = write(value.re, 0);
  return value.is_complex() ? Value(real, write(value.im, 1)) : real;
}

Value convert(const Value& given, DType from, DType to) {
  if (from == to) return given;
  if (to == float16) {
    const Expr real = given.re.type == TRINE_TYPE_f64 ? given.re : cast(given.re, TRINE_TYPE_f32);
    return cast(encode_half(real), TRINE_TYPE_u16);
  }
  const Value value = from == float16 ? Value(decode_half(cast(given.re, TRINE_TYPE_f32))) : given;
  if (to == bool_) return value.is_complex() ? value.re != 0 || value.im != 0 : value.re != 0;
  const Value real = cast(value.re, type_of(to));
  if (!detail::is_complex(to)) return real;
  return value.is_complex() ? Value(real.re, cast(value.im, type_of(to))) : real.as_complex();
}

Value choose(Expr condition, const Value& if_true, const Value& if_false) {
  const Expr real = select(condition, if_true.re, if_false.re);
  if (!if_true.is_complex()) return real;
  return {real, select(condition, if_true.im, if_false.im)};
}

}  // namespace trine::ir
