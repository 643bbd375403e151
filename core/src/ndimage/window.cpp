#include "ndimage/window.hpp"

#include <algorithm>

namespace trine::ndimage {

using namespace detail;
using std::int64_t;

Span Window::span(std::size_t axis) const {
  Span span;
  for (const Shape& offset : offsets) {
    for (const int64_t step : {offset[axis], is_paired ? 2 * offsets[0][axis] - offset[axis] : 0})
      span = {std::max(span.before, -step), std::max(span.after, step)};
  }
  return span;
}

bool Window::has(const Shape& offset) const { return std::ranges::find(offsets, offset) != offsets.end(); }

Window Window::reflected() const {
  Window result{{offsets.rbegin(), offsets.rend()}, {weights.rbegin(), weights.rend()}};
  for (Shape& offset : result.offsets) offset = negated(offset);
  return result;
}

Window Window::masked(const Weights& mask) const {
  Window result;
  for (std::size_t tap = 0; tap < offsets.size(); ++tap) {
    if (mask[tap] == 0.0) continue;
    result.offsets.push_back(offsets[tap]);
    if (!weights.empty()) result.weights.push_back(weights[tap]);
  }
  return result;
}

Shape negated(Shape offset) {
  for (int64_t& step : offset) step = -step;
  return offset;
}

Window box_window(const Shape& sides, const Shape& origins, const char* operation) {
  constexpr int64_t most_taps = int64_t{1} << 24;
  int64_t count = 1;
  for (std::size_t axis = 0; axis < sides.size(); ++axis) {
    const int64_t side = sides[axis];
    if (side < 1 || side > most_taps / count)
      fail<ValueError>("{}: a window has 1 to {} elements, so its size cannot be {}", operation, most_taps,
                       to_string(sides));
    if (origins[axis] < -(side / 2) || origins[axis] > (side - 1) / 2)
      fail<ValueError>("{}: in a window of size {}, the origin must be from {} to {}, not {}", operation,
                       side, -(side / 2), (side - 1) / 2, origins[axis]);
    count *= side;
  }
  Window window{std::vector(count, sides)};
  for (int64_t tap = 0; tap < count; ++tap) {
    int64_t rest = tap;
    for (std::size_t axis = sides.size(); axis-- > 0; rest /= sides[axis])
      window.offsets[tap][axis] = rest % sides[axis] - sides[axis] / 2 - origins[axis];
  }
  return window;
}

Window line_window(const Array& input, std::size_t axis, int64_t length, int64_t origin,
                   const char* operation) {
  Shape sides = Shape::filled(input.shape().size(), 1);
  Shape origins = Shape::filled(sides.size(), 0);
  sides[axis] = length;
  origins[axis] = origin;
  return box_window(sides, origins, operation);
}

Window cross_window(const Array& input, const Shape& axes) {
  const Shape centre = Shape::filled(input.shape().size(), 0);
  Window window{{centre}};
  for (const int64_t axis : axes) {
    for (const int64_t step : {-1, 1}) window.offsets.emplace_back(centre)[axis] = step;
  }
  return window;
}

Window window_of(const Array& places, const char* what, const Array& input, const Shape& axes,
                 const PerAxis<int64_t>& origin, const char* operation) {
  if (places.shape().size() != axes.size() || places.size() == 0)
    fail<ShapeError>("{}: {} must have {} axes and not be empty, but has shape {}", operation, what,
                     axes.size(), to_string(places.shape()));
  Shape increasing = axes;
  std::ranges::sort(increasing);
  Shape sides = Shape::filled(input.shape().size(), 1);
  for (std::size_t i = 0; i < axes.size(); ++i) sides[increasing[i]] = places.shape()[i];
  return box_window(sides, spread<int64_t>(origin, axes, input, 0, "origin", operation), operation);
}

}  // namespace trine::ndimage
