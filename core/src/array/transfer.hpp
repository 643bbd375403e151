// Moves elements between the host and devices.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include <trine/array.hpp>

#include "base/fail.hpp"
#include "runtime/first_thread.hpp"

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

/// While it lives, this thread's reads only choose between the library's own ways to a result. They do not
/// end a recording: a replay checks that it finds the same values, and is taken back if it does not.
class Assuming {
 public:
  Assuming() { ++depth(); }
  Assuming(const Assuming&) = delete;
  Assuming& operator=(const Assuming&) = delete;
  ~Assuming() { --depth(); }

  static bool is_on() { return depth() > 0; }

 private:
  static int& depth() { return PerThread<int, Assuming>::get(); }
};

/// The only element, for such a choice. It should be the same for nearly all inputs.
inline bool assume(const Array& condition) {
  const Assuming assuming;
  return condition.item<bool>();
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
