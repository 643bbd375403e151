/* The table of elementwise functions. An entry declares its function in C++, and gives it to C, to both
   kernel languages and to Python's extension; the formula is in core/src/ops. The functions broadcast and
   promote as those of NumPy 2 do, and docs/numerics.md gives their accuracy. This file includes nothing, so
   that C can read it. */
#ifndef TRINE_ELEMENTWISE_TABLE_H
#define TRINE_ELEMENTWISE_TABLE_H

/* clang-format off */

/* Array name(Array x) */
#define TRINE_UNARY_FUNCTIONS(X) \
  /* Arithmetic. `fabs` always gives floats. */ \
  X(negative) X(positive) X(abs) X(fabs) X(sign) X(square) X(reciprocal) \
  /* Complex numbers. `iscomplex` and `isreal` ask whether the imaginary part is zero. */ \
  X(conj) X(angle) X(iscomplex) X(isreal) \
  /* Logic and bits. Any element but zero is true. `bitwise_count` counts the ones of `abs(x)`. */ \
  X(logical_not) X(bitwise_invert) X(bitwise_count) \
  /* Rounding. `fix` is `trunc`. `rint` takes halves to the even neighbour, and always gives floats. */ \
  X(floor) X(ceil) X(trunc) X(fix) X(rint) \
  /* Floating-point classes. `spacing` is the step to the next float away from zero. */ \
  X(isnan) X(isinf) X(isposinf) X(isneginf) X(isfinite) X(signbit) X(spacing) \
  /* Roots, exponentials and logarithms. */ \
  X(sqrt) X(cbrt) X(exp) X(exp2) X(expm1) X(log) X(log2) X(log10) X(log1p) \
  /* Trigonometric and hyperbolic functions, and units of angle. */ \
  X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) \
  X(deg2rad) X(radians) X(rad2deg) X(degrees) \
  /* Special functions. `sinc` is sin(pi x) / (pi x), and `i0` the modified Bessel function of order 0. */ \
  X(erf) X(erfc) X(sinc) X(i0)

/* Array name(Operand a, Operand b) */
#define TRINE_BINARY_FUNCTIONS(X) \
  /* Arithmetic. `divide` always gives floats, and `float_power` double precision. */ \
  X(add) X(subtract) X(multiply) X(divide) X(pow) X(float_power) \
  /* `floor_divide` and `remainder` round down, as Python does, and `fmod` toward zero, as C does. */ \
  X(floor_divide) X(remainder) X(fmod) X(gcd) X(lcm) \
  /* -0 is below +0. NaN propagates through the first two, and the other two pass over it. */ \
  X(minimum) X(maximum) X(fmin) X(fmax) \
  /* Comparisons, exact between signed and unsigned integers too. */ \
  X(equal) X(not_equal) X(less) X(less_equal) X(greater) X(greater_equal) \
  /* Logic and bits. */ \
  X(logical_and) X(logical_or) X(logical_xor) \
  X(bitwise_and) X(bitwise_or) X(bitwise_xor) X(bitwise_left_shift) X(bitwise_right_shift) \
  /* The parts of floats. `ldexp` is `a` times 2 to the power of the integer `b`. */ \
  X(copysign) X(nextafter) X(ldexp) \
  /* `heaviside` is 0 where `a` is negative, 1 where it is positive, and `b` where it is zero. */ \
  X(hypot) X(atan2) X(logaddexp) X(logaddexp2) X(heaviside)

/* clang-format on */

#endif
