// Reductions that leave NaN out, by putting something neutral in its place.
#include <limits>

#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>

#include "base/fail.hpp"
#include "ops/apply.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

Array replacing_nan(Array x, double value) {
  Array source = consume(x);
  return is_inexact(source.dtype()) ? where(isnan(source), value, source) : source;
}

using Reduce = Array (*)(Array, const Axes&, ReduceOptions);

Array extreme(const Array& x, const Axes& axes, ReduceOptions options, Reduce reduce, double weakest) {
  Array found = reduce(replacing_nan(x, weakest), axes, options);
  return is_inexact(x.dtype()) ? where(all(isnan(x), axes, options), not_a_number, std::move(found)) : found;
}

/// By comparing, so that a NaN is never taken for an infinite extreme.
Array position_of(const Array& extremes, const Array& x, const Axes& axes, ReduceOptions options,
                  const char* operation) {
  if (is_inexact(x.dtype()) && any(isnan(extremes)).item<bool>())
    fail<ValueError>("{}: a slice of shape {} is all NaN", operation, to_string(x.shape()));
  return argmax(x == extremes, axes, options);
}

Array precise(const Array& x) { return in_dtype(x, result_type(x.dtype(), float64)); }

Array precise_mean(const Array& x, const Axes& axes, bool keepdims) {
  return sum(precise(replacing_nan(x, 0)), axes, {.keepdims = keepdims}) /
         count_nonzero(!isnan(x), axes, {.keepdims = keepdims});
}

Array precise_variance(const Array& x, const Axes& axes, VarianceOptions options) {
  const Array deviation = where(isnan(x), 0, precise(x) - precise_mean(x, axes, true));
  const Array squares =
      is_complex(x.dtype()) ? square(real(deviation)) + square(imag(deviation)) : square(deviation);
  const Array freedom = count_nonzero(!isnan(x), axes, {.keepdims = options.keepdims}) - options.correction;
  return where(freedom > 0, sum(squares, axes, {.keepdims = options.keepdims}) / freedom, not_a_number);
}

}  // namespace

Array nansum(Array x, const Axes& axes, SumOptions options) {
  return sum(replacing_nan(std::move(x), 0), axes, options);
}
Array nanprod(Array x, const Axes& axes, SumOptions options) {
  return prod(replacing_nan(std::move(x), 1), axes, options);
}

Array nancumsum(Array x, CumulativeOptions options) {
  return cumulative_sum(replacing_nan(std::move(x), 0), options);
}
Array nancumprod(Array x, CumulativeOptions options) {
  return cumulative_prod(replacing_nan(std::move(x), 1), options);
}

Array nanmin(Array x, const Axes& axes, ReduceOptions options) {
  return extreme(consume(x), axes, options, min, infinity);
}
Array nanmax(Array x, const Axes& axes, ReduceOptions options) {
  return extreme(consume(x), axes, options, max, -infinity);
}

Array nanargmin(Array x, const Axes& axes, ReduceOptions options) {
  const Array source = consume(x);
  return position_of(nanmin(source, axes, {.keepdims = true}), source, axes, options, "nanargmin");
}

Array nanargmax(Array x, const Axes& axes, ReduceOptions options) {
  const Array source = consume(x);
  return position_of(nanmax(source, axes, {.keepdims = true}), source, axes, options, "nanargmax");
}

Array nanmean(Array x, const Axes& axes, ReduceOptions options) {
  const Array source = consume(x);
  return in_dtype(precise_mean(source, axes, options.keepdims), average_of(source.dtype()));
}

Array nanvar(Array x, const Axes& axes, VarianceOptions options) {
  const Array source = consume(x);
  return in_dtype(precise_variance(source, axes, options), component_of(average_of(source.dtype())));
}

Array nanstd(Array x, const Axes& axes, VarianceOptions options) {
  const Array source = consume(x);
  return in_dtype(sqrt(precise_variance(source, axes, options)), component_of(average_of(source.dtype())));
}

}  // namespace trine
