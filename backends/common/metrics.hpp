// The arithmetic of the distances routine, for every backend.
#pragma once

#include <cfloat>
#include <cstdint>

#include <trine/routines.h>

#include "backends/common/scalar_ops.hpp"

namespace trine::scalar {

/// How the gaps between two points' coordinates are gathered. Gaps are taken first, so nothing cancels.
enum class Fold : std::uint8_t { squares, sizes, largest };

/// Calls `visit.operator()<T, fold>()`.
template <class Visit>
void visit_metric(const trine_routine_call& call, const Visit& visit) {
  const auto with_fold = [&]<class T>() {
    switch (call.distances.metric) {
      case TRINE_METRIC_CITYBLOCK: return visit.template operator()<T, Fold::sizes>();
      case TRINE_METRIC_CHEBYSHEV: return visit.template operator()<T, Fold::largest>();
      default: return visit.template operator()<T, Fold::squares>();
    }
  };
  call.type == TRINE_TYPE_f32 ? with_fold.template operator()<float>()
                              : with_fold.template operator()<double>();
}

/// Joins the totals of two stretches of coordinates. Here and below, `Number` may be a vector.
template <Fold fold, class Number>
TRINE_INLINE Number join_totals(Number total, Number more) {
  if constexpr (fold == Fold::largest) {
    return more > total || more != more ? more : total;  // NOLINT(misc-redundant-expression)
  } else {
    return total + more;
  }
}

template <Fold fold, class Number>
TRINE_INLINE Number add_gap(Number total, Number gap) {
  if constexpr (fold != Fold::squares) {
    return join_totals<fold>(total, gap < 0 ? -gap : gap);
  } else {
#ifdef __CUDACC__
    return fma(gap, gap, total);
#else
    return total + gap * gap;
#endif
  }
}

template <class T>
TRINE_INLINE T distance_from(T total, unsigned metric) {
  if (metric == TRINE_METRIC_EUCLIDEAN) return sqrt(total);
  if (metric == TRINE_METRIC_COSINE) return total > 4 ? 2 : total / 2;
  return total;
}

/// Whether squares may have overflowed or vanished in single precision, so that `euclidean_in_double` is
/// needed.
template <class T>
TRINE_INLINE bool is_out_of_range(T distance) {
  return sizeof(T) == 4 && (distance < T(1e-15F) || distance > T(FLT_MAX));
}

template <class T>
TRINE_INLINE T euclidean_in_double(const T* a, const T* b, std::int64_t depth) {
  double total = 0;
  for (std::int64_t axis = 0; axis < depth; ++axis)
    total = add_gap<Fold::squares>(total, static_cast<double>(a[axis]) - b[axis]);
  return static_cast<T>(sqrt(total));
}

/// Adding a column to this gives the place of that distance in the result.
TRINE_INLINE std::int64_t row_origin(const trine_distance_sizes& sizes, std::int64_t row) {
  return row * sizes.columns - (sizes.condensed != 0 ? (row + 1) * (row + 2) / 2 : 0);
}

}  // namespace trine::scalar
