#include "array/owners.hpp"

#include <trine/manipulation.hpp>
#include <trine/runtime.hpp>

#include "array/state.hpp"

namespace trine::detail {

bool owns_memory_of(const Array& owner, const Array& x) {
  // A deferred array has no memory yet, and so no view.
  if (deferred_of(owner) != nullptr || deferred_of(x) != nullptr)
    return Access::state(owner) == Access::state(x);
  const View& view = peek(owner);
  if (view.storage != peek(x).storage ||
      element_count(view.shape) * itemsize(view.dtype) != view.storage->bytes)
    return false;
  const Shape dense = dense_strides(view.shape, memory_order(view.shape, view.strides));
  for (std::size_t axis = 0; axis < dense.size() && view.storage->bytes > 0; ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] != dense[axis]) return false;
  }
  return true;
}

Array all_memory_of(const Array& x) {
  // Pending work gives values of its own dtype, which `x` may not have.
  eval(x);
  const View& view = state_of(x);
  return make_view(x, {view.storage, 0, view.storage->bytes / itemsize(view.dtype), {1}, view.dtype});
}

}  // namespace trine::detail
