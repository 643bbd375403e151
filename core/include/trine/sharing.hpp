// Arrays over memory that other code can see. While memory is shared, every operation that reads or writes it
// has finished when its call returns. On a GPU, each such operation also waits for the default stream.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>

#include <trine/array.hpp>

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace trine {

namespace detail {

inline constexpr auto dtype_not_given = static_cast<DType>(255);

/// Marks an owner that does nothing but keep memory alive. If the memory turns out to be that of an array of
/// ours, `from_memory` then makes a view and drops the owner, so that round trips build no chain of owners.
TRINE_API std::shared_ptr<const void> keep_alive(std::shared_ptr<const void> owner);

}  // namespace detail

/// A `void*` that remembers the dtype of the pointer from which it was made.
class Address {
 public:
  Address(std::nullptr_t = nullptr) {}
  template <class T>
  requires std::is_convertible_v<T*, void*> Address(T* pointer) : pointer_(pointer) {
    if constexpr (Element<T>) dtype_ = dtype_of<T>;
  }

  operator void*() const { return pointer_; }
  template <class T>
  explicit operator T*() const {
    return static_cast<T*>(pointer_);
  }
  std::optional<DType> dtype() const { return dtype_; }

 private:
  void* pointer_ = nullptr;
  std::optional<DType> dtype_;
};

struct Memory {
  Address data;  ///< The element at index 0, aligned to its size.
  Shape shape;
  Shape strides;                          ///< In elements.
  DType dtype = detail::dtype_not_given;  ///< By default that of the pointer. A `void*` needs one.
  bool writable = true;
  std::shared_ptr<const void> owner = nullptr;  ///< Keeps the memory alive.
};

/// An array over memory of this device, with no copy. The last view of it lets go of the owner.
TRINE_API Array from_memory(Memory memory, Device device);
/// The array's own memory, with its work done. It counts as shared while a copy of the owner lives.
TRINE_API Memory share(const Array& array);

/// The CUDA device that can use this address. Throws ValueError if there is none.
TRINE_API Device cuda_device_of(const void* address);
/// Holds back the device's later work for what has been put on another library's CUstream.
TRINE_API void wait_for_cuda_stream(Device device, std::uintptr_t stream);

/// The default device if it computes in host memory, and otherwise the best that does.
TRINE_API Device host_device();

/// An array of unset elements on `host_device()`, in memory that `device` copies to and from at the full rate
/// of the bus. Making one is slow, and the system cannot page it out. It counts as shared.
TRINE_API Array empty_pinned(const Shape& shape, DType dtype = float64, Device device = default_device());

/// DLPack's name for a device.
struct DLPackDevice {
  std::int32_t type = 1;  ///< 1 for the host, 2 for CUDA.
  std::int32_t number = 0;
  friend bool operator==(DLPackDevice, DLPackDevice) = default;
};
/// Throws BackendError if other libraries cannot use the device's memory.
TRINE_API DLPackDevice dlpack_device(Device device);
/// Our device for that memory; for the host, `host_device()`.
TRINE_API Device from_dlpack_device(DLPackDevice device);
/// The stream that a producer must make wait before it hands over memory; nothing on the host.
TRINE_API std::optional<std::uintptr_t> dlpack_stream(Device device);

/// Shares the array until the tensor's deleter is called. `is_copy` sets the flag of that name.
TRINE_API DLManagedTensorVersioned* to_dlpack(const Array& array, bool is_copy = false);
/// For consumers older than DLPack 1.0, which cannot be told that an array is read-only: that is a
/// ValueError.
TRINE_API DLManagedTensor* to_legacy_dlpack(const Array& array);
/// Calls the deleter of a tensor that nobody took.
TRINE_API void release_dlpack(DLManagedTensorVersioned* tensor);
TRINE_API void release_dlpack(DLManagedTensor* tensor);
/// These call the tensor's deleter when they are done with it, even if they throw. If a device is given, it
/// must be one that uses the tensor's memory.
TRINE_API Array from_dlpack(DLManagedTensorVersioned* tensor, std::optional<Device> device = std::nullopt);
TRINE_API Array from_dlpack(DLManagedTensor* tensor, std::optional<Device> device = std::nullopt);

}  // namespace trine
