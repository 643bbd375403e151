#include "ir/value.hpp"

#include <array>

namespace trine::ir {

trine_type type_of(DType dtype) {
  constexpr std::array types{TRINE_TYPE_u8,  TRINE_TYPE_i8,  TRINE_TYPE_i16, TRINE_TYPE_i32, TRINE_TYPE_i64,
                             TRINE_TYPE_u8,  TRINE_TYPE_u16, TRINE_TYPE_u32, TRINE_TYPE_u64, TRINE_TYPE_u16,
                             TRINE_TYPE_f32, TRINE_TYPE_f64, TRINE_TYPE_f32, TRINE_TYPE_f64};
  return types[static_cast<std::size_t>(dtype)];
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
