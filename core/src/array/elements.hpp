// Single elements as plain numbers, for the Python extension. It is not installed.
//
// Where a device's memory is the host's and its launches end before they return, an element is read or
// written in place, with no launch. Each function declines where that would not do, and reports no error of
// the subscript: the caller then takes the general path, which does.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include <trine/array.hpp>
#include <trine/export.hpp>

namespace trine::detail {

/// A value of any dtype but float16.
struct Number {
  /// Of the real and the imaginary part. A signed integer is extended by its sign, and a bool is 0 or 1.
  std::array<std::uint64_t, 2> bits{};
  DType dtype = bool_;
};

/// The element at this address, which need not be aligned.
TRINE_API Number number_at(const void* element, DType dtype);

/// `x[indices]`, which must all be integers. It first runs the pending work on `x`, unless that would store a
/// large result for the sake of one element.
TRINE_API bool read_element(const Array& x, std::span<const Index> indices, Number& value);
/// The value of a 0-d array, if no work is needed to get it.
TRINE_API std::optional<Number> current_value(const Array& x);
/// `x[indices] = value`, if no work is still to read or write `x`. The value must have the dtype of `x`.
TRINE_API bool write_element(const Array& x, std::span<const Index> indices, const Number& value);

/// A 0-d array with exactly these bits.
TRINE_API Array array_of(const Number& value, Device device);

}  // namespace trine::detail
