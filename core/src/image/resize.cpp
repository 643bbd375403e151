#include <algorithm>
#include <cmath>
#include <numeric>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/image.hpp>
#include <trine/kernel.hpp>
#include <trine/manipulation.hpp>

#include "array/routine.hpp"
#include "image/layout.hpp"

namespace trine::image {

using namespace detail;

namespace {

constexpr const char* operation = "resize";

/// A factor, and not the rounded size, sets the step, as in OpenCV.
trine_resize_axis scaled_axis(std::int64_t source, double factor, const char* what) {
  const double target = std::nearbyint(static_cast<double>(source) * factor);
  if (!(target >= 1 && target < INT32_MAX) || source >= INT32_MAX) {
    fail<ValueError>("{}: the {} cannot go from {} to {}; both must be from 1 to below 2^31", operation, what,
                     source, target);
  }
  return {source, static_cast<std::int64_t>(target), 1 / factor};
}

/// Down, and across.
std::pair<double, double> factors_for(std::int64_t height, std::int64_t width, const ResizeOptions& options) {
  std::optional<Shape> size = options.dsize.list();
  if (size == Shape{0, 0} && options.fx) size.reset();  // OpenCV's way to leave it out
  if (size.has_value() + options.scale.has_value() + options.fx.has_value() != 1 ||
      options.fx.has_value() != options.fy.has_value())
    fail<ValueError>("{}: give exactly one of dsize, scale, and fx with fy", operation);
  if (!size)
    return {options.scale.value_or(options.fy.value_or(0)), options.scale.value_or(options.fx.value_or(0))};
  if (size->size() != 2)
    fail<ValueError>("{}: dsize is (width, height), not {}", operation, to_string(*size));
  return {static_cast<double>((*size)[1]) / static_cast<double>(height),
          static_cast<double>((*size)[0]) / static_cast<double>(width)};
}

/// The source element of each target element along an axis whose pixels have this many.
Array nearest_elements(const trine_resize_axis& axis, std::int64_t channels, Device device) {
  const double step = static_cast<double>(axis.source) / static_cast<double>(axis.target);
  std::vector<std::int64_t> elements(axis.target * channels);
  // A running sum, as in OpenCV and Pillow: its rounding settles a centre that falls exactly between two
  // pixels.
  double centre = step / 2;
  for (auto pixel = elements.begin(); pixel != elements.end(); pixel += channels, centre += step)
    std::iota(pixel, pixel + channels,
              std::min(static_cast<std::int64_t>(centre), axis.source - 1) * channels);
  return asarray(elements, std::nullopt, device);
}

void pick_nearest(const Array& images, const trine_resize_sizes& sizes, const Array& result) {
  static const auto pick =
      kernel(operation,
             [](auto image, auto y, auto x, auto source, auto rows, auto columns, auto target) {
               target(image, y, x) = source(image, rows(y), columns(x));
             },
             {.checks = false, .frozen = true});
  const Shape shape{sizes.batch, sizes.y.target, sizes.x.target * sizes.channels};
  pick(shape, reshape(images, {sizes.batch, sizes.y.source, -1}),
       nearest_elements(sizes.y, 1, images.device()),
       nearest_elements(sizes.x, sizes.channels, images.device()), reshape(result, shape));
}

DType blended_in(DType dtype) {
  if (dtype == int8 || dtype == int16 || dtype == float16) return float32;
  if (dtype == uint8 || dtype == uint16 || dtype == float32 || dtype == float64) return dtype;
  fail<TypeError>("{}: {} cannot be blended; cast it to a float, or use nearest", operation, name(dtype));
}

}  // namespace

Array resize(Array images, const ResizeOptions& options) {
  const std::size_t axis = height_axis(images, operation);
  Shape shape = images.shape();
  const auto [down, across] = factors_for(shape[axis], shape[axis + 1], options);
  const trine_resize_axis y = scaled_axis(shape[axis], down, "height");
  const trine_resize_axis x = scaled_axis(shape[axis + 1], across, "width");
  shape[axis] = y.target;
  shape[axis + 1] = x.target;
  const DType dtype = images.dtype();
  const DType working = options.interpolation == Interpolation::nearest ? dtype : blended_in(dtype);
  if (shape == images.shape()) return copy(std::move(images));
  // Before the tables for `nearest`, so that an absurd size is refused at once.
  Array result = fresh(shape, working, images, operation);
  // OpenCV takes true areas only if neither axis grows.
  const trine_resize_method area = y.step >= 1 && x.step >= 1 ? TRINE_RESIZE_AREA : TRINE_RESIZE_AREA_OF_TWO;
  trine_routine_call call = routine_call(TRINE_ROUTINE_RESIZE, working);
  call.resize = {element_count(leading(shape, shape.size() - axis)), shape.size() > 2 ? shape[axis + 2] : 1,
                 y, x, options.interpolation == Interpolation::area ? area : TRINE_RESIZE_LINEAR};
  if (result.size() > 0 && options.interpolation == Interpolation::nearest) {
    pick_nearest(images, call.resize, result);
  } else if (result.size() > 0) {
    run_routine(call, {dense(std::move(images), working, operation)}, {result}, operation);
  }
  return in_dtype(working != dtype && is_integer(dtype) ? round(consume(result)) : consume(result), dtype);
}

}  // namespace trine::image
