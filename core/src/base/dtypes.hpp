#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include <trine/dtype.hpp>

namespace trine::detail {

/// In the order in which kinds promote.
enum class Kind : std::uint8_t { boolean, unsigned_integer, signed_integer, real, complex };

[[noreturn]] void fail_for_dtype(DType dtype);

/// Throws TypeError for a number that is no dtype.
inline Kind kind_of(DType dtype) {
  if (dtype > complex128) fail_for_dtype(dtype);
  if (dtype >= float16) return dtype >= complex64 ? Kind::complex : Kind::real;
  if (dtype >= uint8) return Kind::unsigned_integer;
  return dtype == bool_ ? Kind::boolean : Kind::signed_integer;
}
inline bool is_complex(DType dtype) { return kind_of(dtype) == Kind::complex; }
inline bool is_inexact(DType dtype) { return kind_of(dtype) >= Kind::real; }
inline bool is_signed_integer(DType dtype) { return kind_of(dtype) == Kind::signed_integer; }
inline bool is_integer(DType dtype) { return dtype != bool_ && !is_inexact(dtype); }
/// Whether it is an integer dtype with values that float64 cannot hold.
inline bool is_long_integer(DType dtype) { return dtype == int64 || dtype == uint64; }

/// The dtype in which arrays of all these are combined, whatever their order. There must be at least one.
DType common_dtype(std::span<const DType> dtypes);
/// Whether the dtype in which the two real dtypes are combined would round some values of either.
inline bool promotion_rounds(DType a, DType b) {
  return (is_long_integer(a) || is_long_integer(b)) && result_type(a, b) == float64;
}

/// The dtype of one part of a complex dtype; any other dtype itself.
inline DType component_of(DType dtype) {
  if (dtype == complex64) return float32;
  return dtype == complex128 ? float64 : dtype;
}
/// The smallest floating dtype that NumPy's math functions would use for it.
inline DType inexact_of(DType dtype) { return is_inexact(dtype) ? dtype : result_type(dtype, float32); }
/// The default dtype of a sum or product.
inline DType total_of(DType dtype) {
  if (is_inexact(dtype)) return dtype;
  return kind_of(dtype) == Kind::unsigned_integer ? uint64 : int64;
}
/// The dtype of a mean or a quotient.
inline DType average_of(DType dtype) { return is_inexact(dtype) ? dtype : float64; }
/// The dtype that holds its values while they are worked on.
inline DType computed_in(DType dtype) { return dtype == float16 ? float32 : dtype; }
/// The dtype that holds a total until it is rounded to this one. By way of float32 it would be rounded twice.
inline DType totalled_in(DType dtype) { return dtype == float16 ? float64 : dtype; }

DType integer_of_size(std::int64_t bytes, bool is_signed);
/// For an inexact dtype: the spacing at 1, the largest finite value, and the nearest value that it has.
double epsilon_of(DType dtype);
double largest_of(DType dtype);
double rounded_to(DType dtype, double value);

/// Throws TypeError if the cast would drop an imaginary part.
void require_castable(DType from, DType to, std::string_view operation);

/// The bits of each component of one element.
using ElementBits = std::array<std::uint64_t, 2>;

/// The element in host memory, of any dtype but float16.
Scalar scalar_at(const void* element, DType dtype);

/// Holds any integer scalar, and sums of a few.
__extension__ using Wide = __int128;
inline Wide exact(const Scalar& scalar) {
  return scalar.dtype() == uint64 ? Wide{scalar.integer_bits()}
                                  : Wide{static_cast<std::int64_t>(scalar.integer_bits())};
}
inline Scalar to_scalar(Wide value) {
  return value < 0 ? Scalar(static_cast<std::int64_t>(value)) : Scalar(static_cast<std::uint64_t>(value));
}

/// By their bits, which tell the two zeros apart, and find NaN equal to itself.
bool identical(const Scalar& a, const Scalar& b);

bool fits(const Scalar& scalar, DType dtype);
ElementBits converted_bits(const Scalar& scalar, DType dtype, std::string_view operation);
/// Throws OverflowError or TypeError, naming `operation`, unless the scalar fits.
inline ElementBits bits_of(const Scalar& scalar, DType dtype, std::string_view operation) {
  if (dtype != float64 || scalar.dtype() == complex128) return converted_bits(scalar, dtype, operation);
  return {std::bit_cast<std::uint64_t>(scalar.value().real()), 0};
}

}  // namespace trine::detail
