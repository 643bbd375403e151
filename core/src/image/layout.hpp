#pragma once

#include <cstddef>

#include <trine/array.hpp>

#include "base/fail.hpp"

namespace trine::detail {

/// The axis of the images' height; that of their width is the next. Throws ShapeError if they have no pixels.
inline std::size_t height_axis(const Array& images, const char* operation) {
  const Shape& shape = images.shape();
  const std::size_t axis = shape.size() < 3 ? 0 : shape.size() - 3;
  if (shape.size() < 2 || shape[axis] == 0 || shape[axis + 1] == 0 || shape[shape.size() - 1] == 0) {
    fail<ShapeError>(
        "{}: an image is (height, width) or (..., height, width, channels), none of them 0, not {}",
        operation, to_string(shape));
  }
  return axis;
}

}  // namespace trine::detail
