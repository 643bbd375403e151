#include <complex>
#include <limits>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/sorting.hpp>
#include <trine/statistics.hpp>

#include "array/orders.hpp"
#include "array/transfer.hpp"
#include "base/fail.hpp"
#include "ops/apply.hpp"
#include "ops/axis_views.hpp"
#include "ops/offsets.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

enum class Nans : std::uint8_t { propagate, skip };

/// Where a quantile lies in a sorted row of `count` elements. It may be beyond either end.
Array place_of(const Array& q, const Array& count, QuantileMethod method) {
  const Array share = q * count;
  // The plotting positions of the continuous methods.
  const auto plotted = [&](double alpha, double beta) {
    return share + (alpha + q * (1 - alpha - beta)) - 1;
  };
  switch (method) {
    case QuantileMethod::inverted_cdf: return ceil(share - 1);
    case QuantileMethod::averaged_inverted_cdf:
      return where(share == floor(share), share - 0.5, ceil(share - 1));
    case QuantileMethod::closest_observation: return round(share) - 1;
    case QuantileMethod::interpolated_inverted_cdf: return plotted(0, 1);
    case QuantileMethod::hazen: return plotted(0.5, 0.5);
    case QuantileMethod::weibull: return plotted(0, 0);
    case QuantileMethod::median_unbiased: return plotted(1.0 / 3, 1.0 / 3);
    case QuantileMethod::normal_unbiased: return plotted(3.0 / 8, 3.0 / 8);
    default: return q * (count - 1);
  }
}

/// The first place in each sorted row at which the weights so far come to each fraction of their total.
Array weighted_places(const Array& q, const Array& weights, const char* operation) {
  const Array so_far = cumulative_sum(weights, {.axis = 1});
  const Array total = so_far[{Slice{}, Slice{-1}}];
  refuse_if<ValueError>(any(weights < 0) || !all(isfinite(total) && total > 0), operation,
                        "the weights must not be negative, and their sum must be finite and above 0");
  // An element without weight is not even the quantile at 0.
  const Array shares = where(so_far == 0, -1, so_far / total);
  return count_nonzero(shares[{Slice{}, newaxis}] < q[{ellipsis, newaxis}], 2);
}

/// The value at each fractional place in its sorted row.
Array value_at(const Array& sorted, const Array& place, QuantileMethod method, DType dtype) {
  const auto element = [&](Array whole) {
    return gather_along_rows(
        sorted, broadcast_to(astype(std::move(whole), int64), {sorted.shape()[0], place.shape()[1]}),
        "quantile");
  };
  if (method == QuantileMethod::inverted_cdf || method == QuantileMethod::closest_observation)
    return element(place);
  if (method == QuantileMethod::lower) return element(floor(place));
  if (method == QuantileMethod::higher) return element(ceil(place));
  if (method == QuantileMethod::nearest) return element(round(place));
  const Array low = in_dtype(element(floor(place)), float64);
  const Array high = in_dtype(element(ceil(place)), float64);
  const Array part = method == QuantileMethod::midpoint ? full_like(place, 0.5) : place - floor(place);
  // Going from the nearer end is the more accurate, but with an infinite gap only weighting works.
  const Array gap = high - low;
  const Array by_gap = where(part < 0.5, low + gap * part, high - gap * (1 - part));
  const Array between = method == QuantileMethod::midpoint
                            ? where(isfinite(low + high), (low + high) * 0.5, low * 0.5 + high * 0.5)
                            : where(isfinite(gap), by_gap, low * (1 - part) + high * part);
  return in_dtype(where(low == high, low, between), dtype);
}

Array quantiles(Array x, const std::vector<double>& fractions, const Axes& axes,
                const QuantileOptions& options, Nans nans, const char* operation) {
  const DType dtype = working_dtype(Takes::ordered, x.dtype(), operation);
  const DType between = options.dtype.value_or(average_of(dtype));
  if (kind_of(between) != Kind::real)
    fail<TypeError>("{}: the result cannot be {}", operation, name(between));
  for (const double q : fractions) {
    if (!(q >= 0 && q <= 1)) fail<ValueError>("{}: {} is not between 0 and 1", operation, q);
  }
  if (options.weights && options.method != QuantileMethod::inverted_cdf)
    fail<ValueError>("{}: only the method inverted_cdf takes weights", operation);
  const std::size_t rank = x.shape().size();
  const AxisSet reduced = checked_axes(axes.list().value_or(row_major_order(rank)), rank, operation);
  Shape shape = fractions.size();
  for (const std::int64_t extent : reduced_list(x.shape(), reduced, options.keepdims))
    shape.push_back(extent);
  const Device device = x.device();
  if (x.size() == 0) return full(shape, not_a_number, between, device);

  const Array q = fractions.size() == 1 ? full({1, 1}, fractions[0], float64, device)
                                        : asarray(fractions, float64, device)[newaxis];
  Array sorted;
  Array weights;
  if (options.weights) {
    const Array spread = weights_over(x, in_dtype(*options.weights, float64), axes, operation);
    const Array rows = rows_behind(x, reduced);
    const Array order = argsort(rows);
    sorted = take_along_axis(rows, order);
    weights = take_along_axis(rows_behind(broadcast_to(spread, x.shape()), reduced), order);
    // NaN is last, so a row that begins with it has nothing else, and keeps its weights.
    if (nans == Nans::skip) weights = where(isnan(sorted), isnan(sorted[{Slice{}, Slice{0, 1}}]), weights);
  } else {
    sorted = sort(rows_behind(std::move(x), reduced));
  }
  const Array count = nans == Nans::skip ? maximum(count_nonzero(!isnan(sorted), 1, {.keepdims = true}), 1)
                                         : full({}, sorted.shape()[1], int64, device);
  const Array place =
      clip(options.weights ? weighted_places(q, weights, operation) : place_of(q, count, options.method), 0,
           count - 1);
  Array result = value_at(sorted, place, options.method, between);
  if (nans == Nans::propagate && is_inexact(dtype))
    result = where(isnan(sorted[{Slice{}, Slice{-1}}]), not_a_number, std::move(result));
  return reshape(row_major(transpose(std::move(result))), shape);
}

/// NumPy has no other quantile of complex numbers.
Array complex_median(Array x, const Axes& axes, bool keepdims, Nans nans, const char* operation) {
  const std::size_t rank = x.shape().size();
  const AxisSet reduced = checked_axes(axes.list().value_or(row_major_order(rank)), rank, operation);
  const Shape shape = reduced_list(x.shape(), reduced, keepdims);
  if (x.size() == 0) return full(shape, std::complex(not_a_number, not_a_number), x.dtype(), x.device());
  const Array sorted = sort(rows_behind(std::move(x), reduced));
  const Array count = maximum(count_nonzero(!isnan(sorted), 1, {.keepdims = true}), 1);
  const Array low = take_along_axis(sorted, (count - 1) >> 1);
  Array middle = where(count % 2 == 1, low, (low + take_along_axis(sorted, count >> 1)) * 0.5);
  const Array last = sorted[{Slice{}, Slice{-1}}];
  if (nans == Nans::propagate) middle = where(isnan(last), last, std::move(middle));
  return reshape(std::move(middle), shape);
}

Array middle_of(Array x, const Axes& axes, bool keepdims, Nans nans, const char* operation) {
  if (is_complex(x.dtype())) return complex_median(std::move(x), axes, keepdims, nans, operation);
  return quantiles(std::move(x), {0.5}, axes, {.keepdims = keepdims, .method = QuantileMethod::midpoint},
                   nans, operation)[0];
}

std::vector<double> from_percent(std::vector<double> q) {
  for (double& each : q) each /= 100;
  return q;
}

}  // namespace

Array quantile(Array x, const std::vector<double>& q, const Axes& axes, const QuantileOptions& options) {
  return quantiles(std::move(x), q, axes, options, Nans::propagate, "quantile");
}

Array nanquantile(Array x, const std::vector<double>& q, const Axes& axes, const QuantileOptions& options) {
  return quantiles(std::move(x), q, axes, options, Nans::skip, "nanquantile");
}

Array percentile(Array x, const std::vector<double>& q, const Axes& axes, const QuantileOptions& options) {
  return quantiles(std::move(x), from_percent(q), axes, options, Nans::propagate, "percentile");
}

Array nanpercentile(Array x, const std::vector<double>& q, const Axes& axes, const QuantileOptions& options) {
  return quantiles(std::move(x), from_percent(q), axes, options, Nans::skip, "nanpercentile");
}

Array median(Array x, const Axes& axes, ReduceOptions options) {
  return middle_of(std::move(x), axes, options.keepdims, Nans::propagate, "median");
}

Array nanmedian(Array x, const Axes& axes, ReduceOptions options) {
  return middle_of(std::move(x), axes, options.keepdims, Nans::skip, "nanmedian");
}

}  // namespace trine
