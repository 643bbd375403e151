// Sorting, searching and sets. NaN is last, the two zeros are equal, and complex numbers are in the order of
// their real parts and then their imaginary parts.
#pragma once

#include <cstdint>
#include <optional>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine {

struct SortOptions {
  ByName by_name = {};
  std::int64_t axis = -1;
  bool descending = false;  ///< NaN is still last.
};

/// Both are stable.
TRINE_API Array sort(Array x, SortOptions options = {});
TRINE_API Array argsort(Array x, SortOptions options = {});

/// Puts each element whose rank is in `kth` where `sort` would, with no greater one before it and no lesser
/// one after it. In long rows it selects, and may wait for the device; short ones are sorted.
TRINE_API Array partition(Array x, const Shape& kth, std::int64_t axis = -1);
TRINE_API Array argpartition(Array x, const Shape& kth, std::int64_t axis = -1);

enum class Side : std::uint8_t { left, right };
/// Where each value would go in a sorted 1-d array: before its equals, or on the right after them.
/// With a `sorter`, it is `sorted[sorter]` that is in order.
TRINE_API Array searchsorted(Array sorted, Operand values, Side side = Side::left,
                             std::optional<Array> sorter = std::nullopt);

struct InterpOptions {
  ByName by_name = {};
  std::optional<Scalar> left = std::nullopt;    ///< Before the first point; by default its value.
  std::optional<Scalar> right = std::nullopt;   ///< After the last.
  std::optional<double> period = std::nullopt;  ///< The points repeat, and need not be in order.
};
/// At `x`, the straight lines through `values` at the increasing `points`, in double precision.
TRINE_API Array interp(Operand x, Array points, Array values, InterpOptions options = {});

struct UniqueOptions {
  ByName by_name = {};
  bool equal_nan = false;  ///< Count all NaNs as one value.
  /// Compare whole slices along this axis, in lexical order. Indices then count slices, and unless the array
  /// is 1-d, a slice with NaN equals no other.
  std::optional<std::int64_t> axis = std::nullopt;
};
struct UniqueCounts {
  Array values;
  Array counts;
};
struct UniqueInverse {
  Array values;
  Array inverse_indices;
};
struct UniqueAll {
  Array values;
  Array indices;          ///< Of each value's first occurrence in the flattened array.
  Array inverse_indices;  ///< In the array's shape: the position of each element among the values.
  Array counts;
};

/// The distinct elements, sorted. These wait for the device.
TRINE_API Array unique_values(Array x, UniqueOptions options = {});
TRINE_API UniqueCounts unique_counts(Array x, UniqueOptions options = {});
TRINE_API UniqueInverse unique_inverse(Array x, UniqueOptions options = {});
TRINE_API UniqueAll unique_all(Array x, UniqueOptions options = {});

/// Whether each of the elements equals any of the candidates.
TRINE_API Array isin(Operand elements, Operand candidates);

}  // namespace trine
