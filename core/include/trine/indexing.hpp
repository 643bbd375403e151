// Making indices, and picking and writing by them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <trine/array.hpp>

namespace trine {

/// For each axis of a grid of this shape, every point's position along it. The first axis counts the axes.
TRINE_API Array indices(const Shape& shape, DType dtype = int64, Device device = default_device());
/// Each vector of positions, or mask, along an axis of its own, so that together they pick a block.
TRINE_API std::vector<Array> ix_(std::vector<Array> vectors);  // NOLINT(readability-identifier-naming)

/// Ones on and below the diagonal that lies `diagonal` places above the main one.
TRINE_API Array tri(std::int64_t rows, std::optional<std::int64_t> columns = std::nullopt,
                    std::int64_t diagonal = 0, DType dtype = float64, Device device = default_device());
/// `diag` of the flattened array.
TRINE_API Array diagflat(Array x, std::int64_t diagonal = 0);

/// For each axis, the positions of the main diagonal of an array whose extents are all equal.
TRINE_API std::vector<Array> diag_indices(std::int64_t extent, std::int64_t ndim = 2,
                                          Device device = default_device());
TRINE_API std::vector<Array> diag_indices_from(const Array& x);
/// The rows and the columns of the elements that `tril`, or `triu`, keeps. They wait for the device.
TRINE_API std::vector<Array> tril_indices(std::int64_t rows, std::int64_t diagonal = 0,
                                          std::optional<std::int64_t> columns = std::nullopt,
                                          Device device = default_device());
TRINE_API std::vector<Array> triu_indices(std::int64_t rows, std::int64_t diagonal = 0,
                                          std::optional<std::int64_t> columns = std::nullopt,
                                          Device device = default_device());
TRINE_API std::vector<Array> tril_indices_from(const Array& x, std::int64_t diagonal = 0);
TRINE_API std::vector<Array> triu_indices_from(const Array& x, std::int64_t diagonal = 0);

/// What becomes of an index that is out of range.
enum class IndexMode : std::uint8_t { raise, wrap, clip };
enum class FlatOrder : std::uint8_t { row_major, column_major };

/// From positions in the flattened array to those along each axis, and back, with one mode for all the axes
/// or one for each. To throw ValueError for an index that is out of range, they wait for the device.
TRINE_API std::vector<Array> unravel_index(Array positions, const Shape& shape,
                                           FlatOrder order = FlatOrder::row_major);
TRINE_API Array ravel_multi_index(std::vector<Array> positions, const Shape& shape,
                                  const std::vector<IndexMode>& modes = {IndexMode::raise},
                                  FlatOrder order = FlatOrder::row_major);

/// The positions in the flattened array of the elements that are not zero. It waits for the device.
TRINE_API Array flatnonzero(Array x);
/// A row of indices for each element that is not zero. It waits for the device.
TRINE_API Array argwhere(Array x);
/// Picks along the axis, or from the flattened array, where a 1-d condition is not zero.
TRINE_API Array compress(Array condition, Array x, std::optional<std::int64_t> axis = std::nullopt);
/// `compress`, with both arrays flattened.
TRINE_API Array extract(Array condition, Array x);
/// At each place, the choice with that place's number. They all broadcast. With `raise`, it waits for the
/// device.
TRINE_API Array choose(Array numbers, std::vector<Operand> choices, IndexMode mode = IndexMode::raise);
/// At each place, the choice of the first condition that is true. They all broadcast.
TRINE_API Array select(std::vector<Array> conditions, std::vector<Operand> choices, Operand otherwise = 0);

/// The inverse of `take_along_axis`. The values broadcast.
TRINE_API void put_along_axis(Array x, Array positions, Operand values, std::int64_t axis);

// These write the flattened values, and start again with the first if they run out.

/// Writes at positions of the flattened array. Where one is given twice, the last value stays.
TRINE_API void put(Array x, Array positions, Operand values, IndexMode mode = IndexMode::raise);
/// `take`, with a choice of what becomes of an index that is out of range.
TRINE_API Array take(Array x, Array indices, std::optional<std::int64_t> axis, IndexMode mode);
/// `copyto`, but only where the mask, of bools that broadcast, is true.
TRINE_API void copyto(Array destination, Array result, Array mask);
/// Where the mask is not zero, writes the value that has the same row-major position.
TRINE_API void putmask(Array x, Array mask, Operand values);
/// Where the mask is not zero, writes the next value. With several values, it waits for the device.
TRINE_API void place(Array x, Array mask, Operand values);
/// With `wrap`, the diagonal of a tall matrix starts again after each square and one more row.
TRINE_API void fill_diagonal(Array x, Operand values, bool wrap = false);

/// With `big`, the first of eight elements is the highest bit.
enum class BitOrder : std::uint8_t { big, little };
/// A bit of uint8 for each bool or integer, set unless that is zero. Zeros fill up the last byte.
TRINE_API Array packbits(Array x, std::optional<std::int64_t> axis = std::nullopt,
                         BitOrder order = BitOrder::big);
/// The inverse. `count` cuts the axis or fills it up with zeros; a negative one counts from the end.
TRINE_API Array unpackbits(Array x, std::optional<std::int64_t> axis = std::nullopt,
                           std::optional<std::int64_t> count = std::nullopt, BitOrder order = BitOrder::big);

/// Whether the shapes broadcast together, and all the elements are then equal.
TRINE_API bool array_equiv(Array a, Array b);

}  // namespace trine
