// The header of a .npy file: a Python dictionary with the keys descr, fortran_order and shape.
#pragma once

#include <string>
#include <string_view>

#include <trine/dtype.hpp>
#include <trine/shape.hpp>

namespace trine::detail {

struct NpyHeader {
  DType dtype = float64;
  bool swapped = false;  ///< The byte order is not this machine's.
  bool column_major = false;
  Shape shape;
};

/// Throws FileError with the bare reason.
NpyHeader parse_npy_header(std::string_view text);
/// The dictionary for a row-major array in this machine's byte order, without padding.
std::string format_npy_header(DType dtype, const Shape& shape);

}  // namespace trine::detail
