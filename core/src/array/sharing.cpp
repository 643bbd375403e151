#include <cstdint>

#include <trine/sharing.hpp>

#include "array/exports.hpp"
#include "array/state.hpp"
#include "base/fail.hpp"
#include "graph/ordering.hpp"
#include "graph/scope.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine {

using namespace detail;

namespace {

/// Throws ShapeError unless every offset can be counted in bytes.
Reach checked_reach(const Memory& memory) {
  if (memory.strides.size() != memory.shape.size()) {
    fail<ShapeError>("from_memory: shape {} does not match strides {}", to_string(memory.shape),
                     to_string(memory.strides));
  }
  double span = 0;
  for (std::size_t axis = 0; axis < memory.shape.size(); ++axis)
    span += std::abs(static_cast<double>(memory.strides[axis]) * static_cast<double>(memory.shape[axis] - 1));
  if (span > 0x1p56) fail<ShapeError>("from_memory: strides {} overflow", to_string(memory.strides));
  return reach_of(memory.shape, memory.strides);
}

/// Whether it is certain that no two indices meet at one element.
bool is_one_to_one(const Shape& shape, const Shape& strides) {
  const Shape order = memory_order(shape, strides);
  std::int64_t covered = 0;
  for (std::size_t place = order.size(); place-- > 0;) {
    const std::int64_t axis = order[place];
    if (shape[axis] > 1 && std::abs(strides[axis]) <= covered) return false;
    covered += shape[axis] > 1 ? std::abs(strides[axis]) * (shape[axis] - 1) : 0;
  }
  return true;
}

/// A kernel that followed a wrong pointer would break the GPU for the whole process.
void require_address_on(DeviceState& device, const void* address) {
  if (device.memory() != TRINE_MEMORY_CUDA) return;
  const BackendScope scope;
  if (const std::int32_t number = device.find_device(address); number != device.number())
    fail<DeviceError>("from_memory: the address is on GPU {}, not on {}", number, device.name());
}

}  // namespace

Array from_memory(Memory memory, Device device) {
  if (memory.dtype == dtype_not_given) {
    if (memory.data != nullptr && !memory.data.dtype())
      throw TypeError("from_memory: this pointer's type has no dtype, so Memory needs one");
    memory.dtype = memory.data.dtype().value_or(float64);
  }
  const std::int64_t size = itemsize(memory.dtype);
  if (checked_bytes(memory.shape, size, "from_memory") == 0) {
    return make_stored(memory.shape, row_major_order(memory.shape.size()), memory.dtype,
                       Access::state(device), "from_memory");
  }
  const Reach reach = checked_reach(memory);
  if (memory.data == nullptr)
    fail<ValueError>("from_memory: a null pointer for shape {}", to_string(memory.shape));
  char* const first = static_cast<char*>(memory.data);
  if (reinterpret_cast<std::uintptr_t>(first) % static_cast<std::uintptr_t>(size) != 0)
    fail<ValueError>("from_memory: {} elements must be aligned to {} bytes", name(memory.dtype), size);
  DeviceState& state = Access::state(device);
  require_address_on(state, memory.data);
  if (Scope* scope = Scope::current()) scope->note_sharing();
  if (state.has_streams()) {
    // Its producer was told only of this thread's queue.
    const BackendScope scope;
    state.synchronize();
  }
  char* const lowest = first + reach.lowest * size;
  const std::int64_t bytes = (reach.highest - reach.lowest + 1) * size;
  const bool writable = memory.writable && is_one_to_one(memory.shape, memory.strides);
  View view{nullptr, -reach.lowest * size, memory.shape, memory.strides, memory.dtype};
  if (only_keeps_alive(memory.owner)) {
    if (std::optional<Array> ours = view_of_export(state, lowest, bytes, view, writable))
      return *std::move(ours);
  }
  auto storage = std::make_unique<Storage>(state, bytes);
  storage->borrow(lowest);
  return adopt(std::move(storage), std::move(view), writable, std::move(memory.owner));
}

Memory share(const Array& array) {
  const ArrayState& state = state_of(array);
  std::shared_ptr<const void> owner = export_array(array);
  {
    const BackendScope scope;
    state.storage->faults.raise_if_failed();
    const Touch touch{state.storage, true};
    in_order(state.storage->device, {&touch, 1}, [] {});
  }
  return {state.storage->address(state.offset),
          state.shape,
          state.strides,
          state.dtype,
          state.writable,
          std::move(owner)};
}

Device cuda_device_of(const void* address) {
  // Opening another than the default would take memory on a GPU that the process may never use.
  DeviceState& chosen = Access::state(default_device());
  DeviceState& any_gpu = chosen.memory() == TRINE_MEMORY_CUDA ? chosen : Access::state(Device("cuda"));
  const std::int32_t number = [&] {
    const BackendScope scope;
    return any_gpu.find_device(address);
  }();
  return {fmt::format("cuda:{}", number)};
}

void wait_for_cuda_stream(Device device, std::uintptr_t stream) {
  DeviceState& state = Access::state(device);
  const BackendScope scope;
  for (trine_queue* queue : state.all_queues()) {
    const QueueScope chosen(state, queue);
    state.wait_for_native(reinterpret_cast<void*>(stream));  // NOLINT(performance-no-int-to-ptr)
  }
}

Array empty_pinned(const Shape& shape, DType dtype, Device device) {
  const std::int64_t bytes = checked_bytes(shape, itemsize(dtype), "empty_pinned");
  DeviceState& state = Access::state(device);
  const Device host = host_device();
  require_room(Access::state(host), bytes, "empty_pinned");
  void* block = nullptr;
  if (bytes > 0) {
    const BackendScope scope;
    block = state.allocate_pinned(bytes, "empty_pinned");
  }
  if (block == nullptr)
    return make_stored(shape, row_major_order(shape.size()), dtype, Access::state(host), "empty_pinned");
  const std::shared_ptr<void> owner(block, [&state](void* pinned) {
    const BackendScope scope;
    state.deallocate_pinned(pinned);
  });
  return from_memory({block, shape, row_major_strides(shape), dtype, true, owner}, host);
}

Device host_device() {
  if (const Device chosen = default_device(); chosen.uses_host_memory()) return chosen;
  try {
    return {"openmp"};
  } catch (const BackendError&) {
    return {"serial"};
  }
}

}  // namespace trine
