// The arithmetic of the resize routine, for every backend.
#pragma once

#include <cstdint>

#include <trine/routines.h>

#include "backends/common/dispatch.hpp"

namespace trine::scalar {

/// Calls `visit.operator()<T, Sum>()`, where `Sum` is precise enough to add up one target pixel.
template <class Visit>
void visit_pixel(const trine_routine_call& call, const Visit& visit) {
  switch (call.type) {
    case TRINE_TYPE_u8:
      if (call.resize.x.step + call.resize.y.step < 4096) return visit.template operator()<u8, float>();
      return visit.template operator()<u8, double>();
    case TRINE_TYPE_u16: return visit.template operator()<u16, double>();
    case TRINE_TYPE_f32: return visit.template operator()<float, double>();
    default: return visit.template operator()<double, double>();
  }
}

/// Whether each target pixel is the mean of two by two bytes, as it then is by either method.
inline bool halves_bytes(const trine_routine_call& call) {
  const auto halves = [](const trine_resize_axis& axis) {
    return axis.step == 2 && axis.source == 2 * axis.target;
  };
  return call.type == TRINE_TYPE_u8 && halves(call.resize.x) && halves(call.resize.y);
}

/// The run of source pixels behind one target pixel, along one axis. No weight is 0, which would let in a
/// NaN.
template <class Sum>
struct Taps {
  int first;
  int count;
  Sum first_weight, middle_weight, last_weight;

  TRINE_MEMBER Sum weight(int tap) const {
    return tap == 0 ? first_weight : (tap + 1 == count ? last_weight : middle_weight);
  }
};

template <class Sum>
TRINE_INLINE Taps<Sum> taps_of(const trine_resize_axis& axis, unsigned method, std::int64_t target) {
  const auto place = static_cast<double>(target);
  const auto extent = static_cast<double>(axis.source);
  const double start =
      method == TRINE_RESIZE_LINEAR ? maximum((place + 0.5) * axis.step - 0.5, 0.0) : place * axis.step;
  const double first = minimum(floor(start), extent - 1);
  if (method == TRINE_RESIZE_AREA) {
    const double end = minimum((place + 1) * axis.step, extent);
    const double last = maximum(ceil(end) - 1, first);
    if (last == first) return {static_cast<int>(first), 1, 1, 0, 0};
    const double share = 1 / (end - start);
    return {static_cast<int>(first), static_cast<int>(last - first) + 1,
            static_cast<Sum>((first + 1 - start) * share), static_cast<Sum>(share),
            static_cast<Sum>((end - last) * share)};
  }
  const double next = method == TRINE_RESIZE_LINEAR ? start - first : place + 1 - (first + 1) / axis.step;
  // As in OpenCV, a start that was rounded to just below a pixel's edge stays with the pixel before.
  const bool fell_short = method == TRINE_RESIZE_AREA_OF_TWO && static_cast<float>(next) >= 1;
  if (next <= 0 || fell_short || first + 1 == extent) return {static_cast<int>(first), 1, 1, 0, 0};
  return {static_cast<int>(first), 2, static_cast<Sum>(1 - next), 0, static_cast<Sum>(next)};
}

template <class T, class Sum>
TRINE_INLINE T pixel_from(Sum sum) {
  return is_floating<T> ? static_cast<T>(sum) : static_cast<T>(static_cast<int>(sum + Sum(0.5)));
}

template <class T, class Sum>
TRINE_INLINE Sum weighted_sum(const T* line, const Taps<Sum>& taps, std::int64_t stride) {
  const T* next = line + taps.first * stride;
  Sum sum = taps.first_weight * static_cast<Sum>(*next);
  for (int tap = 1; tap < taps.count; ++tap) sum += taps.weight(tap) * static_cast<Sum>(*(next += stride));
  return sum;
}

/// One channel of one target pixel.
template <class T, class Sum>
TRINE_INLINE T blend(const T* image, const Taps<Sum>& down, const Taps<Sum>& across, std::int64_t row_stride,
                     std::int64_t channels) {
  Sum sum = 0;
  for (int tap = 0; tap < down.count; ++tap)
    sum += down.weight(tap) * weighted_sum(image + (down.first + tap) * row_stride, across, channels);
  return pixel_from<T>(sum);
}

}  // namespace trine::scalar
