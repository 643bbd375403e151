#include "array/scalars.hpp"

#include <memory>
#include <utility>

#include <trine/manipulation.hpp>

#include "array/state.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {
namespace {

bool is_only_handle(const Array& x) {
  const Storage& storage = *state_of(x).storage;
  const RuntimeLock lock;
  return Access::state(x).use_count() == 1 && storage.handles == 1 && !storage.exposed;
}

}  // namespace

Array as_scalar(Array x) {
  if (views_scalar(x)) return x;
  if (!is_only_handle(x)) x = copy(std::move(x));
  Array scalar = Access::array(std::make_shared<ArrayState>(View(state_of(x)), false, nullptr, true));
  const RuntimeLock lock;
  ++state_of(x).storage->handles;
  return scalar;
}

bool views_scalar(const Array& x) { return state_of(x).of_scalar; }

}  // namespace trine::detail
