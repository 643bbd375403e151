// Thins out peaks in two passes, with no sort. Going forward, a peak is a *leader* if it is at least as high
// as the previous leader, or `distance` past it. Going backward, a leader stays if it is `distance` before
// the last that stayed. Each that stays is then the highest of what its higher neighbours have left, as the
// rule asks.
//
// A peak that is sure to stay is an *anchor*, and the stretches between anchors are independent. To find
// some, the peaks are cut into groups that span at least `distance`. The top of a group is an anchor if in
// both neighbouring groups nothing higher can be near it.
#include <algorithm>

#include <trine/creation.hpp>
#include <trine/kernel.hpp>

#include "array/routine.hpp"
#include "signal/peaks.hpp"

namespace trine::detail {
namespace {

constexpr const char* operation = "find_peaks";
constexpr KernelOptions options{.checks = false, .frozen = true};

/// For each group its anchor, or -1. The first group has 0 instead, so that a stretch begins there.
Array anchors_of(const Array& peaks, const Array& heights, std::int64_t distance) {
  static const auto find_tops = kernel(
      operation,
      [](auto group, auto size, auto height) {
        Traced top = var(group * size, int64);
        Traced highest = var(height(top), float64);
        for_(group * size + 1, min((group + 1) * size, height.shape(0)), [&](auto k) {
          top = where(height(k) >= highest, k, top);
          highest = max(highest, height(k));
        });
        return top;
      },
      options);
  static const auto find_anchors = kernel(
      operation,
      [](auto group, auto size, auto gap, auto place, auto height, auto tops) {
        const Traced top = var(tops(group), int64);
        const Traced last = tops.shape(0) - 1;
        const Traced wins_before = height(top) >= height(tops(max(group - 1, 0))) ||
                                   place(top) - place(max(group * size - 1, 0)) >= gap;
        const Traced wins_after = group == last || height(top) > height(tops(min(group + 1, last))) ||
                                  place(min((group + 1) * size, place.shape(0) - 1)) - place(top) >= gap;
        return where(group == 0, 0, where(wins_before && wins_after, top, -1));
      },
      options);
  // Peaks are at least two samples apart.
  const std::int64_t size = std::max<std::int64_t>(distance / 2 + 1, 8);
  const std::int64_t groups = (peaks.size() + size - 1) / size;
  return find_anchors(groups, size, distance, peaks, heights, find_tops(groups, size, heights));
}

}  // namespace

Array spaced_apart(const Array& peaks, const Array& heights, std::int64_t distance) {
  static const auto thin_out = kernel(
      operation,
      [](auto group, auto gap, auto place, auto height, auto anchors, auto stays) {
        const Traced begin = anchors(group);
        if_(begin < 0, [] { return_(); });
        Traced end = var(place.shape(0), int64);
        for_(group + 1, anchors.shape(0), [&](auto later) {
          if_(anchors(later) >= 0, [&] {
            end = anchors(later);
            break_();
          });
        });
        Traced leader_place = var(place(begin), int64);
        Traced leader_height = var(height(begin), float64);
        for_(begin, end, [&](auto k) {
          const Traced leads = height(k) >= leader_height || place(k) - leader_place >= gap;
          leader_place = where(leads, place(k), leader_place);
          leader_height = where(leads, height(k), leader_height);
          stays(k) = leads;
        });
        Traced limit = var(place(end - 1), int64);
        if_(end < place.shape(0), [&] { limit = place(end) - gap; });
        for_(end - 1, begin - 1, -1, [&](auto k) {
          if_(
              place(k) > limit, [&] { stays(k) = false; },
              [&] { limit = where(stays(k), place(k) - gap, limit); });
        });
      },
      options);
  Array stays = fresh(peaks.shape(), bool_, peaks, operation);
  const Array anchors = anchors_of(peaks, heights, distance);
  thin_out(anchors.size(), distance, peaks, heights, anchors, stays);
  return stays;
}

}  // namespace trine::detail
