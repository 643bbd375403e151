// What lets a recursive filter run in parallel along time. A line is cut into chunks, and each is filtered
// from a state of zero. Since the filter is linear, the state after a chunk is that end state, plus a fixed
// matrix times the state before it. With the true states known, the chunks are filtered again.
//
// For a narrow band the matrix has large entries that nearly cancel, so it is kept and applied in twice the
// precision of a double. The result is then as accurate as that of one pass from end to end.
#pragma once

#include <cstdint>
#include <vector>

#include <trine/routines.h>

#include "backends/common/scalar_ops.hpp"

namespace trine::plugin {

/// Whether a Transition can be made for it. Other filters are parallel only across their lines.
inline bool has_few_real_states(const trine_routine_call& call) {
  return call.components == 1 && call.iir.sections * call.iir.order <= TRINE_FEW_IIR_STATES;
}

/// Takes one sample through the sections, and updates their states. `Number` may be a vector.
template <class Number, class Coefficient>
TRINE_INLINE Number filter_sample(Number x, Number* state, const Coefficient* b, int sections, int order) {
  for (int section = 0; section < sections; ++section, state += order, b += 2 * (order + 1)) {
    const Coefficient* a = b + order + 1;
    const Number y = x * b[0] + state[0];
    for (int k = 1; k < order; ++k) state[k - 1] = x * b[k] + state[k] - y * a[k];
    state[order - 1] = x * b[order] - y * a[order];
    x = y;
  }
  return x;
}

/// The sum of its two parts.
struct Precise {
  double high = 0;
  double low = 0;
};

/// Keeps each rounding error in the low part. It must be compiled without contraction.
TRINE_INLINE Precise add_product(Precise sum, Precise factor, double value) {
  const double product = factor.high * value;
  const double product_error = TRINE_LIBM(fma)(factor.high, value, -product) + factor.low * value;
  const double high = sum.high + product;
  const double added = high - sum.high;
  return {high, sum.low + ((sum.high - (high - added)) + (product - added) + product_error)};
}

/// The matrix that gives a filter's state after some samples of zero.
class Transition {
 public:
  /// Over one sample.
  explicit Transition(const trine_iir_sizes& filter);

  /// Makes it span `factor` times as many samples, a power of two. False if the filter is too unstable or
  /// ill-conditioned for that, and must run from end to end.
  [[nodiscard]] bool lengthen(std::int64_t factor);

  /// Row-major.
  const std::vector<Precise>& entries() const { return entries_; }
  /// Replaces the chunks' end states by their first states, from `state` on, which is used up.
  void carry(double* state, double* chunk_states, std::int64_t chunks) const;

 private:
  bool is_trustworthy() const;

  int order_;
  int states_;
  std::vector<Precise> entries_;
};

}  // namespace trine::plugin
