#include "base/dtypes.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <ostream>
#include <string>

#include "base/fail.hpp"

namespace trine {
namespace {

using detail::Kind;
using detail::kind_of;

struct Traits {
  std::string_view name;
  std::int64_t size;
};

constexpr std::array<Traits, 14> all_traits{{
    {"bool", 1},
    {"int8", 1},
    {"int16", 2},
    {"int32", 4},
    {"int64", 8},
    {"uint8", 1},
    {"uint16", 2},
    {"uint32", 4},
    {"uint64", 8},
    {"float16", 2},
    {"float32", 4},
    {"float64", 8},
    {"complex64", 8},
    {"complex128", 16},
}};

const Traits& traits(DType dtype) {
  const auto index = static_cast<std::size_t>(dtype);
  if (index >= all_traits.size()) detail::fail_for_dtype(dtype);
  return all_traits[index];
}

/// The bytes of the narrowest float that NumPy takes to hold its values.
std::int64_t float_size_for(DType dtype) {
  return detail::is_inexact(dtype) ? itemsize(detail::component_of(dtype)) : 2 * itemsize(dtype);
}

std::string scalar_text(const Scalar& scalar) {
  if (scalar.dtype() == uint64) return std::to_string(scalar.integer_bits());
  if (scalar.dtype() == int64) return std::to_string(static_cast<std::int64_t>(scalar.integer_bits()));
  return fmt::format("{}", scalar.value().real());
}

template <class T, class... Others>
Scalar scalar_among(const void* element, DType dtype) {
  if constexpr (sizeof...(Others) > 0) {
    if (dtype != dtype_of<T>) return scalar_among<Others...>(element, dtype);
  }
  T value{};
  std::memcpy(&value, element, sizeof value);
  return value;
}

std::uint64_t half_bits(double value) {
  const std::uint64_t sign = std::signbit(value) ? 0x8000U : 0;
  const double size = std::abs(detail::rounded_to(float16, value));
  if (!std::isfinite(size)) return sign | (std::isnan(size) ? 0x7E00U : 0x7C00U);
  const int exponent = std::max(std::ilogb(size), -14);
  // The leading bit of a normal number carries into the exponent's field.
  const double significand = std::ldexp(size, 10 - exponent);
  return sign | static_cast<std::uint64_t>((exponent + 14) * 1024 + static_cast<int>(significand));
}

std::uint64_t float_bits(double value, DType component) {
  if (component == float16) return half_bits(value);
  return component == float32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                              : std::bit_cast<std::uint64_t>(value);
}

}  // namespace

std::string_view name(DType dtype) { return traits(dtype).name; }
std::int64_t itemsize(DType dtype) { return traits(dtype).size; }
std::ostream& operator<<(std::ostream& stream, DType dtype) { return stream << name(dtype); }

DType result_type(DType a, DType b) {
  if (a == b && static_cast<std::size_t>(a) < all_traits.size()) return a;
  if (kind_of(a) > kind_of(b)) std::swap(a, b);
  const Traits& lower = traits(a);
  const Traits& higher = traits(b);
  if (kind_of(a) == kind_of(b)) return lower.size > higher.size ? a : b;
  if (a == bool_) return b;
  if (kind_of(b) == Kind::signed_integer) {
    if (higher.size > lower.size) return b;
    constexpr std::array next_signed{int16, int32, int64, float64};
    return next_signed[static_cast<std::size_t>(a) - static_cast<std::size_t>(uint8)];
  }
  if (float_size_for(a) <= float_size_for(b)) return b;
  if (kind_of(b) == Kind::complex) return complex128;
  return float_size_for(a) == 4 ? float32 : float64;
}

DType result_type(DType array, const Scalar& scalar) {
  const DType alone = scalar.dtype();
  if (array == bool_) return alone;
  if (!detail::is_inexact(alone)) return array;
  if (!detail::is_inexact(array)) return alone;
  return detail::is_complex(alone) ? result_type(array, complex64) : array;
}

namespace detail {

// It is out of line so that the many small functions that look a dtype up need no stack frame.
[[gnu::noinline]] void fail_for_dtype(DType dtype) {
  fail<TypeError>("{} is not the number of a dtype", static_cast<int>(dtype));
}

DType common_dtype(std::span<const DType> dtypes) {
  // The highest kind goes first: float32 holds int16 and uint16, but not the int32 in which those two meet.
  DType common = *std::ranges::max_element(dtypes, {}, kind_of);
  for (const DType dtype : dtypes) common = result_type(common, dtype);
  return common;
}

DType integer_of_size(std::int64_t bytes, bool is_signed) {
  return static_cast<DType>(static_cast<int>(is_signed ? int8 : uint8) +
                            std::countr_zero(static_cast<std::uint64_t>(bytes)));
}

double epsilon_of(DType dtype) {
  if (dtype == float16) return 0x1p-10;
  return component_of(dtype) == float32 ? FLT_EPSILON : DBL_EPSILON;
}

double largest_of(DType dtype) {
  if (dtype == float16) return 65504;
  return component_of(dtype) == float32 ? FLT_MAX : DBL_MAX;
}

double rounded_to(DType dtype, double value) {
  if (dtype != float16) return component_of(dtype) == float32 ? static_cast<float>(value) : value;
  if (!(std::abs(value) < 65520)) return value * INFINITY;
  const int exponent = std::max(std::ilogb(value), -14);
  return std::ldexp(std::nearbyint(std::ldexp(value, 10 - exponent)), exponent - 10);
}

void require_castable(DType from, DType to, std::string_view operation) {
  if (!is_complex(from) || is_complex(to) || to == bool_) return;
  fail<TypeError>("{}: casting {} to {} would drop the imaginary part; use real or abs", operation,
                  name(from), name(to));
}

Scalar scalar_at(const void* element, DType dtype) {
  return scalar_among<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                      std::uint16_t, std::uint32_t, std::uint64_t, float, double, std::complex<float>,
                      std::complex<double>>(element, dtype);
}

bool identical(const Scalar& a, const Scalar& b) {
  const auto bits = [](const Scalar& number) {
    return std::array{number.integer_bits(), std::bit_cast<std::uint64_t>(number.value().real()),
                      std::bit_cast<std::uint64_t>(number.value().imag())};
  };
  return bits(a) == bits(b);
}

bool fits(const Scalar& scalar, DType dtype) {
  if (is_complex(scalar.dtype())) return is_complex(dtype) || dtype == bool_;
  if (!is_integer(dtype)) return true;
  const int value_bits = 8 * static_cast<int>(itemsize(dtype)) - (is_signed_integer(dtype) ? 1 : 0);
  if (scalar.dtype() == float64) {
    const double whole = std::trunc(scalar.value().real());
    const double limit = std::ldexp(1.0, value_bits);
    return whole < limit && whole >= (is_signed_integer(dtype) ? -limit : 0);
  }
  const std::uint64_t bits = scalar.integer_bits();
  const bool negative = scalar.value().real() < 0;
  if (negative && !is_signed_integer(dtype)) return false;
  return static_cast<int>(std::bit_width(negative ? ~bits : bits)) <= value_bits;
}

ElementBits converted_bits(const Scalar& scalar, DType dtype, std::string_view operation) {
  if (!fits(scalar, dtype)) {
    if (is_complex(scalar.dtype()))
      fail<TypeError>("{}: a complex scalar cannot be {}", operation, name(dtype));
    fail<OverflowError>("{}: {} is out of range for {}", operation, scalar_text(scalar), name(dtype));
  }
  const std::complex<double> value = scalar.value();
  if (dtype == bool_) return {value != 0.0 ? 1U : 0U, 0};
  if (is_integer(scalar.dtype()) && component_of(dtype) == float32) {
    // By way of float64, a long integer would be rounded twice.
    return {std::bit_cast<std::uint32_t>(static_cast<float>(exact(scalar))), 0};
  }
  if (is_inexact(dtype)) {
    return {float_bits(value.real(), component_of(dtype)), float_bits(value.imag(), component_of(dtype))};
  }
  if (scalar.dtype() != float64) return {scalar.integer_bits(), 0};
  return {value.real() < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value.real()))
                           : static_cast<std::uint64_t>(value.real()),
          0};
}

}  // namespace detail
}  // namespace trine
