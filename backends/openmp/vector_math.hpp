// Stand-ins for the routines of libmvec that are slow, with their signatures. A lane's result depends on that
// lane alone. Like kernels.cpp, which includes it, this is compiled once for each instruction set.
#pragma once

#include <cmath>
#include <numbers>

#include "backends/common/scalar_ops.hpp"
#include "backends/openmp/simd.hpp"

namespace trine::openmp {
namespace {

using Floats = Simd<float>::Vector;
using Integers = Simd<std::int32_t>::Vector;

inline Integers bits_of(Floats x) { return __builtin_bit_cast(Integers, x); }
inline Floats floats_of(Integers bits) { return __builtin_bit_cast(Floats, bits); }

inline Floats splat(double value) { return static_cast<float>(value) - Floats{}; }
inline Floats splat(Floats value) { return value; }
#if defined(__AVX512F__)
inline Floats fma(Floats a, auto b, auto c) { return _mm512_fmadd_ps(a, splat(b), splat(c)); }
#elif defined(__AVX2__)
inline Floats fma(Floats a, auto b, auto c) { return _mm256_fmadd_ps(a, splat(b), splat(c)); }
#endif

/// Keeps libmvec's routine for the lanes that `StandIn::of` leaves to it.
template <class StandIn, class Vector, class... Others>
class Around {
 public:
  static void* replace(void* function) {
    __atomic_store_n(&library, reinterpret_cast<decltype(library)>(function), __ATOMIC_RELAXED);
    return reinterpret_cast<void*>(StandIn::of);
  }

  static Vector by_library(Vector first, Others... others) {
    return __atomic_load_n(&library, __ATOMIC_RELAXED)(first, others...);
  }

 private:
  static inline Vector (*library)(Vector, Others...) = nullptr;
};

/// libmvec takes each NaN by itself, and data with missing values has many.
template <unsigned opcode, class T>
struct PassingNans : Around<PassingNans<opcode, T>, typename Simd<T>::Vector> {
  using Vector = typename Simd<T>::Vector;

  static Vector of(Vector x) {
    const auto is_nan = x != x;  // NOLINT(misc-redundant-expression)
    if (!any_lane(__builtin_bit_cast(Integers, is_nan))) [[likely]]
      return PassingNans::by_library(x);
    return is_nan ? x + x : PassingNans::by_library(is_nan ? T{0.5} : x);
  }
};

/// For a routine of one argument.
template <class T, unsigned first = TRINE_OP_exp>
void* passing_nans(unsigned opcode, void* function) {
  if constexpr (first <= TRINE_OP_erfc) {
    return opcode == first ? PassingNans<first, T>::replace(function)
                           : passing_nans<T, first + 1>(opcode, function);
  } else {
    return function;
  }
}

template <bool is_cosine>
struct WideSine : Around<WideSine<is_cosine>, Floats> {
  static Floats of(Floats x) {
    constexpr float nearest = 8192;  // libmvec goes lane by lane past 10,000.
    const Floats size = x < 0 ? -x : x;
    const Integers is_far = (size > nearest) & (size < scalar::farthest_sine);
    if (!any_lane(is_far)) return WideSine::by_library(x);
    const Floats safe = is_far ? x : 0;
    Floats far;
#pragma omp simd
    for (int lane = 0; lane < Simd<float>::lanes; ++lane) far[lane] = scalar::far_sine<is_cosine>(safe[lane]);
    if (!any_lane(~is_far)) return far;
    return is_far ? far : WideSine::by_library(is_far ? 0 : x);
  }
};

#ifdef __AVX512F__
/// Powers of positive normal numbers, in pairs of floats and with tables that fit in registers. It is within
/// 0.8 ULP for most results, and about 2.5 at the ends of the range.
class TabledPower {
 public:
  static void prepare() { [[maybe_unused]] static const bool filled = fill_tables(); }

  /// The exponent must be below 2^31 in size.
  [[gnu::always_inline]] static Floats of(Floats base, Floats exponent) {
    // base = 2^twos * (1 + small) / inverse, exactly.
    const Integers from_first = bits_of(base) - first_bin;
    const Integers bin = from_first >> bin_bits;
    const Floats small = fma(floats_of(bits_of(base) - (from_first & ~0x7fffff)), entry(inverses, bin), -1);
    const Floats coarse = __builtin_convertvector(from_first >> 23, Floats) + entry(high_logs, bin);

    constexpr double log2e = std::numbers::log2e;
    const Floats leading = fma(small, log2e, coarse);
    Floats series = fma(fma(small, -log2e / 6, log2e / 5), small, -log2e / 4);
    series = fma(fma(series, small, log2e / 3), small, -log2e / 2);
    const Floats lost = fma(small, log2e, coarse - leading) +
                        fma(small, log2e - static_cast<float>(log2e), entry(low_logs, bin));
    const Floats trailing = fma(series, small * small, lost);
    const Floats high = leading + trailing;
    const Floats low = trailing - (high - leading);

    constexpr float to_steps = 0x1.8p18F;  // Adding it leaves a count of 32nds in the lowest bits.
    const Floats steps = fma(exponent, high, to_steps);
    const Floats doublings = steps - to_steps;
    // The limit matters only far out of range, where the rest must not turn the sign.
    const Floats rest = _mm512_range_ps(fma(exponent, low, fma(exponent, high, -doublings)), splat(1), 2);
    constexpr double ln2 = std::numbers::ln2;
    const Floats growth = fma(fma(rest, ln2 * ln2 * ln2 / 6, ln2 * ln2 / 2), rest, ln2);
    const Floats step = entry(high_powers, bits_of(steps));
    return _mm512_maskz_scalef_ps(0xffff, step + fma(step * rest, growth, entry(low_powers, bits_of(steps))),
                                  doublings);
  }

 private:
  static constexpr int bins = 32;
  static constexpr int bin_bits = 18;
  static constexpr std::int32_t first_bin = 0x3f3e0000;  // So that 1 is in the middle of a bin.
  using Table = Floats[2];
  static inline Table inverses, high_logs, low_logs, high_powers, low_powers;

  static Floats entry(const Table& table, Integers place) {
    return _mm512_permutex2var_ps(table[0], __builtin_bit_cast(__m512i, place), table[1]);
  }

  static bool fill_tables() {
    for (int bin = 0; bin < bins; ++bin) {
      const auto set = [&](Table& table, double value) { return table[bin / 16][bin % 16] = value; };
      const double middle = __builtin_bit_cast(float, first_bin + ((2 * bin + 1) << (bin_bits - 1)));
      // With six bits its products are exact. Next to 1, a logarithm from the table would cancel.
      const double unit = middle < 1 ? 0x1p-5 : 0x1p-6;
      const double inverse = middle > 0.98 && middle < 1 ? 1 : ::round(1 / middle / unit) * unit;
      set(inverses, inverse);
      // With sixteen places it can be added to any exponent exactly.
      const double logarithm = -::log2(inverse);
      set(low_logs, logarithm - set(high_logs, ::round(logarithm * 0x1p16) * 0x1p-16));
      const double power = ::exp2(static_cast<double>(bin) / bins);
      set(low_powers, power - set(high_powers, power));
    }
    return true;
  }
};
#endif

/// libmvec takes negative bases lane by lane, and with 512-bit vectors it is slow for the others too.
struct Power : Around<Power, Floats, Floats> {
  static Floats of(Floats base, Floats exponent) {
    constexpr std::int32_t least_normal = 0x00800000;
    constexpr std::int32_t infinity = 0x7f800000;
    constexpr std::int32_t past_int32 = 0x4f000000;
    const Integers is_tame = (bits_of(exponent) & INT32_MAX) < past_int32;
    const auto is_normal = [](Integers size) { return (size >= least_normal) & (size < infinity); };
    if (!any_lane(~(is_tame & is_normal(bits_of(base))))) return of_positive(base, exponent);

    const Integers size = bits_of(base) & INT32_MAX;
    const Integers whole = __builtin_convertvector(is_tame ? exponent : 0, Integers);
    const Integers is_easy =
        is_tame & is_normal(size) & ((base > 0) | (__builtin_convertvector(whole, Floats) == exponent));
    const Floats power = of_positive(is_easy ? floats_of(size) : 1, is_easy ? exponent : 1);
    const Floats with_sign = ((base < 0) & ((whole & 1) != 0)) ? -power : power;
    if (!any_lane(~is_easy)) return with_sign;
    return is_easy ? with_sign : by_library(is_easy ? 1 : base, is_easy ? 1 : exponent);
  }

#ifdef __AVX512F__
  static void* replace(void* function) {
    TabledPower::prepare();
    return Around::replace(function);
  }
  static constexpr auto of_positive = TabledPower::of;
#else
  static constexpr auto of_positive = by_library;
#endif
};

#ifdef __AVX2__
/// libmvec's goes lane by lane below -87, where a softmax's masked elements lie. This is within 1 ULP.
class Exponential {
 public:
  static Floats of(Floats x) {
    Floats one[] = {x};
    of_each(one);
    return one[0];
  }

  /// Each step waits for the last, so several vectors go through them together.
  template <int count>
  [[gnu::always_inline]] static void of_each(Floats (&x)[count]) {
    Integers twos[count];
    Integers is_far{};
    for (const Floats each : x)
      is_far |= (bits_of(each) & INT32_MAX) > __builtin_bit_cast(std::int32_t, nearest);
    if (!any_lane(is_far)) [[likely]] {
      take_out_twos(x, twos);
      for (int i = 0; i < count; ++i) x[i] = floats_of(bits_of(x[i]) + (twos[i] << 23));
      return;
    }
    // Arithmetic that underflows is very slow, so the lanes that must be 0 skip it.
    Integers vanishes[count];
    for (int i = 0; i < count; ++i) {
      vanishes[i] = x[i] < -104;
      x[i] = vanishes[i] ? 0 : (x[i] > 89 ? 89 : x[i]);
    }
    take_out_twos(x, twos);
    const auto power = [](Integers exponent) { return floats_of((exponent + 127) << 23); };
    for (int i = 0; i < count; ++i)
      x[i] = vanishes[i] ? 0 : x[i] * power(twos[i] >> 1) * power(twos[i] - (twos[i] >> 1));
  }

 private:
  static constexpr float nearest = 86;  // Up to here, the result is a normal number.

  /// Replaces each x with exp(x) / 2^twos.
  template <int count>
  [[gnu::always_inline]] static void take_out_twos(Floats (&x)[count], Integers (&twos)[count]) {
    constexpr float to_whole = 0x1.8p23F;  // Adding it leaves the nearest integer in the lowest bits.
    constexpr double ln2 = std::numbers::ln2;
    // A minimax fit of the relative error. The highest power comes first.
    constexpr float terms[] = {0.0013814599F, 0.008368717F, 0.04166839F, 0.16666521F, 0.49999994F, 1, 1};
    Floats rest[count];
    for (int i = 0; i < count; ++i) {
      const Floats shifted = fma(x[i], std::numbers::log2e, to_whole);
      const Floats whole = shifted - to_whole;
      twos[i] = bits_of(shifted) - __builtin_bit_cast(std::int32_t, to_whole);
      rest[i] = fma(whole, static_cast<float>(ln2) - ln2, fma(whole, -ln2, x[i]));
      x[i] = splat(terms[0]);
    }
#pragma GCC unroll 6
    for (int term = 1; term < 7; ++term) {
      for (int i = 0; i < count; ++i) x[i] = fma(x[i], rest[i], terms[term]);
    }
  }
};

/// libmvec's works in double precision with 512-bit vectors, and reads a table lane by lane with 256-bit
/// ones. This has a polynomial for each of eight bins, whose coefficients fit in registers. It is within 1
/// ULP.
class ErrorFunction {
 public:
  static Floats of(Floats x) {
    constexpr float to_whole = 0x1.8p23F;  // Adding it leaves the nearest integer in the lowest bits.
    const Floats given = floats_of(bits_of(x) & INT32_MAX);
    const Floats size = given > saturated ? saturated : given;
    const Floats bin = fma(size, 1 / bin_width, to_whole);
    const Floats from_middle = fma(bin - to_whole, -bin_width, size);
    Floats total = entry(coefficients[0], bin);
#pragma GCC unroll 8
    for (int term = 1; term < terms - 1; ++term)
      total = fma(total, from_middle, entry(coefficients[term], bin));
    // Only in the first bin is the argument the larger. That polynomial leaves it out, and so rounds less.
    const Floats constant = entry(coefficients[terms - 1], bin);
    total = fma(total, from_middle, constant > from_middle ? constant : from_middle);
    return floats_of(bits_of(total) | (bits_of(x) & INT32_MIN));
  }

 private:
  static constexpr float bin_width = 17.0F / 32;  // Its multiples are exact.
  static constexpr float saturated = 3.95F;       // Here the result is 1.
  static constexpr int terms = 7;
  /// Minimax fits of the relative error, with a column for each bin. The highest power comes first.
  static constexpr __m256 coefficients[terms] = {
      {-0.020150272F, -0.047550656F, 0.009561412F, 0.015707826F, -0.0019770674F, -0.0017345543F,
       -0.00019631468F, -0.00068458676F},
      {0.11855419F, -0.0009971409F, -0.064758435F, -0.0056438446F, 0.012294465F, 0.0038820857F, 0.0004507314F,
       2.4804582e-05F},
      {-0.00073839887F, 0.18346779F, 0.04803095F, -0.049175985F, -0.026326047F, -0.0048323423F,
       -0.00042140306F, 6.473011e-05F},
      {-0.37608507F, -0.12356995F, 0.15294057F, 0.12104674F, 0.033042412F, 0.0042517204F, 0.0002805202F,
       9.803315e-06F},
      {-7.193439e-07F, -0.4520479F, -0.3877109F, -0.14182363F, -0.026225658F, -0.0025835754F, -0.0001384123F,
       -7.029281e-06F},
      {0.12837917F, 0.8509142F, 0.36490333F, 0.0889876F, 0.01234082F, 0.0009732381F, 4.364709e-05F,
       1.1139311e-06F},
      {0.0F, 0.54752845F, 0.8670583F, 0.9757977F, 0.997346F, 0.9998277F, 0.99999344F, 0.9999999F},
  };

  static Floats entry(__m256 row, Floats bin) {
#ifdef __AVX512F__
    return _mm512_maskz_permutexvar_ps(0xffff, __builtin_bit_cast(__m512i, bin),
                                       _mm512_maskz_broadcast_f32x8(0xffff, row));
#else
    return _mm256_permutevar8x32_ps(row, __builtin_bit_cast(__m256i, bin));
#endif
  }
};
#endif

inline void* improved(unsigned opcode, unsigned type, void* function) {
  if (function == nullptr) return function;
  if (type == TRINE_TYPE_f64) return passing_nans<double>(opcode, function);
  function = passing_nans<float>(opcode, function);
  if (opcode == TRINE_OP_sin) return WideSine<false>::replace(function);
  if (opcode == TRINE_OP_cos) return WideSine<true>::replace(function);
#ifdef __AVX2__
  if (opcode == TRINE_OP_exp) return reinterpret_cast<void*>(Exponential::of);
  if (opcode == TRINE_OP_erf) return reinterpret_cast<void*>(ErrorFunction::of);
#endif
  return opcode == TRINE_OP_pow ? Power::replace(function) : function;
}

}  // namespace
}  // namespace trine::openmp
