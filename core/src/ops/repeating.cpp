// Arrays that are larger than their source, and repeat its elements.
#include <algorithm>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/sorting.hpp>

#include "array/orders.hpp"
#include "array/state.hpp"
#include "base/fail.hpp"
#include "ops/axis_views.hpp"
#include "ops/join.hpp"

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

/// For each place of a padded axis, the place in the source that it copies.
Array sources_for(std::int64_t extent, PadWidth width, PadMode mode, Device device) {
  const Array place = arange(-width.before, extent + width.after, int64, device);
  if (mode == PadMode::edge || extent == 1) return clip(place, 0, extent - 1);
  if (mode == PadMode::wrap) return place % extent;
  const std::int64_t mirror = mode == PadMode::reflect ? 2 * extent - 2 : 2 * extent - 1;
  const Array phase = place % (mode == PadMode::reflect ? mirror : mirror + 1);
  return minimum(phase, mirror - phase);
}

Array pad_with_constants(Array x, const Shape& order, const std::vector<PadWidth>& widths,
                         const PadOptions& options) {
  Array result = consume(x);
  const DType dtype = result.dtype();
  if (widths.empty()) return copy(std::move(result));
  for (std::size_t axis = 0; axis < widths.size(); ++axis) {
    Shape shape = result.shape();
    const auto border = [&](std::int64_t width, const Scalar& value) {
      Shape own = shape;
      own[axis] = width;
      return broadcast_to(make_filled({}, value, dtype, Access::state(result.device()), "pad"), own);
    };
    std::vector pieces{border(widths[axis].before, options.value), result,
                       border(widths[axis].after, options.value_after.value_or(options.value))};
    shape[axis] += widths[axis].before + widths[axis].after;
    result = joined_along(axis, std::move(pieces), shape, order, dtype, "pad");
  }
  return result;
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
  const Array places = arange(ends[-1].item<std::int64_t>(), int64, source.device());
  return take(source, searchsorted(ends[Slice{1}], places, Side::right), place);
}

Array pad(Array x, const std::vector<PadWidth>& widths, PadOptions options) {
  Array result = consume(x);
  Shape shape = result.shape();
  if (widths.size() != shape.size())
    fail<ShapeError>("pad: {} widths do not match shape {}", widths.size(), to_string(shape));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [before, after] = widths[axis];
    if (std::min(before, after) < 0 || std::max(before, after) > INT64_MAX / 8)
      fail<ValueError>("pad: the widths {} and {} are out of range", before, after);
    if (shape[axis] == 0 && before + after > 0 && options.mode != PadMode::constant)
      fail<ValueError>("pad: axis {} is empty, so only a constant can extend it", axis);
    shape[axis] += before + after;
  }
  const bool by_columns = !is_row_major(result.shape(), result.strides()) &&
                          same_mapping(result.shape(), result.strides(),
                                       dense_strides(result.shape(), column_major_order(shape.size())));
  const Shape order = by_columns ? column_major_order(shape.size()) : row_major_order(shape.size());
  if (options.mode == PadMode::constant) return pad_with_constants(std::move(result), order, widths, options);
  if (shape == result.shape()) return convert(result, result.dtype(), order, "pad");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (const std::int64_t extent = result.shape()[axis]; extent != shape[axis])
      result = take(result, sources_for(extent, widths[axis], options.mode, result.device()), axis);
  }
  return with_order(std::move(result), order);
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
