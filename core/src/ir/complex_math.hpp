// Complex functions in real arithmetic, with C's branch cuts. Every argument and result is complex unless
// noted.
#pragma once

#include "ir/value.hpp"

namespace trine::ir::complex {

/// Either factor, and the divisor, may be real: that saves work, and spares infinities a product with zero.
Value multiply(const Value& a, const Value& b);
Value divide(const Value& a, const Value& b);
Value pow(const Value& base, const Value& exponent);

/// NumPy's order: by the real parts, and then by the imaginary ones. A NaN in either part makes them false.
Expr less(const Value& a, const Value& b);
Expr less_equal(const Value& a, const Value& b);
Expr has_nan(const Value& z);

Value reciprocal(const Value& z);
Value sign(const Value& z);
Value sqrt(const Value& z);
Value exp(const Value& z);
Value exp2(const Value& z);
Value expm1(const Value& z);
Value log(const Value& z);
Value log2(const Value& z);
Value log10(const Value& z);
Value log1p(const Value& z);
Value sin(const Value& z);
Value cos(const Value& z);
Value tan(const Value& z);
Value sinh(const Value& z);
Value cosh(const Value& z);
Value tanh(const Value& z);
Value asin(const Value& z);
Value acos(const Value& z);
Value atan(const Value& z);
Value asinh(const Value& z);
Value acosh(const Value& z);
Value atanh(const Value& z);

}  // namespace trine::ir::complex
