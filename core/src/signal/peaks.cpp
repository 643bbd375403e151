// Finds the local maxima, and narrows them down by each condition in turn. Dropping peaks waits for the
// device, so conditions are only noted until a costly step, or the end, needs the shorter list.
#include "signal/peaks.hpp"

#include <algorithm>
#include <cmath>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/kernel.hpp>
#include <trine/peaks.hpp>

#include "array/routine.hpp"
#include "base/fail.hpp"
#include "ops/positions.hpp"

namespace trine::signal {

using namespace detail;

namespace {

constexpr const char* operation = "find_peaks";

class Candidates {
 public:
  /// At first they are the places where a rise ends, or a plateau does. A plateau that follows a rise thus
  /// has its two ends side by side in the list, and nothing needs to walk along it.
  Candidates(const Array& x, bool with_plateaus) : samples_(x.size()) {
    static const auto pair_up = kernel(
        operation,
        [](auto k, auto signal, auto turns) {
          const Traced left = turns(k) + 1;
          const Traced right =
              where(signal(left + 1) == signal(left), turns(min(k + 1, turns.shape(0) - 1)) + 1, left);
          return std::tuple(signal(left - 1) < signal(left) && signal(right + 1) < signal(left), right);
        },
        {.checks = false, .frozen = true});
    const std::int64_t inner = std::max<std::int64_t>(x.size() - 2, 0);
    const Array before = x[Slice{0, inner}];
    const Array here = x[Slice{1, inner + 1}];
    const Array after = x[Slice{2, inner + 2}];
    const Array turns = true_positions((before < here && here >= after) || (before == here && here != after));
    const Array left = turns + 1;
    auto [is_peak, right] = pair_up(turns.size(), x, turns);
    wanted_ = std::move(is_peak);
    peaks.indices = (left + right) >> 1;
    if (with_plateaus)
      peaks.properties = {{"left_edges", left}, {"right_edges", right}, {"plateau_sizes", right - left + 1}};
  }

  void require(Array condition) {
    wanted_ = wanted_ ? *std::move(wanted_) && std::move(condition) : std::move(condition);
  }

  void require(const Array& values, const Interval& interval, const char* what) {
    if (interval.min) require(values >= at_peaks(*interval.min, what));
    if (interval.max) require(values <= at_peaks(*interval.max, what));
  }

  /// Drops those that have failed a condition. Gives whether any is left.
  bool settle() {
    if (wanted_) {
      const Array kept = true_positions(*std::exchange(wanted_, std::nullopt));
      peaks.indices = take(peaks.indices, kept);
      for (auto& [name, values] : peaks.properties) values = take(values, kept);
    }
    return peaks.indices.size() > 0;
  }

  const Array& add(const char* name, Array values) { return peaks.properties[name] = std::move(values); }

  Peaks peaks;

 private:
  Operand at_peaks(Operand bound, const char* what) const {
    if (Access::scalar(bound)) return bound;
    const Array& values = Access::array(bound);
    if (values.ndim() == 0) return bound;
    if (values.shape() != Shape(samples_)) {
      fail<ShapeError>("{}: a bound of {} must be a number or have shape ({},), not {}", operation, what,
                       samples_, to_string(values.shape()));
    }
    return take(values, peaks.indices);
  }

  std::int64_t samples_;
  std::optional<Array> wanted_;
};

/// Rounded up, and no more than matters for this signal.
std::int64_t in_samples(double length, const Array& x) {
  return static_cast<std::int64_t>(std::ceil(std::min(length, 2 * static_cast<double>(x.size()))));
}

void measure_shapes(Candidates& candidates, const Array& x, const PeakOptions& options) {
  if (options.wlen && !(*options.wlen > 1))
    fail<ValueError>("{}: wlen must be above 1, not {}", operation, *options.wlen);
  if (options.width && !(options.rel_height >= 0))
    fail<ValueError>("{}: rel_height must be at least 0, not {}", operation, options.rel_height);
  Peaks& peaks = candidates.peaks;
  const Relief relief(x);
  candidates.settle();
  auto [prominences, left_bases, right_bases] =
      relief.prominences(peaks.indices, in_samples(options.wlen.value_or(HUGE_VAL), x) / 2);
  candidates.add("left_bases", std::move(left_bases));
  candidates.add("right_bases", std::move(right_bases));
  candidates.require(candidates.add("prominences", std::move(prominences)),
                     options.prominence.value_or(Interval()), "prominence");
  if (!options.width) return;

  candidates.settle();
  const Array& heights = candidates.add(
      "width_heights", take(x, peaks.indices) - peaks.properties["prominences"] * options.rel_height);
  const Array& left = candidates.add(
      "left_ips", relief.crossings(peaks.indices, peaks.properties["left_bases"], heights, -1));
  const Array& right = candidates.add(
      "right_ips", relief.crossings(peaks.indices, peaks.properties["right_bases"], heights, 1));
  candidates.require(candidates.add("widths", right - left), *options.width, "width");
}

}  // namespace

Peaks find_peaks(Array x, const PeakOptions& options) {
  require_vector(x.shape(), operation);
  if (is_complex(x.dtype())) fail<TypeError>("{}: not defined for {}", operation, name(x.dtype()));
  if (options.distance && !(*options.distance >= 1))
    fail<ValueError>("{}: the distance must be at least 1, not {}", operation, *options.distance);
  x = dense(std::move(x), float64, operation);
  Candidates candidates(x, options.plateau_size.has_value());
  Peaks& peaks = candidates.peaks;
  const auto samples_at = [&](std::int64_t offset) { return take(x, peaks.indices + offset); };
  if (options.plateau_size)
    candidates.require(peaks.properties["plateau_sizes"], *options.plateau_size, "plateau_size");
  if (options.height)
    candidates.require(candidates.add("peak_heights", samples_at(0)), *options.height, "height");
  if (options.threshold) {
    candidates.require(candidates.add("left_thresholds", samples_at(0) - samples_at(-1)), *options.threshold,
                       "threshold");
    candidates.require(candidates.add("right_thresholds", samples_at(0) - samples_at(1)), *options.threshold,
                       "threshold");
  }
  if (options.distance && candidates.settle())
    candidates.require(spaced_apart(peaks.indices, samples_at(0), in_samples(*options.distance, x)));
  if (options.prominence || options.width) measure_shapes(candidates, x, options);
  candidates.settle();
  return std::move(peaks);
}

}  // namespace trine::signal
