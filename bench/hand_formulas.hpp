// The arithmetic that the hand-written CUDA and OpenMP versions share.
#pragma once

#include <cmath>

#include "bench/hand.hpp"

#ifdef __CUDACC__
#define TRINE_FORMULA __device__ inline
#else
#define TRINE_FORMULA inline
#endif

namespace trine::bench {

TRINE_FORMULA float normal_cdf(float x) { return 0.5F * (1 + erff(x * 0.70710678F)); }

TRINE_FORMULA float call_price(float spot, float strike, float years) {
  const float spread = volatility * sqrtf(years);
  const float d1 = (logf(spot / strike) + (rate + 0.5F * volatility * volatility) * years) / spread;
  return spot * normal_cdf(d1) - strike * expf(-rate * years) * normal_cdf(d1 - spread);
}

template <Kind kind, class Index>
TRINE_FORMULA float element(const float* a, const float* b, const float* c, Index i) {
  if (kind == Kind::add) return a[i] + b[i];
  if (kind == Kind::pow) return powf(a[i], b[i]);
  return kind == Kind::sin ? sinf(a[i]) : call_price(a[i], b[i], c[i]);
}

TRINE_FORMULA unsigned char counted_difference(unsigned char a, unsigned char b) {
  const auto difference = static_cast<unsigned char>((a > b ? a : b) - (a > b ? b : a));
  return difference >= 10 ? difference : 0;
}

}  // namespace trine::bench
