// The header of a .npy file: a Python dictionary with the keys descr, fortran_order and shape.
#pragma once

#include <string>
#include <string_view>

#include <trine/dtype.hpp>
#include <trine/shape.hpp>

#include "io/bytes.hpp"

namespace trine::detail {

struct NpyHeader {
  DType dtype = float64;
  bool swapped = false;  ///< The byte order is not this machine's.
  bool column_major = false;
  Shape shape;
};

/// Reads up to the elements, and checks that they are all there. Throws FileError or ShapeError with the bare
/// reason.
NpyHeader read_npy_header(ByteSource& source);
/// All that precedes the elements of a row-major array in this machine's byte order.
std::string format_npy_header(DType dtype, const Shape& shape);

}  // namespace trine::detail
