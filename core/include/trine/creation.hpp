#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <trine/array.hpp>
#include <trine/manipulation.hpp>

namespace trine {

// These copy, so the host memory may be changed or freed as soon as they return.

/// From untyped memory that holds row-major elements of this dtype.
TRINE_API Array from_host(const void* elements, const Shape& shape, DType dtype,
                          Device device = default_device());

template <Element T>
Array asarray(const T* elements, const Shape& shape, Device device = default_device()) {
  return from_host(elements, shape, dtype_of<T>, device);
}

/// From a vector, span or any other sized range of elements, which are cast if a dtype is given.
template <class List, class Iterator = decltype(std::begin(std::declval<const List&>())),
          Element T = std::iter_value_t<Iterator>>
Array asarray(const List& elements, std::optional<DType> dtype = std::nullopt,
              Device device = default_device()) {
  const auto count = static_cast<std::size_t>(std::size(elements));
  Array array;
  // Having `data()` does not make a range dense: a row of an Eigen matrix has gaps.
  if constexpr (std::contiguous_iterator<Iterator>) {
    array = asarray(std::to_address(std::begin(elements)), count, device);
  } else {
    const auto dense = std::make_unique<T[]>(count);
    std::copy_n(std::begin(elements), count, dense.get());
    array = asarray(dense.get(), count, device);
  }
  return dtype && *dtype != array.dtype() ? astype(std::move(array), *dtype) : array;
}

template <Element T>
Array asarray(std::initializer_list<T> elements, std::optional<DType> dtype = std::nullopt,
              Device device = default_device()) {
  return asarray(std::span(elements.begin(), elements.size()), dtype, device);
}

namespace detail {
/// Throws ShapeError unless the two are equal.
TRINE_API void require_rectangular(std::size_t first_row, std::size_t other_row);
}  // namespace detail

/// A matrix, row by row: `asarray({{1, 2}, {3, 4}})`.
template <Element T>
Array asarray(std::initializer_list<std::initializer_list<T>> rows, std::optional<DType> dtype = std::nullopt,
              Device device = default_device()) {
  const std::size_t length = rows.size() == 0 ? 0 : rows.begin()->size();
  std::vector<T> elements;
  for (const std::initializer_list<T>& row : rows) {
    detail::require_rectangular(length, row.size());
    elements.insert(elements.end(), row);
  }
  return reshape(asarray(elements, dtype, device), {rows.size(), length});
}

TRINE_API Array asarray(const std::vector<bool>& elements, std::optional<DType> dtype = std::nullopt,
                        Device device = default_device());

/// An array whose elements are not set.
TRINE_API Array empty(const Shape& shape, DType dtype = float64, Device device = default_device());
TRINE_API Array zeros(const Shape& shape, DType dtype = float64, Device device = default_device());
TRINE_API Array ones(const Shape& shape, DType dtype = float64, Device device = default_device());
TRINE_API Array full(const Shape& shape, Scalar value, std::optional<DType> dtype = std::nullopt,
                     Device device = default_device());

/// These take the shape and device of `x`, and its dtype unless one is given.
TRINE_API Array empty_like(const Array& x, std::optional<DType> dtype = std::nullopt);
TRINE_API Array zeros_like(const Array& x, std::optional<DType> dtype = std::nullopt);
TRINE_API Array ones_like(const Array& x, std::optional<DType> dtype = std::nullopt);
TRINE_API Array full_like(const Array& x, Scalar value, std::optional<DType> dtype = std::nullopt);

/// `start`, `start + step` and so on, short of `stop`: int64 if all three are integers, else float64.
TRINE_API Array arange(Scalar start, Scalar stop, Scalar step = 1, std::optional<DType> dtype = std::nullopt,
                       Device device = default_device());
inline Array arange(Scalar start, Scalar stop, DType dtype, Device device = default_device()) {
  return arange(start, stop, 1, dtype, device);
}
TRINE_API Array arange(Scalar stop, std::optional<DType> dtype = std::nullopt,
                       Device device = default_device());

/// `count` evenly spaced values from `start` to `stop`, computed in double precision.
TRINE_API Array linspace(Scalar start, Scalar stop, std::int64_t count,
                         std::optional<DType> dtype = std::nullopt, Device device = default_device(),
                         bool endpoint = true);

/// Ones on the diagonal that lies `diagonal` places above the main one.
TRINE_API Array eye(std::int64_t rows, std::optional<std::int64_t> columns = std::nullopt,
                    std::int64_t diagonal = 0, DType dtype = float64, Device device = default_device());

}  // namespace trine
