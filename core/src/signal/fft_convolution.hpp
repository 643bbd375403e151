#pragma once

#include <trine/array.hpp>

#include "base/shapes.hpp"

namespace trine::detail {

/// The part of a full convolution that is wanted.
struct Part {
  Shape start;
  Shape shape;
};

/// A view of that part.
Array cropped(const Array& full, const Part& part);

/// Convolves along these axes, of which there is at least one, and broadcasts along the others. The arrays
/// have one dtype, and `x` is the larger. The result is floating.
Array convolve_by_fft(Array x, Array taps, AxisSet axes, Part part);

}  // namespace trine::detail
