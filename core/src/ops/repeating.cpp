// Arrays that are larger than their source, and repeat its elements.
#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"
#include "ops/axis_views.hpp"
#include "ops/counting.hpp"

namespace trine {

using namespace detail;

namespace {

Array repeat_evenly(const Array& x, std::int64_t times, std::size_t axis) {
  if (times < 0) fail<ValueError>("repeat: the count {} is negative", times);
  const Array spaced = along(x, axis + 1, newaxis);
  Shape spread = spaced.shape();
  spread[axis + 1] = times;
  checked_bytes(spread, itemsize(x.dtype()), "repeat");
  Shape merged = x.shape();
  merged[axis] *= times;
  return reshape(copy(broadcast_to(spaced, spread)), merged);
}

}  // namespace

Array repeat(Array x, Operand repeats, std::optional<std::int64_t> axis) {
  const Array source = axis ? consume(x) : ravel(std::move(x));
  const std::size_t place = checked_axis(axis.value_or(0), source.shape().size(), "repeat");
  const std::optional<Scalar>& scalar = Access::scalar(repeats);
  const DType dtype = scalar ? scalar->dtype() : Access::array(repeats).dtype();
  if (is_inexact(dtype)) fail<TypeError>("repeat: the counts must be integers, not {}", name(dtype));
  if (scalar)
    return repeat_evenly(source, static_cast<std::int64_t>(bits_of(*scalar, int64, "repeat")[0]), place);

  const Array given = consume(Access::array(repeats));
  require_same_device(source, given, "repeat");
  broadcast_view(given, source.shape()[place], "repeat");
  if (given.size() == 1) return repeat_evenly(source, given.item<std::int64_t>(), place);
  const Array counts = in_dtype(given, int64);
  const Array ends = cumulative_sum(counts, {.include_initial = true});
  if (any(counts < 0 || ends[Slice{1}] < 0).item<bool>())
    throw ValueError("repeat: a count is negative, or their sum overflows");
  const DType narrow = counts.size() <= INT32_MAX ? int32 : int64;
  return take(source, run_numbers(ends, ends[-1].item<std::int64_t>(), narrow), place);
}

Array tile(Array x, const Shape& repetitions) {
  Array source = consume(x);
  while (source.shape().size() < repetitions.size()) source = source[newaxis];
  const std::size_t untouched = source.shape().size() - repetitions.size();
  // Each repeated axis gets a broadcast one in front of it, and the two are then merged.
  std::vector<Index> indices;
  Shape spread;
  Shape merged;
  for (std::size_t axis = 0; axis < source.shape().size(); ++axis) {
    const std::int64_t times = axis < untouched ? 1 : repetitions[axis - untouched];
    if (times < 0) fail<ValueError>("tile: repetitions {} have a negative count", to_string(repetitions));
    if (times != 1) {
      indices.push_back(newaxis);
      spread.push_back(times);
    }
    indices.emplace_back(Slice{});
    spread.push_back(source.shape()[axis]);
    checked_bytes(spread, itemsize(source.dtype()), "tile");
    merged.push_back(times * source.shape()[axis]);
  }
  return reshape(copy(broadcast_to(source[indices], spread)), merged);
}

}  // namespace trine
