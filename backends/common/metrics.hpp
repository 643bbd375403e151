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

/// Whether the plain sum may have spoilt it: squares can overflow or vanish, and in single precision the
/// rounding of unit vectors swamps a small gap between them.
template <class T>
TRINE_INLINE bool is_doubtful(T distance, unsigned metric) {
  if constexpr (sizeof(T) == 8) {
    return metric == TRINE_METRIC_EUCLIDEAN && (distance < 1e-140 || distance > DBL_MAX);
  } else {
    if (metric == TRINE_METRIC_COSINE) return distance < T(1e-5F);
    return metric == TRINE_METRIC_EUCLIDEAN && (distance < T(1e-15F) || distance > T(FLT_MAX));
  }
}

template <class T>
struct Points {
  const T* coordinates;
  const double* factors;  ///< May be null.
  std::int64_t count;
};

/// The routine's points, or for side 1 its others.
template <class T>
Points<T> points_of(const trine_routine_call& call, int side) {
  return {static_cast<const T*>(call.data[side]), static_cast<const double*>(call.data[2 + side]),
          side == 0 ? call.distances.rows : call.distances.columns};
}

/// The distance in double precision, with each gap multiplied by `scale`.
template <Fold fold, class T>
TRINE_INLINE double measure_scaled(const trine_distance_sizes& sizes, const Points<T>& points,
                                   std::int64_t row, const Points<T>& others, std::int64_t column,
                                   double scale) {
  const double row_factor = points.factors != nullptr ? points.factors[row] : 1;
  const double column_factor = others.factors != nullptr ? others.factors[column] : 1;
  double total = 0;
  for (std::int64_t axis = 0; axis < sizes.depth; ++axis) {
    const double own = points.coordinates[row * sizes.depth + axis] * row_factor;
    const double other = others.coordinates[column * sizes.depth + axis] * column_factor;
    // Fused with one of the products, the difference of equal ones would not be 0.
    total = add_gap<fold>(total, own == other && abs(own) <= DBL_MAX ? 0 : (own - other) * scale);
  }
  return distance_from(total, sizes.metric);
}

template <Fold fold, class T>
TRINE_INLINE T measure_in_double(const trine_distance_sizes& sizes, const Points<T>& points, std::int64_t row,
                                 const Points<T>& others, std::int64_t column) {
  const double plain = measure_scaled<fold>(sizes, points, row, others, column, 1);
  if constexpr (sizeof(T) == 8) {
    if (is_doubtful(plain, sizes.metric)) {
      const double scale = plain < 1 ? 0x1p600 : 0x1p-600;
      return measure_scaled<fold>(sizes, points, row, others, column, scale) / scale;
    }
  }
  return static_cast<T>(plain);
}

/// Adding a column to this gives the place of that distance in the result.
TRINE_INLINE std::int64_t row_origin(const trine_distance_sizes& sizes, std::int64_t row) {
  return row * sizes.columns - (sizes.condensed != 0 ? (row + 1) * (row + 2) / 2 : 0);
}

}  // namespace trine::scalar
