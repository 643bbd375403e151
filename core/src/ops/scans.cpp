#include <algorithm>

#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>

#include "array/routine.hpp"
#include "base/fail.hpp"
#include "ops/apply.hpp"
#include "ops/axis_views.hpp"

namespace trine {

using namespace detail;

namespace {

Array scan(Array x, const CumulativeOptions& options, trine_opcode opcode, DType usual,
           const char* operation) {
  if (!options.axis && x.ndim() != 1)
    fail<AxisError>("{}: shape {} is not 1-d, so an axis is needed", operation, to_string(x.shape()));
  const std::size_t axis = checked_axis(options.axis.value_or(0), x.shape().size(), operation);
  const DType dtype = options.dtype.value_or(usual);
  require_castable(x.dtype(), dtype, operation);
  const bool rounds = opcode == TRINE_OP_add || opcode == TRINE_OP_multiply;
  const DType working = rounds ? totalled_in(total_of(dtype)) : computed_in(total_of(dtype));
  // Masks are counted without first growing eightfold.
  const bool from_bytes =
      (x.dtype() == bool_ || x.dtype() == uint8) && is_integer(dtype) && can_cast(x.dtype(), dtype);

  const Shape order = order_of(x);
  const std::int64_t skipped = options.include_initial ? 1 : 0;
  Shape shape = x.shape();
  shape[axis] += skipped;
  Array result = make_stored(shape, order, working, Access::state(x.device()), operation);
  if (x.size() > 0) {
    const std::int64_t length = x.shape()[axis];
    const std::int64_t inner = result.strides()[axis];
    const DType read_as = from_bytes ? x.dtype() : working;
    trine_routine_call call = routine_call(TRINE_ROUTINE_SCAN, read_as);
    call.scan = {x.size() / length / inner, length, inner, skipped, opcode};
    Array values = permute_dims(from_bytes ? consume(x) : in_dtype(std::move(x), dtype), order);
    run_routine(call, {dense(std::move(values), read_as, operation)}, {result}, operation);
  }
  if (options.include_initial) along(result, axis, 0) = opcode == TRINE_OP_multiply ? 1 : 0;
  return in_dtype(std::move(result), dtype);
}

Array running_extreme(Array x, std::optional<std::int64_t> axis, trine_opcode opcode, const char* operation) {
  const DType dtype = working_dtype(Takes::ordered, x.dtype(), operation);
  return scan(std::move(x), {.axis = axis}, opcode, dtype, operation);
}

}  // namespace

Array cumulative_sum(Array x, CumulativeOptions options) {
  const DType usual = total_of(x.dtype());
  return scan(std::move(x), options, TRINE_OP_add, usual, "cumulative_sum");
}

Array cumulative_prod(Array x, CumulativeOptions options) {
  const DType usual = total_of(x.dtype());
  return scan(std::move(x), options, TRINE_OP_multiply, usual, "cumulative_prod");
}

Array cumulative_min(Array x, std::optional<std::int64_t> axis) {
  return running_extreme(std::move(x), axis, TRINE_OP_minimum, "cumulative_min");
}

Array cumulative_max(Array x, std::optional<std::int64_t> axis) {
  return running_extreme(std::move(x), axis, TRINE_OP_maximum, "cumulative_max");
}

}  // namespace trine
