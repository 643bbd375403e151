#pragma once

#include <complex>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

#include <trine/export.hpp>

namespace trine {

enum class DType : std::uint8_t {
  bool_,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,  ///< For storage: each operation computes in float32, and rounds its result.
  float32,
  float64,
  complex64,
  complex128
};
using enum DType;

/// NumPy's name for it, such as "float32".
TRINE_API std::string_view name(DType dtype);
/// Bytes in one element.
TRINE_API std::int64_t itemsize(DType dtype);
/// The dtype in which arrays of these two are combined, by NumPy's rules.
TRINE_API DType result_type(DType a, DType b);
/// Whether NumPy counts the cast as safe.
inline bool can_cast(DType from, DType to) { return result_type(from, to) == to; }
TRINE_API std::ostream& operator<<(std::ostream& stream, DType dtype);

/// A C++ type that has a dtype.
template <class T>
concept Element =
    (std::is_integral_v<T> && sizeof(T) <= 8) || std::is_same_v<T, float> || std::is_same_v<T, double> ||
    std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

template <Element T>
inline constexpr DType dtype_of = [] {
  if constexpr (std::is_same_v<T, bool>) {
    return bool_;
  } else if constexpr (std::is_integral_v<T>) {
    const int doublings = (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4);
    return static_cast<DType>(static_cast<int>(std::is_signed_v<T> ? int8 : uint8) + doublings);
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? float32 : float64;
  } else {
    return sizeof(T) == 8 ? complex64 : complex128;
  }
}();

namespace detail {
class Variables;
/// See <trine/recording.hpp>.
TRINE_API void pin_variable(std::uint32_t variable) noexcept;
}  // namespace detail

/// A plain C++ number. Like a Python number in NumPy it is weak: beside an array it takes the array's dtype,
/// so `x * 2.5` keeps a float32 `x` in float32.
class Scalar {
 public:
  template <Element T>
  Scalar(T value) : value_(std::complex<double>(widen(value))) {
    if constexpr (std::is_integral_v<T>) {
      integer_ = static_cast<std::uint64_t>(+value);
      const bool past_int64 = std::is_unsigned_v<T> && integer_ > INT64_MAX;
      dtype_ = std::is_same_v<T, bool> ? bool_ : (past_int64 ? uint64 : int64);
    } else {
      dtype_ = std::is_floating_point_v<T> ? float64 : complex128;
    }
  }

  /// The dtype that it has when alone: bool, int64 (uint64 if too large), float64 or complex128.
  DType dtype() const { return dtype_; }
  std::complex<double> value() const { return pinned().value_; }
  /// The exact two's complement of a bool or integer.
  std::uint64_t integer_bits() const { return pinned().integer_; }

 private:
  friend class detail::Variables;

  const Scalar& pinned() const {
    if (variable_ != 0) detail::pin_variable(variable_);
    return *this;
  }

  template <class T>
  static auto widen(T value) {
    if constexpr (std::is_arithmetic_v<T>) {
      return static_cast<double>(value);
    } else {
      return value;
    }
  }

  std::complex<double> value_;
  std::uint64_t integer_ = 0;
  DType dtype_ = bool_;
  std::uint32_t variable_ =
      0;  ///< Not 0 if it may differ at each replay of the function that is being recorded.
};

/// The dtype in which an array and a weak scalar are combined.
TRINE_API DType result_type(DType array, const Scalar& scalar);

}  // namespace trine
