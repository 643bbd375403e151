#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine {

/// A view if the strides allow one, otherwise a copy. One extent may be -1, to be worked out.
/// With `copy` true it always copies, and with false it throws ValueError instead.
TRINE_API Array reshape(Array x, const Shape& shape, std::optional<bool> copy = std::nullopt);
/// 1-d: a view if the array is row-major without gaps, and otherwise a copy.
TRINE_API Array ravel(Array x);
/// A view whose axis `i` is `x`'s axis `axes[i]`.
TRINE_API Array permute_dims(Array x, const Shape& axes);
/// A view with the axes reversed.
TRINE_API Array transpose(Array x);
/// A view with new axes of extent 1, at these places in the result.
TRINE_API Array expand_dims(Array x, const Shape& axes);
/// A view with two axes exchanged.
TRINE_API Array swapaxes(Array x, std::int64_t first, std::int64_t second);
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
/// Arrays of one shape: those that have it already, and read-only views of the others.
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
/// from it, is read, or else at the first `synchronize` after it has run.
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
/// Each position along the axis, or without one of the flattened array, as often as one count for all, or one
/// for each, says. An array of counts waits for the device.
TRINE_API Array repeat(Array x, Operand repeats, std::optional<std::int64_t> axis = std::nullopt);
/// The `order`-th differences between neighbours along the axis; for bool, whether they differ.
TRINE_API Array diff(Array x, std::int64_t axis = -1, std::int64_t order = 1,
                     std::optional<Operand> prepend = std::nullopt,
                     std::optional<Operand> append = std::nullopt);

struct PadWidth {
  PadWidth(std::int64_t first, std::int64_t second) : before(first), after(second) {}
  std::int64_t before;
  std::int64_t after;
};
enum class PadMode : std::uint8_t {
  constant,
  edge,         ///< Before `a b c` come `a a`.
  reflect,      ///< `c b`
  symmetric,    ///< `b a`
  wrap,         ///< `b c`
  linear_ramp,  ///< A straight line from a constant to the edge.
  // A statistic of each line along the axis.
  maximum,
  mean,
  median,
  minimum,
  empty,  ///< Elements that are to be set later.
};
struct PadOptions {
  ByName by_name = {};
  PadMode mode = PadMode::constant;
  Scalar value = 0;                                    ///< The constant, or the outer end of a ramp.
  std::optional<Scalar> value_after = std::nullopt;    ///< If the far ends get another.
  std::vector<std::pair<Scalar, Scalar>> values = {};  ///< If each axis has its own two.
  /// For each axis, how many elements at each end a statistic is taken of. By default it is all.
  std::vector<PadWidth> stat_lengths = {};
  bool odd = false;  ///< The two modes that mirror also mirror the values, about those at the edges.
};
/// `pad(x, 2)` and `pad(x, {1, 0})` treat all the axes alike; `pad(x, {{1, 0}, {2, 2}})` has a pair for each.
TRINE_API Array pad(Array x, const std::vector<PadWidth>& widths, const PadOptions& options = {});
inline Array pad(Array x, PadWidth width, const PadOptions& options = {}) {
  const std::vector widths(x.shape().size(), width);
  return pad(std::move(x), widths, options);
}
inline Array pad(Array x, std::int64_t width, const PadOptions& options = {}) {
  return pad(std::move(x), PadWidth(width, width), options);
}

/// Of a 1-d array, the matrix that has it on a diagonal; of a matrix, a read-only view of that diagonal.
TRINE_API Array diag(Array x, std::int64_t diagonal = 0);

/// Zero above, or below, the diagonal of the last two axes that lies `diagonal` places above the main one.
TRINE_API Array tril(Array x, std::int64_t diagonal = 0);
TRINE_API Array triu(Array x, std::int64_t diagonal = 0);

/// With `xy`, the first two axes of the grids are swapped, so that the first array runs along the rows.
enum class Indexing : std::uint8_t { xy, ij };
/// For each 1-d array, its values over the grid that they all span.
TRINE_API std::vector<Array> meshgrid(std::vector<Array> arrays, Indexing indexing = Indexing::xy);

}  // namespace trine
