// Any elementwise function, applied in turn down the columns of a matrix. Each column of each segment is one
// point of a kernel, so the order is NumPy's on every backend.
#pragma once

#include <trine/ufunc.hpp>

#include "ops/in_place.hpp"

namespace trine::detail {

struct TableEntry {
  const char* name;
  BinaryFunction binary;  ///< Null for a function of one operand.
};
/// Throws ValueError for a number that is no function.
const TableEntry& entry_of(ufunc::Function function);

/// The rows from each of `begins` to below the same place of `ends`. Both are in range.
struct Segments {
  Array begins;
  Array ends;
};

/// For each segment and column: the element of `first` there, combined with each of the segment's `values`
/// that `mask` picks. Every step is cast to the dtype of `first`.
Array fold_segments(ufunc::Function function, const Array& first, const Array& values,
                    const Segments& segments, std::optional<Array> mask = std::nullopt);

/// The vector `first`, combined with each row of `values`.
Array fold_rows(ufunc::Function function, const Array& first, const Array& values);

/// The rows of `values`, of which there is at least one, combined.
Array fold_rows(ufunc::Function function, const Array& values);

/// A row for each start: the rows from there up to the next start, combined in `working`. A start that is not
/// below the next gives its own row.
Array fold_between(ufunc::Function function, const Array& values, const Array& starts, DType working);

/// Combines each value with the element at its offset, which is in range. All three are vectors.
void update_in_turn(ufunc::Function function, const Array& elements, const Array& offsets,
                    const Array& values);

/// The result so far at each row of `values`, which must not be empty.
Array running_fold(ufunc::Function function, const Array& values);

}  // namespace trine::detail
