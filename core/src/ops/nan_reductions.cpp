// Reductions that leave NaN out, by putting something neutral in its place.
#include <complex>
#include <limits>

#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>

#include "array/transfer.hpp"
#include "base/fail.hpp"
#include "ops/apply.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

Array replacing_nan(Array x, const Scalar& value) {
  Array source = consume(x);
  return is_inexact(source.dtype()) ? where(isnan(source), value, source) : source;
}

using Reduce = Array (*)(Array, const Axes&, ReduceOptions);

Array extreme(const Array& x, const Axes& axes, ReduceOptions options, Reduce reduce, double weakest) {
  const Scalar loser = is_complex(x.dtype()) ? Scalar(std::complex(weakest, weakest)) : Scalar(weakest);
  Array found = reduce(replacing_nan(x, loser), axes, options);
  return is_inexact(x.dtype()) ? where(all(isnan(x), axes, options), not_a_number, std::move(found)) : found;
}

/// By comparing, so that a NaN is never taken for an infinite extreme.
Array position_of(const Array& extremes, const Array& x, const Axes& axes, ReduceOptions options,
                  const char* operation) {
  if (is_inexact(x.dtype()))
    refuse_if<ValueError>(any(isnan(extremes)), operation,
                          fmt::format("a slice of shape {} is all NaN", to_string(x.shape())));
  return argmax(x == extremes, axes, options);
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

}  // namespace trine
