// One array in the .npy format, whether it is a file or a member of an archive.
#pragma once

#include <trine/array.hpp>

#include "io/bytes.hpp"

namespace trine::detail {

/// Throws FileError or ShapeError with the bare reason.
Array read_npy(ByteSource& source, Device device);
void write_npy(const Array& array, const ByteSink& sink);

}  // namespace trine::detail
