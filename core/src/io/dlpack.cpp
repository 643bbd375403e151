#include <array>
#include <memory>

#include <trine/sharing.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"
#include "io/dlpack_abi.hpp"
#include "runtime/runtime_lock.hpp"
#include "support/exiting.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr std::int32_t on_host = 1;
constexpr std::int32_t on_cuda = 2;
constexpr std::int32_t pinned_on_host = 3;
constexpr std::int32_t managed_by_cuda = 13;

DLPackType type_for(DType dtype) {
  constexpr std::array<std::uint8_t, 5> code_of_kind{6, 1, 0, 2, 5};
  return {code_of_kind.at(static_cast<std::size_t>(kind_of(dtype))),
          static_cast<std::uint8_t>(8 * itemsize(dtype)), 1};
}

DType dtype_for(DLPackType type) {
  for (int number = 0; number <= static_cast<int>(complex128); ++number) {
    if (type_for(static_cast<DType>(number)) == type) return static_cast<DType>(number);
  }
  fail<TypeError>("from_dlpack: type code {} with {} bits and {} lane(s) is not supported", type.code,
                  type.bits, type.lanes);
}

DLPackDevice plain(DLPackDevice device) {
  if (device.type == on_host || device.type == pinned_on_host) return {on_host, 0};
  return {device.type == managed_by_cuda ? on_cuda : device.type, device.number};
}

template <class Managed>
Managed* export_as(Memory memory, DLPackDevice device) {
  struct Holder {
    Managed managed;
    Memory memory;
  };
  auto* holder = new Holder{{}, std::move(memory)};
  Memory& held = holder->memory;
  holder->managed.tensor = {held.data,
                            device,
                            static_cast<std::int32_t>(held.shape.size()),
                            type_for(held.dtype),
                            held.shape.begin(),
                            held.strides.begin(),
                            0};
  holder->managed.context = holder;
  holder->managed.deleter = [](Managed* self) { delete static_cast<Holder*>(self->context); };
  return &holder->managed;
}

template <class Managed>
std::shared_ptr<Managed> own(void* managed) {
  if (managed == nullptr) throw ValueError("from_dlpack: the tensor is a null pointer");
  return {static_cast<Managed*>(managed), [](Managed* self) {
            if (self->deleter != nullptr) support::unless_exiting([&] { self->deleter(self); });
          }};
}

Array array_over(const DLPackTensor& tensor, bool writable, std::shared_ptr<const void> owner,
                 std::optional<Device> device) {
  if (tensor.rank < 0 || tensor.rank > TRINE_MAX_RANK)
    fail<ShapeError>("from_dlpack: {} axes are outside the limit of {}", tensor.rank, int{TRINE_MAX_RANK});
  if (device && dlpack_device(*device) != plain(tensor.device))
    fail<DeviceError>("from_dlpack: the tensor is not in the memory of {}", device->name());
  Memory memory{static_cast<char*>(tensor.data) + tensor.byte_offset,
                {},
                {},
                dtype_for(tensor.type),
                writable,
                keep_alive(std::move(owner))};
  for (std::int32_t axis = 0; axis < tensor.rank; ++axis) {
    memory.shape.push_back(tensor.shape[axis]);
    if (tensor.strides == nullptr) continue;
    // CuPy divides a negative number of bytes as if it were unsigned, which is right only modulo 2^64 bytes.
    const std::int64_t size = itemsize(memory.dtype);
    const std::uint64_t bytes =
        static_cast<std::uint64_t>(tensor.strides[axis]) * static_cast<std::uint64_t>(size);
    const bool wrapped = tensor.strides[axis] > 0 && static_cast<std::int64_t>(bytes) < 0;
    memory.strides.push_back(wrapped ? static_cast<std::int64_t>(bytes) / size : tensor.strides[axis]);
  }
  checked_bytes(memory.shape, itemsize(memory.dtype), "from_dlpack");
  if (tensor.strides == nullptr) memory.strides = row_major_strides(memory.shape);
  return from_memory(std::move(memory), device ? *device : from_dlpack_device(tensor.device));
}

}  // namespace

DLPackDevice dlpack_device(Device device) {
  const DeviceState& state = Access::state(device);
  if (state.memory() == TRINE_MEMORY_HOST) return {on_host, 0};
  if (state.memory() == TRINE_MEMORY_CUDA) return {on_cuda, state.number()};
  fail<BackendError>("dlpack: other libraries cannot use the memory of {}; use to_device", device.name());
}

Device from_dlpack_device(DLPackDevice device) {
  if (plain(device).type == on_host) return host_device();
  if (plain(device).type == on_cuda) return {fmt::format("cuda:{}", device.number)};
  fail<BackendError>("dlpack: devices of type {} are not supported", device.type);
}

std::optional<std::uintptr_t> dlpack_stream(Device device) {
  const BackendScope scope;
  return Access::state(device).native_stream();
}

DLManagedTensorVersioned* to_dlpack(const Array& array, bool is_copy) {
  const DLPackDevice device = dlpack_device(array.device());
  auto* managed = export_as<VersionedTensor>(share(array), device);
  managed->flags =
      (state_of(array).writable ? 0 : VersionedTensor::read_only) | (is_copy ? VersionedTensor::is_copy : 0);
  return reinterpret_cast<DLManagedTensorVersioned*>(managed);
}

DLManagedTensor* to_legacy_dlpack(const Array& array) {
  if (!state_of(array).writable) throw ValueError("dlpack: a read-only array needs DLPack 1.0, or a copy");
  const DLPackDevice device = dlpack_device(array.device());
  return reinterpret_cast<DLManagedTensor*>(export_as<LegacyTensor>(share(array), device));
}

void release_dlpack(DLManagedTensorVersioned* tensor) { own<VersionedTensor>(tensor); }
void release_dlpack(DLManagedTensor* tensor) { own<LegacyTensor>(tensor); }

Array from_dlpack(DLManagedTensorVersioned* tensor, std::optional<Device> device) {
  const auto managed = own<VersionedTensor>(tensor);
  if (managed->major != 1) fail<ValueError>("from_dlpack: version {} is not supported", managed->major);
  return array_over(managed->tensor, (managed->flags & VersionedTensor::read_only) == 0, managed, device);
}

Array from_dlpack(DLManagedTensor* tensor, std::optional<Device> device) {
  const auto managed = own<LegacyTensor>(tensor);
  return array_over(managed->tensor, true, managed, device);
}

}  // namespace trine
