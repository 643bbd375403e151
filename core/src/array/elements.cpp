#include "array/elements.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <trine/runtime.hpp>

#include "array/early_answers.hpp"
#include "array/state.hpp"
#include "graph/loans.hpp"
#include "graph/scope.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {
namespace {

/// An element of a larger result that has never been written to is computed by itself.
constexpr std::int64_t most_bytes_stored_for_a_read = std::int64_t{64} << 20;

/// Validation is there to exercise the backend, so it gets every launch. So must a recording.
bool is_in_reach(const View& view, std::size_t indices) {
  static const bool validates = validating();
  if (indices != view.shape.size() || view.dtype == float16 || validates || Scope::current() != nullptr)
    return false;
  return view.storage->device.is_synchronous_host();
}

/// The element of a current storage, or null if it is out of range or its values come from a failed check.
void* locate(const View& view, std::span<const Index> indices, ElementMap& map) {
  const Storage& storage = *view.storage;
  // The storage's launches have ended, so this waits for nothing.
  if (!storage.faults.empty() && storage.faults.any_failed(true)) return nullptr;
  map.first = static_cast<char*>(storage.address(view.offset));
  map.extents = view.shape.begin();
  map.strides = view.strides.begin();
  map.rank = view.shape.size();
  map.element_bytes = itemsize(view.dtype);
  map.dtype = view.dtype;
  return map.find(indices, [](const Index& index, std::int64_t& position) {
    position = index.position();
    return true;
  });
}

bool load(const View& view, std::span<const Index> indices, Number& value, ElementMap& map) {
  const void* const element = locate(view, indices, map);
  if (element != nullptr) value.load(element, view.dtype);
  return element != nullptr;
}

}  // namespace

bool read_element(const Array& x, std::span<const Index> indices, Number& value, ElementMap& map) {
  const View& view = state_of(x);
  if (!is_in_reach(view, indices.size())) return false;
  const Storage& storage = *view.storage;
  {
    const RuntimeLock lock;
    if (storage.is_current()) return load(view, indices, value, map);
    if (storage.version == 0 && storage.bytes > most_bytes_stored_for_a_read) return false;
  }
  eval(x);
  // Another thread may have called for a write meanwhile.
  const RuntimeLock lock;
  return storage.is_current() && load(view, indices, value, map);
}

bool read_if_current(const Array& x, Number& value) {
  const View& view = state_of(x);
  if (!is_in_reach(view, 0)) return false;
  ElementMap map;
  const RuntimeLock lock;
  return view.storage->is_current() && load(view, {}, value, map);
}

bool write_element(const Array& x, std::span<const Index> indices, const Number& value, ElementMap& map) {
  const ArrayState& state = state_of(x);
  if (!state.writable || !is_in_reach(state, indices.size())) return false;
  RuntimeLock lock;
  Loan::before_write(lock, *state.storage);
  void* const element = state.storage->is_idle() ? locate(state, indices, map) : nullptr;
  if (element == nullptr) return false;
  ++state.storage->version;
  value.store(element);
  return true;
}

bool is_current_on_host(const Array& x) {
  const View& view = state_of(x);
  if (!is_in_reach(view, view.shape.size())) return false;
  const RuntimeLock lock;
  return view.storage->is_current();
}

std::optional<std::int64_t> find_early(const Array& x, bool value) {
  const View& view = state_of(x);
  if (view.dtype != bool_ || !is_in_reach(view, view.shape.size()) || !is_row_major(view.shape, view.strides))
    return std::nullopt;
  // Beyond an eighth, the threads would have finished sooner. The lock sets the upper bound.
  const std::int64_t size = element_count(view.shape);
  const std::int64_t count = std::min(size, std::clamp<std::int64_t>(size / 8, 1 << 14, 1 << 22));
  const RuntimeLock lock;
  const Storage& storage = *view.storage;
  if (count == 0 || !storage.is_current() || storage.faults.may_have_failed() ||
      has_loose_bools(&storage, bool_))
    return std::nullopt;
  const auto* first = static_cast<const char*>(storage.address(view.offset));
  const auto* found = static_cast<const char*>(std::memchr(first, value ? 1 : 0, count));
  return found != nullptr ? std::optional(found - first) : std::nullopt;
}

Array array_of(const Number& value, Device device) {
  // By way of a Scalar, a thread that flushes subnormals would lose those of float32.
  Input input;
  input.dtype = input.as = value.dtype;
  input.bits = value.bits;
  Node node("scalar", pass_through, value.dtype, {Shape(), Shape()});
  node.inputs.push_back(std::move(input));
  return make_pending(std::move(node), Access::state(device));
}

}  // namespace trine::detail
