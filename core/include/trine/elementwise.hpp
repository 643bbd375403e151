// The elementwise functions. Most are listed and described in elementwise_table.h. They broadcast and promote
// as NumPy 2 does; docs/numerics.md gives their accuracy.
#pragma once

#include <optional>
#include <utility>

#include <trine/elementwise_table.h>
#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine {

#define TRINE_DECLARE(name) TRINE_API Array name(Array x);
TRINE_UNARY_FUNCTIONS(TRINE_DECLARE)
#undef TRINE_DECLARE
#define TRINE_DECLARE(name) TRINE_API Array name(Operand a, Operand b);
TRINE_BINARY_FUNCTIONS(TRINE_DECLARE)
#undef TRINE_DECLARE

/// `floor_divide` and `remainder`.
TRINE_API std::pair<Array, Array> divmod(Operand a, Operand b);
/// The fractional and the whole part, each with the sign of `x`.
TRINE_API std::pair<Array, Array> modf(Array x);
/// The mantissa, whose size is at least 1/2 and below 1, and the int32 exponent. `ldexp` joins them.
TRINE_API std::pair<Array, Array> frexp(Array x);

/// In degrees if `deg` is set.
TRINE_API Array angle(Array x, bool deg);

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

/// Halves go to the even neighbour.
TRINE_API Array round(Array x);
/// To this many decimal places, which may be negative.
TRINE_API Array round(Array x, std::int64_t decimals);

/// Replaces NaN and the infinities; those by default with the largest finite values.
TRINE_API Array nan_to_num(Array x, double nan = 0, std::optional<double> posinf = std::nullopt,
                           std::optional<double> neginf = std::nullopt);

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
