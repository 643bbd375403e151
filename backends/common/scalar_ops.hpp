// What each arithmetic opcode means, on one element. Every backend and tier compiles this one file, so it
// uses no standard header: NVRTC has none.
#pragma once

#include <trine/opcodes.h>

#include "backends/common/float_math.hpp"
#include "backends/common/scalar_types.hpp"

namespace trine::scalar {

#define TRINE_FUNCTION_1(name)                                     \
  TRINE_INLINE f32 name(f32 x) { return TRINE_LIBM_F32(name)(x); } \
  TRINE_INLINE f64 name(f64 x) { return TRINE_LIBM(name)(x); }
#define TRINE_FUNCTION_2(name)                                               \
  TRINE_INLINE f32 name(f32 a, f32 b) { return TRINE_LIBM_F32(name)(a, b); } \
  TRINE_INLINE f64 name(f64 a, f64 b) { return TRINE_LIBM(name)(a, b); }
#define TRINE_FUNCTION(name, arity, ...) TRINE_FUNCTION_##arity(name)
TRINE_LIBM_OPCODES(TRINE_FUNCTION)
TRINE_FUNCTION_2(pow)
TRINE_FUNCTION_1(fabs)
namespace library {
TRINE_FUNCTION_2(fmod)
TRINE_FUNCTION_2(hypot)
}  // namespace library
#undef TRINE_FUNCTION
#undef TRINE_FUNCTION_1
#undef TRINE_FUNCTION_2

TRINE_INLINE f32 fma(f32 a, f32 b, f32 c) { return TRINE_LIBM(fmaf)(a, b, c); }
TRINE_INLINE f64 fma(f64 a, f64 b, f64 c) { return TRINE_LIBM(fma)(a, b, c); }

#define TRINE_WRAPPING(name, symbol)                                                       \
  template <class T>                                                                       \
  TRINE_INLINE T name(T a, T b) {                                                          \
    return static_cast<T>(static_cast<Wrapping<T>>(a) symbol static_cast<Wrapping<T>>(b)); \
  }
TRINE_WRAPPING(add, +)
TRINE_WRAPPING(subtract, -)
TRINE_WRAPPING(multiply, *)
TRINE_WRAPPING(divide, /)
TRINE_WRAPPING(bit_and, &)
TRINE_WRAPPING(bit_or, |)
TRINE_WRAPPING(bit_xor, ^)
#undef TRINE_WRAPPING

#define TRINE_COMPARISON(name, symbol) \
  template <class T>                   \
  TRINE_INLINE u8 name(T a, T b) {     \
    return a symbol b ? 1 : 0;         \
  }
TRINE_COMPARISON(equal, ==)
TRINE_COMPARISON(not_equal, !=)
TRINE_COMPARISON(less, <)
TRINE_COMPARISON(less_equal, <=)
#undef TRINE_COMPARISON

template <class T>
TRINE_INLINE bool is_negative(T x) {
  if constexpr (is_signed<T>) {
    return x < 0;
  } else {
    return false;
  }
}

template <class T>
TRINE_INLINE T negative(T x) {
  if constexpr (is_floating<T>) {
    return -x;
  } else {
    return subtract(T(0), x);
  }
}

template <class T>
TRINE_INLINE T abs(T x) {
  if constexpr (is_floating<T>) {
    return fabs(x);
  } else {
    return is_negative(x) ? negative(x) : x;
  }
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
TRINE_INLINE f32 minimum(f32 a, f32 b) {
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
TRINE_INLINE f32 maximum(f32 a, f32 b) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
#endif

// The two orders of the comparison disagree only for NaN and for zeros of both signs. Merging their bits then
// gives NaN, or the right zero, with no branch, and makes the result independent of the order of the inputs.
template <class T>
TRINE_INLINE T minimum(T a, T b) {
  const T first = a < b ? a : b;
  if constexpr (is_floating<T>) {
    return from_bits<T>(to_bits(first) | to_bits(b < a ? b : a));
  } else {
    return first;
  }
}

template <class T>
TRINE_INLINE T maximum(T a, T b) {
  if constexpr (is_floating<T>) {
    const Word<T> sign = Word<T>{1} << (8 * sizeof(T) - 1);
    const Word<T> first = to_bits(a > b ? a : b);
    const Word<T> second = to_bits(b > a ? b : a);
    return from_bits<T>((first | second) ^ ((first ^ second) & sign));
  } else {
    return a > b ? a : b;
  }
}

template <class T>
TRINE_INLINE T hypot(T a, T b) {
  // CUDA's may round the largest float up to infinity, even if the other side is far too small to count.
  const T larger = maximum(abs(a), abs(b));
  return minimum(abs(a), abs(b)) < larger * T(0x1p-30) ? larger : library::hypot(a, b);
}

/// Whether a truncated division, which left this remainder, was rounded up.
template <class T>
TRINE_INLINE bool rounded_up(T left_over, T divisor) {
  return left_over != 0 && is_negative(left_over) != is_negative(divisor);
}

/// The library's takes a step for each bit of the quotient. While that has a whole part that a float holds,
/// one fused step is exact, although the division may have rounded up to the next whole number.
template <class T>
TRINE_INLINE T fmod(T a, T b) {
  const T divisor = fabs(b);
  const T quotient = trunc(fabs(a) / divisor);
  const T left_over = fma(-quotient, divisor, fabs(a));
  if (!(quotient < T(sizeof(T) == 4 ? 0x1p23 : 0x1p52) && left_over < divisor)) return library::fmod(a, b);
  return copysign(left_over < 0 ? left_over + divisor : left_over, a);
}

/// Rounded toward zero. The divisor is neither 0 nor -1.
template <class T>
TRINE_INLINE T truncated_quotient(T a, T b) {
  // Floats divide narrow integers exactly enough, and have a vector instruction for it.
  if constexpr (sizeof(T) <= 2)
    return static_cast<T>(static_cast<i32>(static_cast<f32>(a) / static_cast<f32>(b)));
  return static_cast<T>(a / b);
}

template <class T>
TRINE_INLINE T remainder(T a, T b) {
  if constexpr (is_floating<T>) {
    const T left_over = fmod(a, b);
    if (left_over == 0) return copysign(T(0), b);
    return rounded_up(left_over, b) ? left_over + b : left_over;
  } else {
    // Dividing the lowest integer by -1 would trap.
    const T safe = b == 0 || (is_signed<T> && b == T(-1)) ? T(1) : b;
    const T left_over = subtract(a, multiply(truncated_quotient(a, safe), safe));
    return rounded_up(left_over, b) ? add(left_over, b) : left_over;
  }
}

template <class T>
TRINE_INLINE T floor_divide(T a, T b) {
  if constexpr (is_floating<T>) {
    // With an infinity the Array API standard wants the plain quotient, which is then whole already.
    if (b == 0 || a - a != b - b) return a / b;  // NOLINT(misc-redundant-expression)
    // Taking the remainder off first keeps the two consistent: floor(a / b) can be one too high.
    const T left_over = fmod(a, b);
    const T quotient = (a - left_over) / b - T(rounded_up(left_over, b) ? 1 : 0);
    if (quotient == 0) return copysign(T(0), a / b);
    const T whole = floor(quotient);
    return quotient - whole > T(0.5) ? whole + 1 : whole;
  } else {
    const bool negates = is_signed<T> && b == T(-1);
    const T safe = b == 0 || negates ? T(1) : b;
    const T quotient = truncated_quotient(a, safe);
    const T floored = subtract(quotient, T(rounded_up(subtract(a, multiply(quotient, safe)), safe) ? 1 : 0));
    return b == 0 ? T(0) : (negates ? negative(a) : floored);
  }
}

/// For integers. Core refuses negative exponents; here they count as unsigned.
template <class T>
TRINE_INLINE T pow(T base, T exponent) {
  T result = 1;
  for (Word<T> remaining = to_bits(exponent); remaining != 0; remaining >>= 1U) {
    if ((remaining & 1U) != 0) result = multiply(result, base);
    base = multiply(base, base);
  }
  return result;
}

template <class T>
TRINE_INLINE T shift_left(T x, T count) {
  return to_bits(count) < 8 * sizeof(T) ? static_cast<T>(to_bits(x) << to_bits(count)) : T(0);
}

template <class T>
TRINE_INLINE T shift_right(T x, T count) {
  return static_cast<T>(to_bits(count) < 8 * sizeof(T) ? x >> to_bits(count)
                                                       : (is_negative(x) ? T(-1) : T(0)));
}

template <class To, class From>
TRINE_INLINE To cast(From x) {
  if constexpr (is_floating<From> && !is_floating<To>) {
    // Both ends are exact: a power of two, and the lowest integer.
    constexpr To half_way = highest<To> / 2 + 1;
    constexpr From past_highest = static_cast<From>(half_way) * 2;
    constexpr From lowest = is_signed<To> ? -past_highest : From(0);
    const From inside = x > lowest ? x : (x == x ? lowest : From(0));  // NOLINT(misc-redundant-expression)
    return x >= past_highest ? highest<To> : static_cast<To>(x >= past_highest ? From(0) : inside);
  } else {
    return static_cast<To>(x);
  }
}

template <class T>
TRINE_INLINE T encode_half(T x) {
  using Bits = Word<T>;
  constexpr unsigned dropped = sizeof(T) == 4 ? 13 : 42;
  const T size = abs(x);
  const Bits rebased = to_bits(size) - to_bits(T(0x1p-15));
  const Bits normal = (rebased + (Bits{1} << (dropped - 1)) - 1 + ((rebased >> dropped) & 1U)) >> dropped;
  // Adding a number whose last place is the spacing of the subnormals rounds to that spacing.
  constexpr T anchor = sizeof(T) == 4 ? 0x1p-1 : 0x1p28;
  const Bits subnormal = to_bits(size + anchor) - to_bits(anchor);
  const Bits special = size >= T(65520) ? 0x7C00U : 0x7E00U;
  const Bits code = size < T(65520) ? (size < T(0x1p-14) ? subnormal : normal) : special;
  return static_cast<T>(static_cast<i32>(code | (to_bits(x) >> (8 * sizeof(T) - 1)) << 15U));
}

template <class T>
TRINE_INLINE T decode_half(T number) {
  const auto code = static_cast<u32>(cast<i32>(number));
  const u32 size = code & 0x7FFFU;
  const u32 normal = (size << 13U) + (size >= 0x7C00U ? 0x70000000U : 0x38000000U);
  const u32 bits = size < 0x400U ? to_bits(static_cast<f32>(static_cast<i32>(size)) * 0x1p-24F) : normal;
  return from_bits<f32>(bits | (code & 0x8000U) << 16U);
}

/// The generator of Salmon, Moraes, Dror and Shaw (2011).
TRINE_INLINE u64 threefry(u64 counter, u64 key) {
  const auto first_key = static_cast<u32>(key);
  const auto second_key = static_cast<u32>(key >> 32U);
  const u32 parity = first_key ^ second_key ^ 0x1BD11BDAU;
  u32 low = static_cast<u32>(counter) + first_key;
  u32 high = static_cast<u32>(counter >> 32U) + second_key;
#define TRINE_MIX(bits) \
  low += high;          \
  high = (high << (bits) | high >> (32U - (bits))) ^ low;
#define TRINE_ROUNDS(a, b, c, d, to_low, to_high)                      \
  TRINE_MIX(a) TRINE_MIX(b) TRINE_MIX(c) TRINE_MIX(d) low += (to_low); \
  high += (to_high)
  TRINE_ROUNDS(13U, 15U, 26U, 6U, second_key, parity + 1);
  TRINE_ROUNDS(17U, 29U, 16U, 24U, parity, first_key + 2);
  TRINE_ROUNDS(13U, 15U, 26U, 6U, first_key, second_key + 3);
  TRINE_ROUNDS(17U, 29U, 16U, 24U, second_key, parity + 4);
  TRINE_ROUNDS(13U, 15U, 26U, 6U, parity, first_key + 5);
#undef TRINE_ROUNDS
#undef TRINE_MIX
  return low | u64{high} << 32U;
}

/// What a trine_update leaves in a component.
template <class T>
TRINE_INLINE T updated(unsigned update, T old, T value) {
  switch (update) {
    case TRINE_UPDATE_ADD: return add(old, value);
    case TRINE_UPDATE_MINIMUM: return minimum(old, value);
    case TRINE_UPDATE_MAXIMUM: return maximum(old, value);
    default: return value;
  }
}

/// The index counted from the start; it is in range exactly if this is below the extent.
template <class T>
TRINE_INLINE u64 wrapped_index(T index, i64 extent) {
  return static_cast<u64>(index) + (is_negative(index) ? static_cast<u64>(extent) : 0);
}

}  // namespace trine::scalar
