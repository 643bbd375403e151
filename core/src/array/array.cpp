#include <trine/array.hpp>

#include "array/state.hpp"

namespace trine {

using detail::state_of;

const Shape& Array::shape() const { return state_of(*this).shape; }
const Shape& Array::strides() const { return state_of(*this).strides; }
std::int64_t Array::ndim() const { return static_cast<std::int64_t>(shape().size()); }
std::int64_t Array::size() const { return detail::element_count(shape()); }
DType Array::dtype() const { return state_of(*this).dtype; }
bool Array::writable() const { return state_of(*this).writable; }
Device Array::device() const { return detail::Access::device(state_of(*this).storage->device); }

}  // namespace trine
