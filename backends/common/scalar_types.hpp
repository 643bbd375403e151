// The element types and their bits. NVRTC compiles this too, so it uses no standard header.
#pragma once

#include <trine/opcodes.h>

// Internal linkage keeps the linker from merging copies that were built for different instruction sets.
#ifdef __CUDACC__
#define TRINE_INLINE static __device__ __forceinline__
#define TRINE_LIBM(name) ::name
#define TRINE_LIBM_F32(name) name##f
#else
#define TRINE_INLINE [[maybe_unused]] static inline __attribute__((always_inline))
#define TRINE_LIBM(name) __builtin_##name
#define TRINE_LIBM_F32(name) __builtin_##name##f
#endif

namespace trine::scalar {

#define TRINE_ALIAS(name, type) using name = type;
TRINE_TYPES(TRINE_ALIAS)
#undef TRINE_ALIAS

template <class T>
constexpr bool is_floating = T(1) / T(2) != T(0);
template <class T>
constexpr bool is_signed = T(-1) < T(0);

template <bool condition, class IfTrue, class IfFalse>
struct Choice {
  using Type = IfTrue;
};
template <class IfTrue, class IfFalse>
struct Choice<false, IfTrue, IfFalse> {
  using Type = IfFalse;
};

/// Holds T's bits; arithmetic in it wraps.
template <class T>
using Word = typename Choice<sizeof(T) == 8, u64, u32>::Type;
template <class T>
using Wrapping = typename Choice<is_floating<T>, T, Word<T>>::Type;

template <class T>
constexpr T highest = static_cast<T>(~u64{0} >> (64 - 8 * sizeof(T) + (is_signed<T> ? 1 : 0)));

template <class To, class From>
TRINE_INLINE To reinterpret(From value) {
#ifdef __CUDACC__
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
#else
  return __builtin_bit_cast(To, value);
#endif
}

/// The value's bits are the low ones of the word; the rest do not count.
template <class T>
TRINE_INLINE T from_bits(u64 bits) {
  if constexpr (is_floating<T>) {
    return reinterpret<T>(static_cast<Word<T>>(bits));
  } else {
    return static_cast<T>(bits);
  }
}

template <class T>
TRINE_INLINE Word<T> to_bits(T value) {
  if constexpr (is_floating<T>) {
    return reinterpret<Word<T>>(value);
  } else {
    return static_cast<Word<T>>(value);
  }
}

}  // namespace trine::scalar
