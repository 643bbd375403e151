#include <trine/array.hpp>

#include "array/state.hpp"

namespace trine {

using namespace detail;

const Shape& Array::shape() const { return state_of(*this).shape; }
const Shape& Array::strides() const { return state_of(*this).strides; }
std::int64_t Array::ndim() const { return deferred_of(*this) != nullptr ? 1 : std::ssize(shape()); }
std::int64_t Array::size() const { return element_count(shape()); }
DType Array::dtype() const { return peek(*this).dtype; }
bool Array::writable() const { return peek(*this).writable; }
Device Array::device() const {
  const DeferredState* deferred = deferred_of(*this);
  return Access::device(deferred != nullptr ? deferred->device : state_of(*this).storage->device);
}

}  // namespace trine
