// The places that a filter reads around each element.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ndimage/arguments.hpp"

namespace trine::ndimage {

/// How far a window reaches along one axis.
struct Span {
  std::int64_t before = 0;
  std::int64_t after = 0;
};

/// Its places are called taps.
struct Window {
  std::vector<Shape> offsets;  ///< From the element, along each of the input's axes.
  Weights weights = {};        ///< One for each tap, or none.
  /// Whether each tap but the first also stands for its mirror image about the first.
  bool is_paired = false;

  Span span(std::size_t axis) const;
  bool has(const Shape& offset) const;
  /// Turned about the element, as in a convolution or a dilation.
  Window reflected() const;
  /// Only the taps at which the mask is not zero.
  Window masked(const Weights& mask) const;
};

Shape negated(Shape offset);

/// All the places of a box, in row-major order. An origin of 0 puts the element at `side / 2`.
Window box_window(const Shape& sides, const Shape& origins, const char* operation);
/// A box that is one element thick on all other axes.
Window line_window(const Array& input, std::size_t axis, std::int64_t length, std::int64_t origin,
                   const char* operation);
/// The element, and then its two neighbours on each of these axes.
Window cross_window(const Array& input, const Shape& axes);

/// The box of an array of weights, or of a footprint, whose axes are the input's `axes` in increasing order.
Window window_of(const Array& places, const char* what, const Array& input, const Shape& axes,
                 const PerAxis<std::int64_t>& origin, const char* operation);

}  // namespace trine::ndimage
