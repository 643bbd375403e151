#include <algorithm>
#include <cmath>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/runtime.hpp>
#include <trine/sorting.hpp>
#include <trine/statistics.hpp>

#include "array/routine.hpp"
#include "array/transfer.hpp"
#include "base/fail.hpp"
#include "ops/apply.hpp"
#include "ops/counting.hpp"
#include "ops/offsets.hpp"

namespace trine {

using namespace detail;

namespace {

void check_weights(const Array& x, const std::optional<Array>& weights, const char* operation) {
  if (!weights) return;
  require_same_device(x, *weights, operation);
  if (weights->shape() != x.shape())
    fail<ShapeError>("{}: the weights' shape {} is not {}", operation, to_string(weights->shape()),
                     to_string(x.shape()));
}

/// Rounded as NumPy's are, so that a value beside an edge falls on the same side: a range that was given is
/// divided in double precision, and that of the data in its own.
Array equal_edges(double low, double high, std::int64_t bins, DType dtype, bool given, Device device) {
  const double width = rounded_to(dtype, rounded_to(dtype, high) - rounded_to(dtype, low));
  if (given || dtype != float32 || !std::isfinite(width)) return linspace(low, high, bins + 1, dtype, device);
  const Array steps = arange(bins + 1, int64, device);
  return where(steps == bins, high, astype(steps, dtype) * (width / static_cast<double>(bins)) + low);
}

/// How many edges are at or below each value. NaN gets none, or all.
Array edges_reached(const Array& values, const Array& edges) {
  const DType real = average_of(edges.dtype());
  const std::int64_t bins = edges.size() - 1;
  const Array low = in_dtype(edges[0], real);
  const Array scale = static_cast<double>(bins) / (in_dtype(edges[-1], real) - low);
  eval(scale);  // Or every element would divide.
  // The bin of each value, were the edges evenly spaced. It never falls as the value rises.
  const auto guessed_bins = [&](const Array& x) {
    return clip(astype((in_dtype(x, real) - low) * scale, int64), 0, bins - 1);
  };
  // If every edge is guessed to be in a bin beside it, no guess is wrong by more than one.
  const Array lag = arange(edges.size(), int64, edges.device()) - guessed_bins(edges);
  if (!assume(all((lag == 0) | (lag == 1)))) return searchsorted(edges, values, Side::right);
  const Array guess = guessed_bins(values);
  return guess + (values >= gather_at(edges, guess, "histogram")) +
         (values >= gather_at(edges[Slice{1}], guess, "histogram"));
}

/// The slot of each value, once both are rounded to one dtype: its bin plus 1, or the first or the last slot
/// for what lies outside the edges.
Array slots_of(Array x, const Array& edges) {
  const DType compared = computed_in(result_type(x.dtype(), edges.dtype()));
  const Array values = in_dtype(ravel(std::move(x)), compared);
  const Array limits = dense(edges, compared, "histogram");
  return where(values == limits[-1], edges.size() - 1, edges_reached(values, limits));
}

/// Whether the rounding in `slots_of` could move a value across an edge.
bool needs_exact_slots(DType data, const Array& edges) {
  if (!promotion_rounds(data, edges.dtype())) return false;
  const Array sizes = abs(in_dtype(edges, float64));
  return assume(any(sizes >= 0x1p53 && isfinite(sizes)));
}

Array exact_slots_of(Array x, const Array& edges) {
  const Array values = ravel(std::move(x));
  const Array within = minimum(searchsorted(edges, values, Side::right), edges.size() - 1);
  return within + searchsorted(edges[Slice{-1}], values);
}

/// Unsigned, the gap between two increasing integers cannot overflow.
Array widths_of(const Array& edges) {
  return in_dtype(diff(in_dtype(edges, is_inexact(edges.dtype()) ? float64 : uint64)), float64);
}

Histogram count_slots(Array slots, const Array& edges, HistogramOptions options) {
  const std::int64_t bins = edges.size() - 1;
  const DType dtype =
      options.weights ? (options.weights->dtype() == bool_ ? int64 : options.weights->dtype()) : int64;
  const DType precise = is_inexact(dtype) ? result_type(dtype, float64) : total_of(dtype);
  if (options.weights) options.weights = in_dtype(ravel(*std::move(options.weights)), precise);
  // The slots are stored before they are counted, so they should be narrow.
  const DType narrow = bins + 2 <= UINT8_MAX ? uint8 : (bins + 2 <= UINT16_MAX ? uint16 : int64);
  const Array counts =
      tally(in_dtype(std::move(slots), narrow), std::move(options.weights), bins + 2)[Slice{1, -1}];
  if (options.density) return {counts / widths_of(edges) / sum(counts), edges};
  return {in_dtype(counts, dtype), edges};
}

}  // namespace

Array bincount(Array x, std::optional<Array> weights, std::int64_t least_length) {
  constexpr const char* operation = "bincount";
  require_vector(x.shape(), operation);
  check_weights(x, weights, operation);
  if (weights) require_castable(weights->dtype(), float64, operation);
  if (least_length < 0) fail<ValueError>("{}: the least length {} is negative", operation, least_length);
  if (x.size() == 0) return zeros(least_length, weights ? float64 : int64, x.device());
  working_dtype(Takes::bits, x.dtype(), operation);
  // Seen as unsigned, a negative element is too large, so one pass finds both faults.
  const auto largest = max(in_dtype(x, uint64)).item<std::uint64_t>();
  if (largest >= INT64_MAX)
    fail<ValueError>("{}: the elements, from {} to {}, must be from 0 up", operation, to_string(min(x)),
                     to_string(max(x)));
  if (weights) weights = in_dtype(*std::move(weights), float64);
  return tally(std::move(x), std::move(weights),
               std::max(static_cast<std::int64_t>(largest) + 1, least_length));
}

Histogram histogram(Array x, std::int64_t bins, HistogramOptions options) {
  constexpr const char* operation = "histogram";
  const DType own = average_of(working_dtype(Takes::ordered, x.dtype(), operation));
  const DType dtype =
      working_dtype(Takes::ordered, result_type(own, options.range_dtype.value_or(own)), operation);
  check_weights(x, options.weights, operation);
  if (bins < 1 || bins == INT64_MAX) fail<ValueError>("{}: there cannot be {} bins", operation, bins);
  const auto [first, last] = options.range.value_or(std::pair<Scalar, Scalar>(0.0, 1.0));
  if (is_complex(first.dtype()) || is_complex(last.dtype()))
    fail<TypeError>("{}: the range is complex", operation);
  double low = first.value().real();
  double high = last.value().real();
  if (!options.range && x.size() > 0) {
    const std::vector<double> ends = stack({min(x), max(x)}).to_vector<double>();
    low = ends[0];
    high = ends[1];
  }
  if (!std::isfinite(low) || !std::isfinite(high) || low > high)
    fail<ValueError>("{}: the range from {} to {} is not finite and increasing", operation, low, high);
  const double margin = low == high ? 0.5 : 0;
  Array edges = equal_edges(low - margin, high + margin, bins, dtype, options.range.has_value(), x.device());
  if (!all(edges[Slice{0, -1}] < edges[Slice{1}]).item<bool>())
    fail<ValueError>("{}: {} cannot tell {} bins apart from {} to {}", operation, name(dtype), bins, low,
                     high);
  const Array values = ravel(std::move(x));
  Array slots = slots_of(values, edges);
  // A long integer just outside the range may round to one of its ends.
  if (options.range && is_long_integer(values.dtype()) && margin == 0)
    slots = where(values < first || values > last, 0, std::move(slots));
  return count_slots(std::move(slots), edges, std::move(options));
}

Histogram histogram(Array x, Array edges, HistogramOptions options) {
  constexpr const char* operation = "histogram";
  working_dtype(Takes::ordered, result_type(x.dtype(), edges.dtype()), operation);
  require_same_device(x, edges, operation);
  require_vector(edges.shape(), operation);
  check_weights(x, options.weights, operation);
  if (edges.size() < 2 || !assume(all(edges[Slice{0, -1}] <= edges[Slice{1}])))
    fail<ValueError>("{}: the edges must be two or more, and increase", operation);
  const auto find_slots = needs_exact_slots(x.dtype(), edges) ? exact_slots_of : slots_of;
  Array slots = find_slots(std::move(x), edges);
  return count_slots(std::move(slots), consume(edges), std::move(options));
}

}  // namespace trine
