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

Array as_scalar(Array x, bool is_element) {
  if (views_scalar(x)) return x;
  if (!is_only_handle(x)) x = copy(std::move(x));
  auto& state = const_cast<ArrayState&>(peek(x));
  state.writable = false;
  state.scalar_kind = is_element ? ScalarKind::element : ScalarKind::result;
  return x;
}

bool views_scalar(const Array& x) { return peek(x).scalar_kind != ScalarKind::none; }
bool views_element(const Array& x) { return peek(x).scalar_kind == ScalarKind::element; }

}  // namespace trine::detail
