#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <trine/array.hpp>

namespace trine {

/// A view if the strides allow one, otherwise a copy. One extent may be -1, to be worked out.
TRINE_API Array reshape(Array x, const Shape& shape);
/// A view whose axis `i` is `x`'s axis `axes[i]`.
TRINE_API Array permute_dims(Array x, const Shape& axes);
/// A view with the axes reversed.
TRINE_API Array transpose(Array x);
/// A view with a new axis of extent 1.
TRINE_API Array expand_dims(Array x, std::int64_t axis);
/// A view without these axes, each of extent 1; by default, without all such axes.
TRINE_API Array squeeze(Array x, const Axes& axes = {});
/// A view in which axis `source[i]` is at `destination[i]`, and the others keep their order.
TRINE_API Array moveaxis(Array x, const Shape& source, const Shape& destination);
/// A view with the last two axes swapped.
TRINE_API Array matrix_transpose(Array x);
/// A view that runs backward along these axes.
TRINE_API Array flip(Array x, const Axes& axes = {});
/// A view for each position along the axis.
TRINE_API std::vector<Array> unstack(const Array& x, std::int64_t axis = 0);
/// A read-only view.
TRINE_API Array broadcast_to(Array x, const Shape& shape);
/// Read-only views of one shape.
TRINE_API std::vector<Array> broadcast_arrays(std::vector<Array> arrays);
TRINE_API Shape broadcast_shapes(const std::vector<Shape>& shapes);
/// A view of the real parts.
TRINE_API Array real(Array x);
/// A view of the imaginary parts; zeros if `x` is not complex.
TRINE_API Array imag(Array x);

/// A row-major copy.
TRINE_API Array copy(Array x);
/// A copy in another dtype. Floats saturate when cast to integers, and NaN gives 0.
TRINE_API Array astype(Array x, DType dtype);

/// Picks along `axis`, or without one from the flattened array, by integer `indices` of any shape; negative
/// ones count from the end. An index out of range throws IndexError when the result, or anything computed
/// from it, is read.
TRINE_API Array take(Array x, Array indices, std::optional<std::int64_t> axis = std::nullopt);
/// Picks, at each place, the element of `x` whose position along `axis` is that place's index.
/// The two have the same number of axes, and broadcast along the others.
TRINE_API Array take_along_axis(Array x, Array indices, std::int64_t axis = -1);

/// For each axis, the positions of the elements that are not zero, in row-major order. It waits for the
/// device.
TRINE_API std::vector<Array> nonzero(Array x);

// These give copies.

/// Joins along an existing axis; with `std::nullopt`, joins the flattened arrays.
TRINE_API Array concat(std::vector<Array> arrays, std::optional<std::int64_t> axis = 0);
/// Joins arrays of one shape along a new axis.
TRINE_API Array stack(std::vector<Array> arrays, std::int64_t axis = 0);
/// Moves elements forward, and around the end, by one shift for all the axes or one for each.
/// Without axes, it rolls the flattened array and restores the shape.
TRINE_API Array roll(Array x, const Shape& shifts, const Axes& axes = {});
/// The whole array, repeated along each of its last axes, with axes added in front if needed.
TRINE_API Array tile(Array x, const Shape& repetitions);
/// The `order`-th differences between neighbours along the axis; for bool, whether they differ.
TRINE_API Array diff(Array x, std::int64_t axis = -1, std::int64_t order = 1);

/// Zero above, or below, the diagonal of the last two axes that lies `diagonal` places above the main one.
TRINE_API Array tril(Array x, std::int64_t diagonal = 0);
TRINE_API Array triu(Array x, std::int64_t diagonal = 0);

/// With `xy`, the first two axes of the grids are swapped, so that the first array runs along the rows.
enum class Indexing : std::uint8_t { xy, ij };
/// For each 1-d array, its values over the grid that they all span.
TRINE_API std::vector<Array> meshgrid(std::vector<Array> arrays, Indexing indexing = Indexing::xy);

}  // namespace trine
