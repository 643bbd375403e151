// The steps of `find_peaks` that look beyond a peak's neighbours. Signals are dense vectors of float64, and
// peaks are increasing places in them.
#pragma once

#include <array>
#include <cstdint>

#include <trine/array.hpp>

namespace trine::detail {

/// Which peaks remain if each, from the highest down, removes those that are nearer than `distance`.
Array spaced_apart(const Array& peaks, const Array& heights, std::int64_t distance);

/// A signal with the extremes of its blocks, with which a search from a peak takes logarithmic time.
class Relief {
 public:
  explicit Relief(Array signal);

  /// The prominences, the left bases and the right ones. A base is at most `reach` from its peak.
  std::array<Array, 3> prominences(const Array& peaks, std::int64_t reach) const;
  /// Where the signal first comes down to each height, on the way from its peak to its base.
  Array crossings(const Array& peaks, const Array& bases, const Array& heights, std::int64_t direction) const;

 private:
  Array signal_;
  Array lows_;
  Array highs_;
};

}  // namespace trine::detail
