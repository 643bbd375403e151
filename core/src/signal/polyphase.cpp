// At the higher rate most samples are zeros, so a result meets only every `up`-th tap: one *phase* of the
// filter. Results that are a multiple of `up` apart have the same phase, and each point takes several such,
// so that it loads a tap once for them all. The borders are arrays of their own, so that the signal need not
// be copied.
#include "signal/polyphase.hpp"

#include <algorithm>

#include <trine/kernel.hpp>

#include "array/routine.hpp"
#include "base/fail.hpp"
#include "ops/excerpts.hpp"
#include "signal/extension.hpp"
#include "support/program_info.hpp"

namespace trine::detail {
namespace {

using std::int64_t, support::divide_up;

constexpr int results_per_point = 4;

/// The arguments of a kernel, at one line. Signals are (outer, samples, inner).
struct Line {
  /// Stores result k, and those that follow it at steps of `span`.
  void store(const Traced& k, const Traced& span) const {
    const std::pair<Traced, Traced> reach = reach_of(k);
    const Traced& oldest = reach.first;
    const Traced leap = floor_divide(span, phases.shape(1)) * down;
    const Traced is_inside = oldest >= 0 && k + (results_per_point - 1) * span < results.shape(1) &&
                             oldest + (results_per_point - 1) * leap + phases.shape(0) <= samples.shape(1);
    const auto together = [&] {
      const TracedArray totals = local(results_per_point, samples.dtype());
      for_(oldest, oldest + phases.shape(0), [&](auto i) {
        const Traced tap = phases(i - oldest, reach.second);
        for (int m = 0; m < results_per_point; ++m) totals(m) += tap * samples(outer, i + m * leap, inner);
      });
      for (int m = 0; m < results_per_point; ++m) results(outer, k + m * span, inner) = totals(m);
    };
    if_(is_inside, together, [&] { for_(k, results.shape(1), span, [&](auto each) { store_one(each); }); });
  }

  void store_one(const Traced& k) const {
    const std::pair<Traced, Traced> reach = reach_of(k);
    Traced total = var(0, samples.dtype());
    const auto add = [&](const TracedArray& piece, const Traced& oldest) {
      for_(max(oldest, 0), min(oldest + phases.shape(0), piece.shape(1)),
           [&](auto i) { total += phases(i - oldest, reach.second) * piece(outer, i, inner); });
    };
    add(before, reach.first + before.shape(1));
    add(samples, reach.first);
    add(after, reach.first - samples.shape(1));
    results(outer, k, inner) = total;
  }

  /// The oldest sample that a result meets, and its phase.
  std::pair<Traced, Traced> reach_of(const Traced& k) const {
    const Traced place = first + k * down;
    const Traced newest = floor_divide(place, phases.shape(1));
    return {newest + 1 - phases.shape(0), place - newest * phases.shape(1)};
  }

  const Traced& outer;
  const Traced& inner;
  const Traced& first;
  const Traced& down;
  const TracedArray& phases;  ///< A column for each, with the tap of the oldest sample first.
  const TracedArray& before;
  const TracedArray& samples;
  const TracedArray& after;
  const TracedArray& results;
};

// Neighbouring points must lie along the innermost axis that has any, so there are two kernels.
void along_rows(const Traced& outer, const Traced& k, const Traced& span, const Traced& first,
                const Traced& down, const TracedArray& phases, const TracedArray& before,
                const TracedArray& samples, const TracedArray& after, const TracedArray& results) {
  Line{outer, astype(0, int64), first, down, phases, before, samples, after, results}.store(k, span);
}

void across_rows(const Traced& outer, const Traced& k, const Traced& inner, const Traced& span,
                 const Traced& first, const Traced& down, const TracedArray& phases,
                 const TracedArray& before, const TracedArray& samples, const TracedArray& after,
                 const TracedArray& results) {
  Line{outer, inner, first, down, phases, before, samples, after, results}.store(k, span);
}

}  // namespace

Rates::Rates(int64_t given_up, int64_t given_down, const char* operation) : up(given_up), down(given_down) {
  constexpr int64_t largest = 1 << 24;
  if (std::min(up, down) < 1 || std::max(up, down) > largest)
    fail<ValueError>("{}: the factors must be from 1 to {}, not {} and {}", operation, largest, up, down);
}

Array polyphase(const Array& taps, const Array& samples, Rates rates, int64_t first, int64_t count,
                const signal::UpfirdnOptions& options, const char* operation) {
  static const auto along = kernel("upfirdn", along_rows, {.checks = false, .fma = true, .frozen = true});
  static const auto across = kernel("upfirdn", across_rows, {.checks = false, .fma = true, .frozen = true});
  if (taps.ndim() != 1 || taps.size() == 0)
    fail<ShapeError>("{}: the taps must be 1-d and not empty, but have shape {}", operation,
                     to_string(taps.shape()));
  const DType dtype = result_type(result_type(taps.dtype(), float32), samples.dtype());
  const std::size_t axis = checked_axis(options.axis, samples.shape().size(), operation);
  Shape shape = samples.shape();
  const int64_t length = std::exchange(shape[axis], count);
  if (samples.size() == 0) return zeros(shape, dtype, samples.device());

  const int64_t outer = element_count(leading(shape, shape.size() - axis));
  const Array x = reshape(in_dtype(samples, dtype), {outer, length, -1});
  const int64_t inner = x.shape()[2];
  const int64_t depth = divide_up(taps.size(), rates.up);
  const Array filled_up = in_dtype(excerpt(taps.to_device(x.device()), 0, 0, depth * rates.up),
                                   is_complex(taps.dtype()) ? dtype : component_of(dtype));
  const Array phases = flip(reshape(filled_up, {depth, rates.up}), 0);
  const int64_t newest = (first + (count - 1) * rates.down) / rates.up;
  const Array before = border_before(x, 1, depth, options.mode, options.cval);
  const Array after =
      border_after(x, 1, std::max<int64_t>(newest + 1 - length, 1), options.mode, options.cval);

  const Array results = fresh({outer, count, inner}, dtype, x, operation);
  const int64_t span = divide_up(count, results_per_point * rates.up) * rates.up;
  const int64_t points = std::min(span, count);
  if (inner == 1) {
    along({outer, points}, span, first, rates.down, phases, before, x, after, results);
  } else {
    across({outer, points, inner}, span, first, rates.down, phases, before, x, after, results);
  }
  return reshape(results, shape);
}

}  // namespace trine::detail
