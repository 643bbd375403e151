// Plain loops over coordinates, from which the tests of strided work take their expected values.
#pragma once

#include <algorithm>

#include "tests/helpers.hpp"

namespace trine::test {

inline int64_t count_of(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return count;
}

/// The coordinates of the point that is this far along in row-major order.
inline Shape coordinates_of(int64_t point, const Shape& shape) {
  Shape coordinates = shape;
  for (std::size_t axis = shape.size(); axis-- > 0; point /= shape[axis])
    coordinates[axis] = point % shape[axis];
  return coordinates;
}

inline int64_t point_at(const Shape& coordinates, const Shape& shape) {
  int64_t point = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) point = point * shape[axis] + coordinates[axis];
  return point;
}

/// A view, and for each of its elements the place of that element in the block behind it.
struct Scattered {
  Values block;
  Array base;
  Array view;
  std::vector<int64_t> places;

  Values values() const {
    return generate(std::ssize(places), [&](int64_t i) { return block[places[i]]; });
  }
};

/// Random elements of this shape, behind a random order of axes, with random steps and margins.
inline Scattered scattered(Random& random, DType dtype, const Shape& shape) {
  const std::size_t rank = shape.size();
  Shape position_of_axis;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    position_of_axis.push_back(static_cast<int64_t>(axis));
    if (random.below(2) == 0)
      std::swap(position_of_axis[axis], position_of_axis[random.below(static_cast<int64_t>(axis) + 1)]);
  }
  Shape base_shape = shape;
  Shape starts = shape;
  Shape steps = shape;
  std::vector<Index> slices;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    steps[axis] = Shape{1, 1, 1, 2, -1}[random.below(5)];
    const int64_t margin = random.below(2);
    const int64_t extent = base_shape[position_of_axis[axis]] = margin + shape[axis] * std::abs(steps[axis]);
    starts[axis] = steps[axis] > 0 ? margin : extent - 1 - margin;
    slices.emplace_back(Slice{.start = starts[axis], .step = steps[axis]});
  }
  Scattered result{random.values(dtype, count_of(base_shape)), {}, {}, {}};
  result.base = make(dtype, result.block, base_shape);
  result.view = permute_dims(result.base, position_of_axis)[slices];
  for (int64_t point = 0; point < count_of(shape); ++point) {
    const Shape inside = coordinates_of(point, shape);
    Shape outside = inside;
    for (std::size_t axis = 0; axis < rank; ++axis)
      outside[position_of_axis[axis]] = starts[axis] + inside[axis] * steps[axis];
    result.places.push_back(point_at(outside, base_shape));
  }
  return result;
}

}  // namespace trine::test
