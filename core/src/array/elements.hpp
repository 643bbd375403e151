// Single elements as plain numbers, for the Python extension. It is not installed.
//
// Where a device's memory is the host's and its launches end before they return, an element is read or
// written in place, with no launch. Each function declines where that would not do, and reports no error of
// the subscript: the caller then takes the general path, which does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <trine/array.hpp>
#include <trine/export.hpp>

#include "core/src/array/numbers.hpp"

namespace trine::detail {

/// Where the elements of an array lie in host memory. It points into the array's handle.
///
/// One that a read has filled is good for more reads, and one that a write has filled for reads and writes,
/// until any thread next calls for an operation on that memory.
struct ElementMap {
  /// Null unless there is one entry for each axis, and `read(entry, position)` gives a position in range.
  template <class Entries, class Read>
  [[gnu::always_inline]] void* find(const Entries& entries, const Read& read) const {
    if (entries.size() != rank) return nullptr;
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < entries.size(); ++axis) {
      std::int64_t position = 0;
      if (!read(entries[axis], position)) return nullptr;
      if (position < 0) position += extents[axis];
      if (position < 0 || position >= extents[axis]) return nullptr;
      offset += position * strides[axis];
    }
    return first + offset * element_bytes;
  }

  char* first;
  const std::int64_t* extents;
  const std::int64_t* strides;
  std::size_t rank;
  std::int64_t element_bytes;
  DType dtype;
};

/// `x[indices]`, which must all be integers. It first runs the pending work on `x`, unless that would store a
/// large result for the sake of one element.
TRINE_API bool read_element(const Array& x, std::span<const Index> indices, Number& value, ElementMap& map);
inline bool read_element(const Array& x, Number& value) {
  ElementMap unused;
  return read_element(x, {}, value, unused);
}
/// The value of a 0-d array, if no work is needed to get it.
TRINE_API bool read_if_current(const Array& x, Number& value);
/// `x[indices] = value`, if no work is still to read or write `x`. The value must have the dtype of `x`.
TRINE_API bool write_element(const Array& x, std::span<const Index> indices, const Number& value,
                             ElementMap& map);

/// A 0-d array with exactly these bits.
TRINE_API Array array_of(const Number& value, Device device);

}  // namespace trine::detail
