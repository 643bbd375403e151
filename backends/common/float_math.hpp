// float32 functions that are quicker than the math libraries' own. NVRTC compiles this too.
#pragma once

#include "backends/common/scalar_types.hpp"

namespace trine::scalar {

/// Fused only where the processor has an instruction for that.
TRINE_INLINE f64 quick_multiply_add(f64 a, f64 b, f64 c) {
#if defined(__CUDACC__) || defined(__FP_FAST_FMA)
  return TRINE_LIBM(fma)(a, b, c);
#else
  return a * b + c;
#endif
}

/// Below this, the multiples of pi that are taken off have few enough bits for their products to be exact.
constexpr f32 farthest_sine = 0x1p29F;

/// Far from 0, the math libraries take a path that is some ten times slower. This one has no branch, so that
/// it vectorises, and is within 0.51 ULP up to `farthest_sine`.
template <bool is_cosine>
TRINE_INLINE f32 far_sine(f32 x) {
  constexpr f64 to_whole = 0x1.8p52;  // Adding it leaves the nearest integer in the lowest bits.
  constexpr f64 inverse_pi = 0x1.45f306dc9c883p-2;
  const f64 shifted = is_cosine ? quick_multiply_add(x, inverse_pi, 0.5) + to_whole
                                : quick_multiply_add(x, inverse_pi, to_whole);
  const f64 turns = shifted - to_whole - (is_cosine ? 0.5 : 0);
  f64 rest = quick_multiply_add(turns, -0x1.921fb4p1, x);
  rest = quick_multiply_add(turns, -0x1.4442dp-23, rest);
  rest = quick_multiply_add(turns, -0x1.8469898cc517p-47, rest);
  // Fitted up to pi / 2, with a relative error of 2.4e-11.
  const f64 square = rest * rest;
  f64 series = quick_multiply_add(square, -2.3888906124092113e-08, 2.7525384246711304e-06);
  series = quick_multiply_add(series, square, -0.0001984086820646636);
  series = quick_multiply_add(series, square, 0.008333331108577067);
  series = quick_multiply_add(series, square, -0.1666666662614902);
  const auto sine = static_cast<f32>(quick_multiply_add(rest * square, series, rest));
  return reinterpret<f32>(to_bits(sine) ^ static_cast<u32>(to_bits(shifted)) << 31U);
}

#ifdef __CUDACC__
// These hide CUDA's own from scalar_ops.hpp.
TRINE_INLINE bool is_far(f32 x) { return ::fabsf(x) > 0x1p16F && ::fabsf(x) < farthest_sine; }
TRINE_INLINE f32 sinf(f32 x) { return is_far(x) ? far_sine<false>(x) : ::sinf(x); }
TRINE_INLINE f32 cosf(f32 x) { return is_far(x) ? far_sine<true>(x) : ::cosf(x); }

/// The highest power's coefficient comes first.
template <class... Lower>
TRINE_INLINE f32 polynomial(f32 x, f32 total, Lower... lower) {
  ((total = ::fmaf(total, x, lower)), ...);
  return total;
}

/// Two fitted polynomials take fewer instructions than choosing between their coefficients does.
TRINE_INLINE f32 erff(f32 x) {
  const f32 near =
      polynomial(x * x, -0.0006034459F, 0.0050014905F, -0.026772095F, 0.11281961F, -0.37612507F, 0.12837915F);
  // It falls all the way to -inf, so x needs no clamp.
  f32 tail = polynomial(::fabsf(x), -0.001805643F, 0.02247599F, -0.13144328F, -0.9388407F, -1.6160942F,
                        -0.0027087447F);
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(tail));
  return ::fabsf(x) >= 0.9F ? ::copysignf(1 - tail, x) : ::fmaf(near, x, x);
}

/// A positive normal number as 2^twos * (1 + excess). The second factor's logarithm is an odd series in
/// `ratio`.
struct NearOne {
  f32 twos;
  f32 excess;
  f32 inverse;  ///< Of 2 + excess, roughly.
  f32 ratio;    ///< excess / (2 + excess)
};

TRINE_INLINE NearOne near_one(f32 x) {
  const i32 twos = static_cast<i32>(to_bits(x) - to_bits(0.70710677F)) >> 23;
  const f32 factor = reinterpret<f32>(to_bits(x) - (static_cast<u32>(twos) << 23));
  f32 inverse = factor + 1;
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(inverse));
  return {static_cast<f32>(twos), factor - 1, inverse, (factor - 1) * inverse};
}

TRINE_INLINE f32 logf(f32 x) {
  constexpr f32 ln2 = 0.6931472F;
  const auto [twos, excess, inverse, ratio] = near_one(x);
  const f32 series = polynomial(ratio * ratio, 0.29870924F, 0.3997758F, 0.66666776F, -excess);
  f32 logarithm = ::fmaf(twos, ln2, ::fmaf(ratio, series, excess));
  // The hardware's rough logarithm knows the special values, and is close enough for subnormal numbers.
  // Written in C++, this choice would become a branch.
  asm("{ .reg .pred abnormal; .reg .f32 rough;"
      "  setp.ge.u32 abnormal, %1, 0x7f000000;"
      "  lg2.approx.ftz.f32 rough, %2;"
      "  @abnormal fma.rn.f32 %0, rough, %3, %4; }"
      : "+f"(logarithm)
      : "r"(to_bits(x) - to_bits(0x1p-126F)), "f"(x * 0x1p24F), "f"(ln2), "f"(-24 * ln2));
  return logarithm;
}

/// The sum of two floats.
struct LongLogarithm {
  f32 high;
  f32 low;
};

/// To base 2, of a positive normal number.
TRINE_INLINE LongLogarithm long_logarithm(f32 x) {
  constexpr f32 slope = 2.88539F;  // 2 / ln 2. The series ends with what this lacks.
  const auto [twos, excess, inverse, ratio] = near_one(x);
  const f32 ratio_error = inverse * ::fmaf(-ratio, excess, ::fmaf(-2, ratio, excess));
  const f32 square = ratio * ratio;
  const f32 high = ::fmaf(ratio, slope, twos);
  const f32 low = ::fmaf(ratio_error, ::fmaf(square, slope, slope), ::fmaf(ratio, slope, twos - high));
  const f32 series = polynomial(square, 0.33648953F, 0.41192728F, 0.5770788F, 0.9617967F, 3.851926e-8F);
  return {high, ::fmaf(ratio, series, low)};
}

/// CUDA's spends a third of its instructions on special values, so it is left those, and the range's ends.
TRINE_INLINE f32 powf(f32 x, f32 y) {
  constexpr f32 to_whole = 0x1.8p23F;  // Adding it leaves the nearest integer in the lowest bits.
  const auto [high, low] = long_logarithm(::fabsf(x));
  const f32 shifted = ::fmaf(y, high + low, to_whole);
  const f32 twos = shifted - to_whole;
  const f32 scaled = polynomial(::fmaf(y, low, ::fmaf(y, high, -twos)), 0.00015326773F, 0.0013391025F,
                                0.009618506F, 0.055503596F, 0.24022648F, 0.6931472F, 1.0F);
  const f32 power = reinterpret<f32>(to_bits(scaled) + (to_bits(shifted) << 23));
  // Zeros, subnormal numbers, infinities and NaN get a `high` of at least 126 in size.
  if (::fabsf(high) < 126 && ::fabsf(twos) < 126) {
    if (x > 0) return power;
    const f32 from_even = ::fabsf(::fmaf(-2, ::rintf(y * 0.5F), y));
    if (from_even == 0 || from_even == 1) return from_even == 0 ? power : -power;
  }
  return to_bits(x) == 0 && y > 0 ? 0 : ::powf(x, y);
}
#endif

}  // namespace trine::scalar
