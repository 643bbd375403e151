#pragma once

#include <cstdint>
#include "base/dtypes.hpp"
#include "ir/builder.hpp"

namespace trine::ir {

/// One element of an array in the program being built: a complex one is two real values.
struct Value {
  Value() = default;
  Value(Expr real) : re(real) {}
  Value(Expr real, Expr imaginary) : re(real), im(imaginary) {}

  bool is_complex() const { return im.builder != nullptr; }
  /// With a zero imaginary part if it has none.
  Value as_complex() const { return is_complex() ? *this : Value(re, constant_like(re, 0)); }

  Expr re;
  Expr im;
};

/// The type of each of a dtype's components.
trine_type type_of(DType dtype);

/// The value whose component 0, and if the dtype is complex component 1, are given by `make`.
template <class Make>
Value by_component(DType dtype, const Make& make) {
  const Expr real = make(0U);
  return detail::is_complex(dtype) ? Value(real, make(1U)) : Value(real);
}

/// These two take an operand, and an i64 offset into it.
Value gather(std::uint32_t operand, DType dtype, Expr offset);
Value scatter(std::uint32_t operand, Expr offset, const Value& value, trine_update update);

/// A complex value converts only to complex or bool.
Value convert(const Value& given, DType from, DType to);
Value choose(Expr condition, const Value& if_true, const Value& if_false);

}  // namespace trine::ir
