// Moves elements between the host and devices.
#pragma once

#include <cstdint>
#include <functional>

#include <trine/array.hpp>

namespace trine::detail {

/// Receives, or supplies, the next bytes of an array's elements.
using Piece = std::function<void(char* bytes, std::int64_t count)>;

/// Fills an array fresh from `make_stored`, in memory order, through a small buffer.
void upload_in_pieces(const Array& array, const Piece& supply);
/// Passes on the elements in row-major order, through a small buffer.
void download_in_pieces(const Array& array, const Piece& receive);
/// Of an evaluated array in host memory, once its device, which may have a queue, is done with it.
void* settled_address(const Array& array);

}  // namespace trine::detail
