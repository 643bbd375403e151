#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <trine/shape.hpp>

namespace trine::detail {

/// Bit `i` stands for axis `i`.
using AxisSet = std::uint64_t;
inline bool contains(AxisSet set, std::size_t axis) { return ((set >> axis) & 1U) != 0; }

/// The number of elements of a shape that has passed `checked_bytes`.
inline std::int64_t element_count(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}
/// The size of such an array. Throws ShapeError for a negative extent, too many axes, or an overflow.
std::int64_t checked_bytes(const Shape& shape, std::int64_t itemsize, const char* operation);

/// Throws ShapeError for fewer than two axes.
void require_matrices(const Shape& shape, std::string_view operation);

/// Throws ShapeError unless there is exactly one axis.
void require_vector(const Shape& shape, std::string_view operation);

Shape joined(Shape first, const Shape& second);
/// The list without its last `dropped` entries.
Shape leading(const Shape& list, std::size_t dropped);

Shape broadcast_pair(const Shape& a, const Shape& b, std::string_view operation);
/// The strides with which an array reads as one of shape `target`. Throws ShapeError if it cannot.
Shape broadcast_strides(const Shape& shape, const Shape& strides, const Shape& target,
                        std::string_view operation);

/// Counts a negative axis from the end. Throws AxisError.
std::size_t checked_axis(std::int64_t axis, std::size_t rank, std::string_view operation);
AxisSet checked_axes(const Shape& axes, std::size_t rank, std::string_view operation);

/// A shape or strides without the entries of the reduced axes, or with `keepdims` with 1 in their place.
Shape reduced_list(const Shape& list, AxisSet reduced, bool keepdims);

/// An order lists the axes from the outermost in memory to the innermost.
Shape row_major_order(std::size_t rank);
Shape column_major_order(std::size_t rank);
/// The order in which these strides lie in memory; repeated axes come first, and those of extent 1 stay put.
Shape memory_order(const Shape& shape, const Shape& strides);
/// The strides of a gapless array in this order. Axes in `skipped` take no room, and have stride 0.
Shape dense_strides(const Shape& shape, const Shape& order, AxisSet skipped = 0);
inline Shape row_major_strides(const Shape& shape) {
  return dense_strides(shape, row_major_order(shape.size()));
}
/// Whether two lists of strides differ only on axes of extent 1.
inline bool same_mapping(const Shape& shape, const Shape& a, const Shape& b) {
  const std::int64_t* first = a.begin();
  const std::int64_t* second = b.begin();
  for (const std::int64_t extent : shape) {
    if (*first++ != *second++ && extent > 1) return false;
  }
  return true;
}
inline bool is_row_major(const Shape& shape, const Shape& strides) {
  return same_mapping(shape, strides, row_major_strides(shape));
}

/// The lowest and highest offsets, in elements, that a non-empty array reaches from its first element.
struct Reach {
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
};
Reach reach_of(const Shape& shape, const Shape& strides);

}  // namespace trine::detail
