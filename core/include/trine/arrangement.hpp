// Cutting arrays up, putting them together, and looking at them in other ways.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include <trine/array.hpp>

namespace trine {

// These give views.

/// A number of parts, such as `3`, or the positions at which to cut, such as `{3}` or `{2, 5}`.
struct Sections {
  template <Integer T>
  Sections(T parts) : count(Shape::Entry(parts).value) {}
  Sections(std::initializer_list<Shape::Entry> positions) : cuts(positions) {}
  Sections(const std::vector<std::int64_t>& positions) : cuts(positions) {}

  std::optional<std::int64_t> count;
  Shape cuts;
};
/// If the number of parts does not divide the axis, the first parts are one longer.
TRINE_API std::vector<Array> array_split(const Array& x, const Sections& sections, std::int64_t axis = 0);
/// The number of parts must divide the axis.
TRINE_API std::vector<Array> split(const Array& x, const Sections& sections, std::int64_t axis = 0);
/// `split` along the first axis, the second (or a vector's only one), and the third.
TRINE_API std::vector<Array> vsplit(const Array& x, const Sections& sections);
TRINE_API std::vector<Array> hsplit(const Array& x, const Sections& sections);
TRINE_API std::vector<Array> dsplit(const Array& x, const Sections& sections);

/// These two add leading axes.
TRINE_API Array atleast_1d(Array x);
TRINE_API Array atleast_2d(Array x);
/// A vector gets the shape (1, n, 1), and a matrix (m, n, 1).
TRINE_API Array atleast_3d(Array x);
/// `flip` of the second axis, and of the first.
TRINE_API Array fliplr(Array x);
TRINE_API Array flipud(Array x);
/// Quarter turns from the first of the two axes toward the second.
TRINE_API Array rot90(Array x, std::int64_t turns = 1, const Shape& axes = {0, 1});
/// Moves the axis to just before the one that is now at `start`.
TRINE_API Array rollaxis(Array x, std::int64_t axis, std::int64_t start = 0);

enum class Trim : std::uint8_t { front, back, both };
/// Leaves out the zeros at the ends of these axes, by default of all. It waits for the device.
TRINE_API Array trim_zeros(const Array& x, Trim trim = Trim::both, const Axes& axes = {});

/// With at least one axis, and no gaps in row-major order, or in column-major. They copy only if they must.
TRINE_API Array ascontiguousarray(Array x);
TRINE_API Array asfortranarray(Array x);
/// The array itself. It waits for the device, and throws ValueError for NaN or an infinity.
TRINE_API Array asarray_chkfinite(Array x);

/// A read-only view of every window along these axes, by default along all. The windows' own axes come last.
TRINE_API Array sliding_window_view(Array x, const Shape& window, const Axes& axes = {});
/// A view that starts at `x`'s first element, with strides in elements. Throws ValueError if it would reach
/// outside the memory of the array that `x` is a view of. It is read-only unless each stride steps past all
/// that the shorter ones cover, so that no element can appear twice.
TRINE_API Array as_strided(Array x, const Shape& shape, const Shape& strides, bool writable = true);

/// A view of the same bytes as another dtype, like NumPy's `x.view(dtype)`. If its size differs, the last
/// axis must have no gaps, and takes up the difference. Throws ValueError if the new elements would not be
/// aligned.
TRINE_API Array view_as(Array x, DType dtype);

/// Whether the two have an element in common.
TRINE_API bool shares_memory(const Array& a, const Array& b);
/// A quicker test, which may also be true of views that only interleave.
TRINE_API bool may_share_memory(const Array& a, const Array& b);

// These give copies. Without an axis, they work on the flattened array.

TRINE_API Array append(Array x, Array values, std::optional<std::int64_t> axis = std::nullopt);
/// Joins along the first axis, after `atleast_2d`.
TRINE_API Array vstack(std::vector<Array> arrays);
/// Joins vectors end to end, and anything else along its second axis.
TRINE_API Array hstack(std::vector<Array> arrays);
/// Joins along the second axis, taking vectors as columns.
TRINE_API Array column_stack(std::vector<Array> arrays);
/// Joins along the third axis, after `atleast_3d`.
TRINE_API Array dstack(std::vector<Array> arrays);

/// An array, or a list of these: `{{a, b}, {c, d}}`.
struct TRINE_API Blocks {
  Blocks() = default;
  Blocks(Array array) : arrays{std::move(array)}, lengths{-1} {}
  Blocks(std::initializer_list<Blocks> list) : Blocks(std::vector<Blocks>(list)) {}
  Blocks(const std::vector<Blocks>& list);

  std::vector<Array> arrays;
  /// In the order in which they end: -1 for each array, and for each list the number of its items.
  std::vector<std::int64_t> lengths;
};
/// Joins the innermost lists along the last axis, the lists of those along the one before, and so on.
TRINE_API Array block(const Blocks& blocks);

/// Puts values, cast to `x`'s dtype, before a position. Their first axis counts what is inserted.
TRINE_API Array insert(Array x, std::int64_t position, Operand values,
                       std::optional<std::int64_t> axis = std::nullopt);
/// Puts values before each of several positions, or of a mask's true ones. It waits for the device.
TRINE_API Array insert(Array x, Array positions, Operand values,
                       std::optional<std::int64_t> axis = std::nullopt);
// NOLINTBEGIN(readability-identifier-naming): NumPy's name is a keyword.
/// NumPy's `delete`: leaves out one position or a Slice.
TRINE_API Array delete_(Array x, Index positions, std::optional<std::int64_t> axis = std::nullopt);
/// Leaves out several positions, or a mask's true ones. It waits for the device.
TRINE_API Array delete_(Array x, Array positions, std::optional<std::int64_t> axis = std::nullopt);
// NOLINTEND(readability-identifier-naming)
/// Fills the shape with the elements in row-major order, over and over; with zeros if there are none.
TRINE_API Array resize(Array x, const Shape& shape);

}  // namespace trine
