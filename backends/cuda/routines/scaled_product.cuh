// Running products of floats with an exponent of their own. In a tree, a plain partial product could overflow
// where the running one does not, as after a zero.
#pragma once

#include <type_traits>

#include "backends/common/scan_ops.hpp"

namespace trine::cuda {

template <class Wide>
struct Scaled {
  Wide mantissa;
  long long exponent;
};

__device__ inline double size_of(double x) { return fabs(x); }
__device__ inline double size_of(scalar::Complex<double> z) { return fmax(fabs(z.re), fabs(z.im)); }
__device__ inline double shifted(double x, int bits) { return ldexp(x, bits); }
__device__ inline scalar::Complex<double> shifted(scalar::Complex<double> z, int bits) {
  return {ldexp(z.re, bits), ldexp(z.im, bits)};
}

template <class Wide>
__device__ Scaled<Wide> in_range(Wide mantissa, long long exponent) {
  const double size = size_of(mantissa);
  if ((size > 0x1p-500 && size < 0x1p500) || size == 0 || !isfinite(size)) return {mantissa, exponent};
  return {shifted(mantissa, -ilogb(size)), exponent + ilogb(size)};
}

/// In the form of `scalar::Scanning`.
template <class In>
struct Multiplying {
  using Plain = scalar::Scanning<In>;
  using Value = In;
  using Result = In;
  using Total = Scaled<typename Plain::Total>;

  static __device__ Total identity(unsigned opcode) { return {Plain::identity(opcode), 0}; }
  static __device__ Total widen(Value value) { return in_range(Plain::widen(value), 0); }
  static __device__ Result narrow(Total total) {
    const auto bits = static_cast<int>(min(max(total.exponent, -4000LL), 4000LL));
    return Plain::narrow(bits == 0 ? total.mantissa : shifted(total.mantissa, bits));
  }
  static __device__ Total combine(unsigned /*opcode*/, Total a, Total b) {
    return in_range(Plain::combine(TRINE_OP_multiply, a.mantissa, b.mantissa), a.exponent + b.exponent);
  }
};

/// For the totals of chunks, which stay scaled.
template <class Wide>
struct Multiplying<Scaled<Wide>> : Multiplying<Wide> {
  using Value = Scaled<Wide>;
  using Result = Value;

  static __device__ Value widen(Value value) { return value; }
  static __device__ Value narrow(Value total) { return total; }
};

}  // namespace trine::cuda
