// Running totals, composed from elementwise programs, so that they give the same bits on every backend.
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"
#include "ops/axis_views.hpp"

namespace trine {

using namespace detail;

namespace {

using Combine = Array (*)(Operand, Operand);

/// Combines neighbours into pairs, scans the pairs, and fills in the places between: linear work in a
/// logarithmic number of launches, with a rounding error that grows only as that logarithm.
void scan_in_place(const Array& x, std::size_t axis, Combine combine) {
  const auto every = [&](std::int64_t first, std::int64_t step, std::int64_t stop) {
    return along(x, axis, Slice{first, stop, step});
  };
  const std::int64_t length = x.shape()[axis];
  // Each element at `first`, and at every `2 * reach` after it, takes in the one that lies `reach` before it.
  const auto take_in = [&](std::int64_t first, std::int64_t reach) {
    every(first, 2 * reach, length) =
        combine(every(first - reach, 2 * reach, length - reach), every(first, 2 * reach, length));
  };
  std::int64_t reach = 1;
  for (; 2 * reach <= length; reach *= 2) take_in(2 * reach - 1, reach);
  for (reach /= 2; reach >= 1; reach /= 2) take_in(3 * reach - 1, reach);
}

Array scan(const Array& x, const CumulativeOptions& options, Combine combine, int initial,
           const char* operation) {
  if (!options.axis && x.ndim() != 1)
    fail<AxisError>("{}: shape {} is not 1-d, so an axis is needed", operation, to_string(x.shape()));
  const std::size_t axis = checked_axis(options.axis.value_or(0), x.shape().size(), operation);
  const DType dtype = options.dtype.value_or(total_of(x.dtype()));
  require_castable(x.dtype(), dtype, operation);
  Shape shape = x.shape();
  shape[axis] += options.include_initial ? 1 : 0;
  Array result = make_stored(shape, order_of(x), dtype, Access::state(x.device()), operation);
  if (options.include_initial) along(result, axis, 0) = initial;
  Array totals = along(result, axis, Slice{options.include_initial ? 1 : 0});
  totals.assign(x);
  scan_in_place(totals, axis, combine);
  return result;
}

}  // namespace

Array cumulative_sum(Array x, CumulativeOptions options) {
  return scan(consume(x), options, add, 0, "cumulative_sum");
}
Array cumulative_prod(Array x, CumulativeOptions options) {
  return scan(consume(x), options, multiply, 1, "cumulative_prod");
}

}  // namespace trine
