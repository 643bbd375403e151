// Sums and products that leave NaN out, by putting something neutral in its place.
#include <trine/elementwise.hpp>
#include <trine/reduction.hpp>

#include "array/state.hpp"

namespace trine {

using namespace detail;

namespace {

Array replacing_nan(Array x, const Scalar& value) {
  Array source = consume(x);
  return is_inexact(source.dtype()) ? where(isnan(source), value, source) : source;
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

}  // namespace trine
