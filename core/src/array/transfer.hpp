// Moves elements between the host and devices.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include <trine/array.hpp>

#include "base/fail.hpp"

namespace trine::detail {

/// Hands the only element to `judge`, which may do nothing but throw. Unlike a read, this can be replayed, so
/// `judge` must own all that it uses, and no array.
void check_on_host(const Array& number, std::function<void(const Scalar&)> judge, const char* operation);

/// Throws the error if the only element is true.
template <class ErrorType>
void refuse_if(const Array& condition, const char* operation, std::string reason) {
  const auto judge = [operation, reason = std::move(reason)](const Scalar& value) {
    if (value.value() != 0.0) fail<ErrorType>("{}: {}", operation, reason);
  };
  check_on_host(condition, judge, operation);
}

/// Receives, or supplies, the next bytes of an array's elements.
using Piece = std::function<void(char* bytes, std::int64_t count)>;

/// Fills an array fresh from `make_stored`, in memory order, through a small buffer.
void upload_in_pieces(const Array& array, const Piece& supply);
/// Passes on the elements in row-major order, through a small buffer.
void download_in_pieces(const Array& array, const Piece& receive);
/// Of an evaluated array in host memory, once its device, which may have a queue, is done with it.
void* settled_address(const Array& array);

}  // namespace trine::detail
