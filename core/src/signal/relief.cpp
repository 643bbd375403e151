// The highest peak must look along the whole signal for its bases. So that this takes few steps, each *level*
// has the extremes of blocks of eight elements of the level below, and a walk steps over the largest blocks
// that it can. Only complete blocks count. If a level has n, they lie from place n on, so that levels do not
// meet.
#include <trine/kernel.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>

#include "array/routine.hpp"
#include "signal/peaks.hpp"

namespace trine::detail {
namespace {

constexpr const char* operation = "find_peaks";
constexpr KernelOptions options{.checks = false, .frozen = true};
constexpr int level_bits = 3;

struct Levels {
  const TracedArray& signal;
  const TracedArray& lows;
  const TracedArray& highs;

  /// Goes from `start` in a direction of 1 or -1, over at most `room` samples, and gives the place at which
  /// it stops. `passes(lowest, highest)` says whether it may go over a block, and `went(place, lowest)` hears
  /// of each.
  template <class Passes, class Went>
  Traced walk(const Traced& start, const Traced& direction, const Traced& room, const Passes& passes,
              const Went& went) const {
    Traced place = var(start, int64);
    Traced left = var(room, int64);
    Traced bits = var(0, int64);
    while_([&] { return left > 0 && bits >= 0; },
           [&] {
             const Traced size = astype(1, int64) << bits;
             Traced lowest = var(0.0);
             Traced highest = var(0.0);
             if_(
                 bits == 0, [&] { highest = lowest = signal(place); },
                 [&] {
                   // An incomplete block is too large for what is left, so any other may stand in for it.
                   const Traced count = astype(signal.shape(0), int64) >> bits;
                   const Traced block = max(count + min(place >> bits, count - 1), 0);
                   lowest = lows(block);
                   highest = highs(block);
                 });
             if_(
                 size <= left && passes(lowest, highest),
                 [&] {
                   went(place, lowest);
                   place += direction * size;
                   left -= size;
                   const Traced edge = where(direction > 0, place, place + 1);
                   bits += where((edge & ((size << level_bits) - 1)) == 0, level_bits, 0);
                 },
                 [&] { bits -= level_bits; });
           });
    return place;
  }

  /// The first place on the way with a sample that is not above the height, or else the end of the room.
  Traced first_down_to(const Traced& height, const Traced& start, const Traced& direction,
                       const Traced& room) const {
    return walk(
        start, direction, room,
        [&](const Traced& lowest, const Traced& /*highest*/) { return lowest > height; },
        [](const Traced& /*place*/, const Traced& /*lowest*/) {});
  }

  /// The nearest of the lowest samples before any that is above the peak, or is NaN.
  Traced base(const Traced& peak, const Traced& direction, const Traced& room) const {
    const Traced top = signal(peak);
    Traced bottom = var(top, float64);
    Traced block = var(peak, int64);
    walk(
        peak + direction, direction, room,
        [&](const Traced& /*lowest*/, const Traced& highest) { return highest <= top; },
        [&](const Traced& place, const Traced& lowest) {
          block = where(lowest < bottom, place, block);
          bottom = where(lowest < bottom, lowest, bottom);
        });
    return first_down_to(bottom, block, direction, room - direction * (block - peak));
  }
};

}  // namespace

Relief::Relief(Array signal) : signal_(std::move(signal)) {
  const std::int64_t size = std::max<std::int64_t>(2 * (signal_.size() >> level_bits), 1);
  lows_ = fresh(size, float64, signal_, operation);
  highs_ = fresh(size, float64, signal_, operation);
  Array lows = signal_;
  Array highs = signal_;
  for (std::int64_t count = signal_.size() >> level_bits; count > 0; count >>= level_bits) {
    const auto blocks = [&](const Array& level) {
      return reshape(level[Slice{0, count << level_bits}], {count, -1});
    };
    Array least = min(blocks(lows), 1);
    Array most = max(blocks(highs), 1);
    lows = lows_[Slice{count, 2 * count}];
    highs = highs_[Slice{count, 2 * count}];
    lows.assign(std::move(least));
    highs.assign(std::move(most));
  }
}

std::array<Array, 3> Relief::prominences(const Array& peaks, std::int64_t reach) const {
  static const auto measure = kernel(
      operation,
      [](auto k, auto farthest, auto places, auto signal, auto lows, auto highs) {
        const Levels levels{signal, lows, highs};
        const Traced peak = var(places(k), int64);
        const Traced left = levels.base(peak, astype(-1, int64), min(peak, farthest));
        const Traced right = levels.base(peak, astype(1, int64), min(signal.shape(0) - 1 - peak, farthest));
        return std::tuple(signal(peak) - max(signal(left), signal(right)), left, right);
      },
      options);
  return measure(peaks.size(), reach, peaks, signal_, lows_, highs_);
}

Array Relief::crossings(const Array& peaks, const Array& bases, const Array& heights,
                        std::int64_t direction) const {
  static const auto measure = kernel(
      operation,
      [](auto k, auto way, auto places, auto ends, auto targets, auto signal, auto lows, auto highs) {
        const Traced height = var(targets(k), float64);
        const Traced place =
            Levels{signal, lows, highs}.first_down_to(height, places(k), way, way * (ends(k) - places(k)));
        Traced crossing = var(place, float64);
        if_(signal(place) < height,
            [&] { crossing -= way * ((height - signal(place)) / (signal(place - way) - signal(place))); });
        return crossing;
      },
      options);
  return measure(peaks.size(), direction, peaks, bases, heights, signal_, lows_, highs_);
}

}  // namespace trine::detail
