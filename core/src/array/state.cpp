#include "array/state.hpp"

#include <utility>

#include "base/fail.hpp"
#include "graph/evaluate.hpp"
#include "graph/scope.hpp"
#include "runtime/before_work.hpp"

namespace trine::detail {
namespace {

Shape of_result(const Node& node, const Shape& over_domain, bool keepdims) {
  if (node.domain.reduced == 0) return over_domain;
  return reduced_list(over_domain, node.domain.reduced, keepdims);
}

/// In a compiled function, work on borrowed memory is queued, and the memory may go with its last handle.
void finish_with_borrowed(RuntimeLock& lock, Storage& storage) noexcept try {
  const Touch touch{&storage, true};
  if (!storage.is_idle()) make_ready(lock, {&touch, 1});
} catch (const std::exception&) {
  return;  // The work stays queued, and fails again for whoever needs it.
}

}  // namespace

Array adopt(std::unique_ptr<Storage> storage, View&& view, bool writable, std::shared_ptr<const void> owner) {
  view.storage = storage.get();
  Array array = make_handle(std::move(view), writable, std::move(owner));
  storage.release()->handles = 1;
  return array;
}

void DeferredState::become(const View& view) {
  storage = view.storage;
  offset = view.offset;
  shape = view.shape;
  strides = view.strides;
  ++storage->handles;
  deferred.store(false, std::memory_order_release);
}

ArrayState::ArrayState(const Node& node, const Shape& over_domain, bool keepdims)
    : View{nullptr, 0, of_result(node, node.domain.extents, keepdims), of_result(node, over_domain, keepdims),
           node.result} {}

ArrayState::~ArrayState() {
  if (storage == nullptr) return;
  if (owner) announce_work();  // Its deleter may run anything, such as further calls of ours.
  RuntimeLock lock;
  if (storage->borrowed && storage->handles == 1 && Scope::current() != nullptr)
    finish_with_borrowed(lock, *storage);
  if (--storage->handles == 0 || storage->retained) settle(*storage);
}

void fail_for_nothing() {
  throw ValueError("this Array refers to nothing: it was never assigned, or was moved from");
}

Array make_view(const Array& base, View view, bool writable) {
  const ArrayState& state = state_of(base);
  if (element_count(view.shape) == 0) view.offset = 0;
  Array array = make_handle(std::move(view), writable && state.writable, state.owner,
                            writable ? state.scalar_kind : ScalarKind::none);
  const RuntimeLock lock;
  ++state.storage->handles;
  return array;
}

Array make_stored(const Shape& shape, const Shape& order, DType dtype, DeviceState& device,
                  const char* operation) {
  const std::int64_t bytes = checked_bytes(shape, itemsize(dtype), operation);
  require_room(device, bytes, operation);
  Array array = adopt(std::make_unique<Storage>(device, bytes),
                      {nullptr, 0, shape, dense_strides(shape, order), dtype});
  {
    RuntimeLock lock;
    allocate(lock, *state_of(array).storage, operation);
  }
  return array;
}

Array make_pending(Node&& node, DeviceState& device, bool keepdims) {
  // The size is checked first, since the strides could overflow too.
  const bool reduces = node.domain.reduced != 0;
  std::int64_t bytes = checked_bytes(node.domain.extents, reduces ? 1 : itemsize(node.result), node.name);
  const Shape strides = node.result_strides();
  auto state = std::allocate_shared<ArrayState>(RecyclingAllocator<ArrayState>(), node, strides, keepdims);
  if (reduces) bytes = checked_bytes(state->shape, itemsize(node.result), node.name);
  state->storage = new Storage(device, bytes);
  state->storage->handles = 1;
  if (bytes > 0) define(*state->storage, strides, std::move(node));
  return Access::array(std::move(state));
}

Array make_filled(const Shape& shape, const Scalar& value, DType dtype, DeviceState& device,
                  const char* operation) {
  Node node(operation, pass_through, dtype, {shape, row_major_order(shape.size())});
  node.inputs.push_back(Input::scalar(value, dtype, operation));
  return make_pending(std::move(node), device);
}

View broadcast_view(const Array& array, const Shape& shape, const char* operation) {
  const View& view = state_of(array);
  return {view.storage, view.offset, shape, broadcast_strides(view.shape, view.strides, shape, operation),
          view.dtype};
}

void require_same_device(const Array& a, const Array& b, const char* operation) {
  if (&state_of(a).storage->device == &state_of(b).storage->device) return;
  fail<DeviceError>("{}: the operands are on {} and {}; move one with to_device", operation,
                    a.device().name(), b.device().name());
}

Array convert(const Array& array, DType dtype, Shape order, const char* operation) {
  const View& view = state_of(array);
  require_castable(view.dtype, dtype, operation);
  Node node(operation, pass_through, dtype, {view.shape, std::move(order)});
  node.inputs.push_back(read_input(view, view.strides, dtype));
  return make_pending(std::move(node), view.storage->device);
}

Shape order_of(const Array& array) {
  const View& view = state_of(array);
  Shape distinct = view.shape;
  for (std::size_t axis = 0; axis < distinct.size(); ++axis) {
    if (view.strides[axis] == 0) distinct[axis] = 1;
  }
  return memory_order(distinct, view.strides);
}

Array in_dtype(Array array, DType dtype) {
  Array source = consume(array);
  if (state_of(source).dtype == dtype) return source;
  return convert(source, dtype, order_of(source), "astype");
}

Array reinterpret(Array array, DType dtype) {
  View view = state_of(array);
  if (std::exchange(view.dtype, dtype) != dtype) {
    RuntimeLock lock;
    evaluate(lock, *view.storage);
  }
  return make_view(consume(array), std::move(view));
}

}  // namespace trine::detail
