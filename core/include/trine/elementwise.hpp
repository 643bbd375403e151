// The elementwise functions. They broadcast and promote as NumPy 2 does; docs/numerics.md gives their
// accuracy.
#pragma once

#include <optional>
#include <utility>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine {

// Arithmetic. `divide` always gives floats; `floor_divide` and `remainder` round down, as Python does.
TRINE_API Array negative(Array x);
TRINE_API Array positive(Array x);
TRINE_API Array abs(Array x);
TRINE_API Array sign(Array x);
TRINE_API Array square(Array x);
TRINE_API Array reciprocal(Array x);
TRINE_API Array conj(Array x);
TRINE_API Array add(Operand a, Operand b);
TRINE_API Array subtract(Operand a, Operand b);
TRINE_API Array multiply(Operand a, Operand b);
TRINE_API Array divide(Operand a, Operand b);
TRINE_API Array floor_divide(Operand a, Operand b);
TRINE_API Array remainder(Operand a, Operand b);
TRINE_API Array pow(Operand a, Operand b);

// NaN propagates, and -0 is below +0.
TRINE_API Array minimum(Operand a, Operand b);
TRINE_API Array maximum(Operand a, Operand b);

// Comparisons, exact between signed and unsigned integers too.
TRINE_API Array equal(Operand a, Operand b);
TRINE_API Array not_equal(Operand a, Operand b);
TRINE_API Array less(Operand a, Operand b);
TRINE_API Array less_equal(Operand a, Operand b);
TRINE_API Array greater(Operand a, Operand b);
TRINE_API Array greater_equal(Operand a, Operand b);

struct Tolerance {
  ByName by_name = {};
  double rtol = 1e-5;
  double atol = 1e-8;
  bool equal_nan = false;
};
/// Whether `|a - b| <= atol + rtol * |b|`.
TRINE_API Array isclose(Operand a, Operand b, Tolerance tolerance = {});
TRINE_API bool allclose(Operand a, Operand b, Tolerance tolerance = {});
/// Whether the shapes and all the elements are equal.
TRINE_API bool array_equal(Array a, Array b, bool equal_nan = false);

// Logic: any element but zero is true.
TRINE_API Array logical_not(Array x);
TRINE_API Array logical_and(Operand a, Operand b);
TRINE_API Array logical_or(Operand a, Operand b);
TRINE_API Array logical_xor(Operand a, Operand b);

// Bits.
TRINE_API Array bitwise_invert(Array x);
TRINE_API Array bitwise_and(Operand a, Operand b);
TRINE_API Array bitwise_or(Operand a, Operand b);
TRINE_API Array bitwise_xor(Operand a, Operand b);
TRINE_API Array bitwise_left_shift(Operand a, Operand b);
TRINE_API Array bitwise_right_shift(Operand a, Operand b);

// Rounding. `round` takes halves to the even neighbour.
TRINE_API Array floor(Array x);
TRINE_API Array ceil(Array x);
TRINE_API Array trunc(Array x);
TRINE_API Array round(Array x);
/// To this many decimal places, which may be negative.
TRINE_API Array round(Array x, std::int64_t decimals);

// Floating-point classes and neighbours.
TRINE_API Array isnan(Array x);
TRINE_API Array isinf(Array x);
TRINE_API Array isfinite(Array x);
TRINE_API Array signbit(Array x);
TRINE_API Array copysign(Operand a, Operand b);
TRINE_API Array nextafter(Operand a, Operand b);
/// Replaces NaN and the infinities; those by default with the largest finite values.
TRINE_API Array nan_to_num(Array x, double nan = 0, std::optional<double> posinf = std::nullopt,
                           std::optional<double> neginf = std::nullopt);

// Roots, exponentials and logarithms.
TRINE_API Array sqrt(Array x);
TRINE_API Array cbrt(Array x);
TRINE_API Array exp(Array x);
TRINE_API Array exp2(Array x);
TRINE_API Array expm1(Array x);
TRINE_API Array log(Array x);
TRINE_API Array log2(Array x);
TRINE_API Array log10(Array x);
TRINE_API Array log1p(Array x);
TRINE_API Array hypot(Operand a, Operand b);
TRINE_API Array logaddexp(Operand a, Operand b);

// Trigonometric, hyperbolic and error functions.
TRINE_API Array sin(Array x);
TRINE_API Array cos(Array x);
TRINE_API Array tan(Array x);
TRINE_API Array asin(Array x);
TRINE_API Array acos(Array x);
TRINE_API Array atan(Array x);
TRINE_API Array sinh(Array x);
TRINE_API Array cosh(Array x);
TRINE_API Array tanh(Array x);
TRINE_API Array asinh(Array x);
TRINE_API Array acosh(Array x);
TRINE_API Array atanh(Array x);
TRINE_API Array erf(Array x);
TRINE_API Array erfc(Array x);
TRINE_API Array atan2(Operand a, Operand b);

/// `a` where `condition` is not zero, and `b` elsewhere.
TRINE_API Array where(Array condition, Operand a, Operand b);
/// `minimum(maximum(x, low), high)`; either bound may be `std::nullopt`.
TRINE_API Array clip(Array x, std::optional<Operand> low, std::optional<Operand> high = std::nullopt);

inline Array operator-(Array x) { return negative(std::move(x)); }
inline Array operator+(Array x) { return positive(std::move(x)); }
inline Array operator~(Array x) { return bitwise_invert(std::move(x)); }
inline Array operator!(Array x) { return logical_not(std::move(x)); }

/// At least one side is an array, so these operators never capture other types' expressions.
template <class A, class B>
concept Operands = std::convertible_to<A, Operand> && std::convertible_to<B, Operand> &&
    (std::same_as<std::remove_cvref_t<A>, Array> || std::same_as<std::remove_cvref_t<B>, Array>);

#define TRINE_OPERATOR(symbol, function)                        \
  template <class A, class B>                                   \
  requires Operands<A, B> Array operator symbol(A&& a, B&& b) { \
    return function(std::forward<A>(a), std::forward<B>(b));    \
  }
TRINE_OPERATOR(+, add)
TRINE_OPERATOR(-, subtract)
TRINE_OPERATOR(*, multiply)
TRINE_OPERATOR(/, divide)
TRINE_OPERATOR(%, remainder)
TRINE_OPERATOR(==, equal)
TRINE_OPERATOR(!=, not_equal)
TRINE_OPERATOR(<, less)
TRINE_OPERATOR(<=, less_equal)
TRINE_OPERATOR(>, greater)
TRINE_OPERATOR(>=, greater_equal)
TRINE_OPERATOR(&, bitwise_and)
TRINE_OPERATOR(|, bitwise_or)
TRINE_OPERATOR(^, bitwise_xor)
TRINE_OPERATOR(<<, bitwise_left_shift)
TRINE_OPERATOR(>>, bitwise_right_shift)
TRINE_OPERATOR(&&, logical_and)
TRINE_OPERATOR(||, logical_or)
#undef TRINE_OPERATOR

}  // namespace trine
