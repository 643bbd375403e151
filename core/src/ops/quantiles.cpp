#include <limits>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/sorting.hpp>
#include <trine/statistics.hpp>

#include "array/orders.hpp"
#include "base/fail.hpp"
#include "ops/apply.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

enum class Nans : std::uint8_t { propagate, skip };

/// One row for each result, with the elements behind it.
Array rows_of(Array x, AxisSet reduced) {
  const Shape all = row_major_order(x.shape().size());
  Shape order = reduced_list(all, reduced, false);
  for (const std::int64_t axis : reduced_list(all, ~reduced, false)) order.push_back(axis);
  const Shape shape{element_count(reduced_list(x.shape(), reduced, false)),
                    element_count(reduced_list(x.shape(), ~reduced, false))};
  return reshape(permute_dims(std::move(x), order), shape);
}

/// The value at each fractional place in its sorted row.
Array value_at(const Array& sorted, const Array& place, QuantileMethod method, DType dtype) {
  const auto element = [&](Array whole) { return take_along_axis(sorted, astype(std::move(whole), int64)); };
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

Array quantiles(Array x, const std::vector<double>& fractions, const Axes& axes, QuantileOptions options,
                Nans nans, const char* operation) {
  const DType dtype = working_dtype(Takes::ordered, x.dtype(), operation);
  const DType between = options.dtype.value_or(average_of(dtype));
  if (kind_of(between) != Kind::real)
    fail<TypeError>("{}: the result cannot be {}", operation, name(between));
  for (const double q : fractions) {
    if (!(q >= 0 && q <= 1)) fail<ValueError>("{}: {} is not between 0 and 1", operation, q);
  }
  const std::size_t rank = x.shape().size();
  const AxisSet reduced = checked_axes(axes.list().value_or(row_major_order(rank)), rank, operation);
  Shape shape = fractions.size();
  for (const std::int64_t extent : reduced_list(x.shape(), reduced, options.keepdims))
    shape.push_back(extent);
  const Device device = x.device();
  if (x.size() == 0) return full(shape, not_a_number, between, device);

  const Array sorted = sort(rows_of(std::move(x), reduced));
  const Array q = fractions.size() == 1 ? full({1, 1}, fractions[0], float64, device)
                                        : asarray(fractions, float64, device)[newaxis];
  const Array place = nans == Nans::skip
                          ? q * maximum(count_nonzero(!isnan(sorted), 1, {.keepdims = true}) - 1, 0)
                          : q * (sorted.shape()[1] - 1);
  Array result = value_at(sorted, place, options.method, between);
  if (nans == Nans::propagate && is_inexact(dtype))
    result = where(isnan(sorted[{Slice{}, Slice{-1}}]), not_a_number, std::move(result));
  return reshape(row_major(transpose(std::move(result))), shape);
}

}  // namespace

Array quantile(Array x, const std::vector<double>& q, const Axes& axes, QuantileOptions options) {
  return quantiles(std::move(x), q, axes, options, Nans::propagate, "quantile");
}

Array nanquantile(Array x, const std::vector<double>& q, const Axes& axes, QuantileOptions options) {
  return quantiles(std::move(x), q, axes, options, Nans::skip, "nanquantile");
}

Array median(Array x, const Axes& axes, ReduceOptions options) {
  return quantiles(std::move(x), {0.5}, axes,
                   {.keepdims = options.keepdims, .method = QuantileMethod::midpoint}, Nans::propagate,
                   "median")[0];
}

Array nanmedian(Array x, const Axes& axes, ReduceOptions options) {
  return quantiles(std::move(x), {0.5}, axes,
                   {.keepdims = options.keepdims, .method = QuantileMethod::midpoint}, Nans::skip,
                   "nanmedian")[0];
}

}  // namespace trine
