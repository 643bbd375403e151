// Elementwise functions of single numbers, computed on the spot.
//
// Only the functions that have the same bits on every backend are here, and each takes its meaning from the
// backends' own source. Whatever is unusual is declined, and left to the library: an error, a complex number
// in anything but `+ - *`, or a thread whose floating-point mode is not the default.
#pragma once

#include <optional>

#include <trine/array.hpp>

#include "core/src/array/numbers.hpp"

namespace trine::python {

using detail::Number;
using Unary = Array (*)(Array);
using Binary = Array (*)(Operand, Operand);

/// A number as an operand. Python's own are weak.
struct NumberOperand {
  const Number* number = nullptr;
  bool is_weak = false;
};

/// How one of the library's functions is computed on numbers.
struct Rule;
/// Null if it has none.
const Rule* find_rule(Unary function);
const Rule* find_rule(Binary function);
template <auto function>
inline const Rule* const rule_of = find_rule(function);

/// At most one operand may be weak. A unary function gets its operand twice.
bool compute(const Rule& rule, NumberOperand a, NumberOperand b, Number& result);

/// The number as an assignment would store it in an array of this dtype.
bool cast(NumberOperand given, DType dtype, Number& result);

/// The weak scalar of the same value. That of a float32 depends on the thread's mode, unless the number has
/// passed `cast`.
Scalar scalar_of(const Number& number);

/// The weak scalar that gives what the number would beside an array of this dtype, if there is one.
std::optional<Scalar> scalar_beside(const Number& number, DType array);

}  // namespace trine::python
