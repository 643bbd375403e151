#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include <trine/dtype.hpp>

namespace trine::detail {

/// In the order in which kinds promote.
enum class Kind : std::uint8_t { boolean, unsigned_integer, signed_integer, real, complex };

Kind kind_of(DType dtype);
inline bool is_complex(DType dtype) { return kind_of(dtype) == Kind::complex; }
inline bool is_inexact(DType dtype) { return kind_of(dtype) >= Kind::real; }
inline bool is_signed_integer(DType dtype) { return kind_of(dtype) == Kind::signed_integer; }
inline bool is_integer(DType dtype) { return dtype != bool_ && !is_inexact(dtype); }

/// The dtype of one part of a complex dtype; any other dtype itself.
DType component_of(DType dtype);
/// The smallest floating dtype that NumPy's math functions would use for it.
inline DType inexact_of(DType dtype) { return result_type(dtype, float32); }
/// The default dtype of a sum or product.
inline DType total_of(DType dtype) {
  if (is_inexact(dtype)) return dtype;
  return kind_of(dtype) == Kind::unsigned_integer ? uint64 : int64;
}
/// The dtype in which an array and a weak scalar are combined.
DType result_type_with(DType array, const Scalar& scalar);

/// Throws TypeError if the cast would drop an imaginary part.
void require_castable(DType from, DType to, std::string_view operation);

/// The bits of each component of one element.
using ElementBits = std::array<std::uint64_t, 2>;

/// The element of this dtype in host memory.
Scalar scalar_at(const void* element, DType dtype);

bool fits(const Scalar& scalar, DType dtype);
/// Throws OverflowError or TypeError, naming `operation`, unless the scalar fits.
ElementBits bits_of(const Scalar& scalar, DType dtype, std::string_view operation);

}  // namespace trine::detail
