#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include <trine/array.hpp>

namespace trine {

/// Copies row-major elements from host memory. The memory may be changed or freed as soon as this returns.
TRINE_API Array asarray(const void* elements, const Shape& shape, DType dtype,
                        Device device = default_device());

template <class T, std::size_t N>
requires Element<std::remove_const_t<T>> Array asarray(std::span<T, N> elements,
                                                       Device device = default_device()) {
  return asarray(elements.data(), elements.size(), dtype_of<std::remove_const_t<T>>, device);
}

template <Element T>
Array asarray(std::initializer_list<T> elements, Device device = default_device()) {
  return asarray(elements.begin(), elements.size(), dtype_of<T>, device);
}

template <Element T>
Array asarray(const std::vector<T>& elements, Device device = default_device()) {
  if constexpr (std::same_as<T, bool>) {
    const std::vector<unsigned char> unpacked(elements.begin(), elements.end());
    return asarray(unpacked.data(), unpacked.size(), bool_, device);
  } else {
    return asarray(std::span(elements), device);
  }
}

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
TRINE_API Array arange(Scalar stop, std::optional<DType> dtype = std::nullopt,
                       Device device = default_device());

/// `count` evenly spaced values from `start` to `stop`, computed in float64.
TRINE_API Array linspace(double start, double stop, std::int64_t count, DType dtype = float64,
                         Device device = default_device(), bool endpoint = true);

/// Ones on the diagonal that lies `diagonal` places above the main one.
TRINE_API Array eye(std::int64_t rows, std::optional<std::int64_t> columns = std::nullopt,
                    std::int64_t diagonal = 0, DType dtype = float64, Device device = default_device());

}  // namespace trine
