// Each axis is extended in turn, so the corners follow from the borders of the earlier axes, as in NumPy.
#include <algorithm>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/sequences.hpp>

#include "array/orders.hpp"
#include "array/state.hpp"
#include "base/fail.hpp"
#include "ops/axis_views.hpp"
#include "ops/join.hpp"

namespace trine {

using namespace detail;

namespace {

using std::int64_t;

/// For each place of a padded axis, the place in the source that it copies.
Array sources_for(int64_t extent, PadWidth width, PadMode mode, Device device) {
  const Array place = arange(-width.before, extent + width.after, int64, device);
  if (mode == PadMode::edge || extent == 1) return clip(place, 0, extent - 1);
  if (mode == PadMode::wrap) return place % extent;
  const int64_t mirror = mode == PadMode::reflect ? 2 * extent - 2 : 2 * extent - 1;
  const Array phase = place % (mode == PadMode::reflect ? mirror : mirror + 1);
  return minimum(phase, mirror - phase);
}

bool mirrors(PadMode mode) { return mode == PadMode::reflect || mode == PadMode::symmetric; }

/// Mirrors the values too, about those at the ends. A wide border mirrors what has been added before it.
Array mirror_oddly(Array x, std::size_t axis, PadWidth width, PadMode mode) {
  const int64_t skipped = mode == PadMode::reflect ? 1 : 0;
  const int64_t period = x.shape()[axis] - skipped;
  while (width.before + width.after > 0) {
    const int64_t most = (x.shape()[axis] - skipped) / period * period;
    // Each border is made as the one before the start of its source.
    const auto border = [&](const Array& source, int64_t& wanted) {
      const int64_t length = std::min(most, wanted);
      wanted -= length;
      const Array image = flip(along(source, axis, Slice{skipped, skipped + length}), axis);
      return in_dtype(2 * along(source, axis, Slice{0, 1}) - image, x.dtype());
    };
    x = concat({border(x, width.before), x, flip(border(flip(x, axis), width.after), axis)}, axis);
  }
  return x;
}

Array statistic(const Array& x, std::size_t axis, PadMode mode) {
  const ReduceOptions options{.keepdims = true};
  if (mode == PadMode::maximum) return max(x, axis, options);
  if (mode == PadMode::minimum) return min(x, axis, options);
  Array middle = mode == PadMode::mean ? mean(x, axis, options) : median(x, axis, options);
  return in_dtype(is_integer(x.dtype()) ? round(std::move(middle)) : std::move(middle), x.dtype());
}

/// What comes before the axis, or after it. It may still have to be broadcast.
Array border_of(const Array& x, std::size_t axis, int64_t width, bool is_after, const PadOptions& options) {
  Scalar value = is_after ? options.value_after.value_or(options.value) : options.value;
  if (!options.values.empty()) value = is_after ? options.values[axis].second : options.values[axis].first;
  if (options.mode == PadMode::constant || options.mode == PadMode::empty || width == 0)
    return make_filled({}, value, x.dtype(), Access::state(x.device()), "pad");
  if (options.mode == PadMode::linear_ramp) {
    const Array ramp =
        linspace(full({}, value, std::nullopt, x.device()), along(x, axis, is_after ? -1 : 0), width,
                 {.endpoint = false, .dtype = x.dtype(), .axis = static_cast<int64_t>(axis)});
    return is_after ? flip(ramp, axis) : ramp;
  }
  const int64_t extent = x.shape()[axis];
  int64_t length = extent;
  if (!options.stat_lengths.empty())
    length =
        std::min(is_after ? options.stat_lengths[axis].after : options.stat_lengths[axis].before, extent);
  if (length < 0) fail<ValueError>("pad: a statistic cannot be taken of {} elements", length);
  return statistic(along(x, axis, is_after ? Slice{extent - length} : Slice{0, length}), axis, options.mode);
}

/// The array between its two borders, if those are views of it. A join of them needs no gather.
std::optional<std::vector<Array>> with_images(const Array& x, std::size_t axis, PadWidth width,
                                              PadMode mode) {
  const int64_t extent = x.shape()[axis];
  const int64_t skipped = mode == PadMode::reflect ? 1 : 0;
  if (std::max(width.before, width.after) > extent - skipped) return std::nullopt;
  const auto border = [&](int64_t length, bool is_after) {
    if (mode == PadMode::edge) {
      Shape shape = x.shape();
      shape[axis] = length;
      return broadcast_to(along(x, axis, is_after ? Slice{extent - 1} : Slice{0, 1}), shape);
    }
    const int64_t first = is_after == (mode == PadMode::wrap) ? skipped : extent - skipped - length;
    const Array image = along(x, axis, Slice{first, first + length});
    return mode == PadMode::wrap ? image : flip(image, axis);
  };
  return std::vector{border(width.before, false), x, border(width.after, true)};
}

Array extend(Array x, std::size_t axis, PadWidth width, const Shape& order, const PadOptions& options) {
  Shape shape = x.shape();
  const int64_t extent = shape[axis];
  if (options.odd && mirrors(options.mode) && extent > 1)
    return mirror_oddly(std::move(x), axis, width, options.mode);
  if (mirrors(options.mode) || options.mode == PadMode::edge || options.mode == PadMode::wrap) {
    if (std::optional<std::vector<Array>> pieces = with_images(x, axis, width, options.mode)) {
      shape[axis] += width.before + width.after;
      return joined_along(axis, *std::move(pieces), shape, order, consume(x).dtype(), "pad");
    }
    Array sources = sources_for(extent, width, options.mode, x.device());
    return take(std::move(x), std::move(sources), axis);
  }
  const bool has_one_statistic =
      options.mode >= PadMode::maximum && options.mode <= PadMode::minimum && options.stat_lengths.empty();
  const Array whole = has_one_statistic ? statistic(x, axis, options.mode) : Array();
  const auto border = [&](int64_t length, bool is_after) {
    shape[axis] = length;
    return broadcast_to(has_one_statistic ? whole : border_of(x, axis, length, is_after, options), shape);
  };
  const DType dtype = x.dtype();
  std::vector pieces{border(width.before, false), x, border(width.after, true)};
  consume(x);
  shape[axis] = width.before + extent + width.after;
  return joined_along(axis, std::move(pieces), shape, order, dtype, "pad");
}

}  // namespace

Array pad(Array x, const std::vector<PadWidth>& widths, const PadOptions& options) {
  Array result = consume(x);
  const Shape shape = result.shape();
  if (widths.size() != shape.size())
    fail<ShapeError>("pad: {} widths do not match shape {}", widths.size(), to_string(shape));
  for (const std::size_t pairs : {options.values.size(), options.stat_lengths.size()}) {
    if (pairs != 0 && pairs != shape.size())
      fail<ShapeError>("pad: {} pairs of values or lengths do not match shape {}", pairs, to_string(shape));
  }
  bool grows = false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [before, after] = widths[axis];
    if (std::min(before, after) < 0 || std::max(before, after) > INT64_MAX / 8)
      fail<ValueError>("pad: the widths {} and {} are out of range", before, after);
    if (shape[axis] == 0 && before + after > 0 && options.mode != PadMode::constant &&
        options.mode != PadMode::empty)
      fail<ValueError>("pad: axis {} is empty, so only a constant can extend it", axis);
    grows = grows || before + after > 0;
  }
  const bool by_columns =
      !is_row_major(shape, result.strides()) &&
      same_mapping(shape, result.strides(), dense_strides(shape, column_major_order(shape.size())));
  const Shape order = by_columns ? column_major_order(shape.size()) : row_major_order(shape.size());
  if (!grows) return convert(result, result.dtype(), order, "pad");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (widths[axis].before + widths[axis].after > 0)
      result = extend(std::move(result), axis, widths[axis], order, options);
  }
  return with_order(std::move(result), order);
}

}  // namespace trine
