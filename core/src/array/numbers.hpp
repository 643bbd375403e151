// One element as a plain number, for the Python extension too. It is not installed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <trine/dtype.hpp>

namespace trine::detail {

/// A value of any dtype but float16.
///
/// Fill one where it is to stay: to copy what has just been written in parts stalls the processor.
struct Number {
  /// The address need not be aligned.
  [[gnu::always_inline]] void load(const void* element, DType type) {
    dtype = type;
    bits[1] = 0;
    switch (type) {
      // Other code may have stored any byte for true.
      case bool_: bits[0] = *static_cast<const std::uint8_t*>(element) != 0 ? 1 : 0; return;
      case int8: return load_parts<std::int8_t>(element);
      case int16: return load_parts<std::int16_t>(element);
      case int32: return load_parts<std::int32_t>(element);
      case uint8: return load_parts<std::uint8_t>(element);
      case uint16: return load_parts<std::uint16_t>(element);
      case uint32:
      case float32: return load_parts<std::uint32_t>(element);
      case complex64: return load_parts<std::uint32_t, 2>(element);
      case complex128: return load_parts<std::int64_t, 2>(element);
      default: return load_parts<std::int64_t>(element);
    }
  }

  [[gnu::always_inline]] void store(void* element) const {
    switch (dtype) {
      case bool_:
      case int8:
      case uint8: return store_parts<std::uint8_t>(element);
      case int16:
      case uint16: return store_parts<std::uint16_t>(element);
      case int32:
      case uint32:
      case float32: return store_parts<std::uint32_t>(element);
      case complex64: return store_parts<std::uint32_t, 2>(element);
      case complex128: return store_parts<std::uint64_t, 2>(element);
      default: return store_parts<std::uint64_t>(element);
    }
  }

  /// Of the real and the imaginary part. A signed integer is extended by its sign, and a bool is 0 or 1.
  std::array<std::uint64_t, 2> bits{};
  DType dtype = bool_;

 private:
  template <class Part, std::size_t count = 1>
  void load_parts(const void* element) {
    std::array<Part, count> parts;
    std::memcpy(parts.data(), element, sizeof parts);
    for (std::size_t i = 0; i < count; ++i) bits[i] = static_cast<std::uint64_t>(std::int64_t{0} + parts[i]);
  }

  template <class Part, std::size_t count = 1>
  void store_parts(void* element) const {
    std::array<Part, count> parts;
    for (std::size_t i = 0; i < count; ++i) parts[i] = static_cast<Part>(bits[i]);
    std::memcpy(element, parts.data(), sizeof parts);
  }
};

}  // namespace trine::detail
