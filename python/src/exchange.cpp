// Elements to and from other libraries, copied or shared.
#include <cstdint>
#include <memory>

#include "python/src/calls.hpp"

namespace trine::python {
namespace {

/// The memory of a row-major NumPy array.
class Buffer {
 public:
  Buffer(nb::handle object, int access) {
    if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_C_CONTIGUOUS | access) != 0) throw nb::python_error();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  void* data() const { return view_.buf; }

 private:
  Py_buffer view_{};
};

Array from_numpy(nb::handle host, Device device) {
  Arguments arguments("asarray", {});
  const auto dtype = arguments.as<DType>(host.attr("dtype"));
  const auto shape = arguments.as<Shape>(host.attr("shape"));
  const Buffer buffer(host, 0);
  return without_gil([&] { return from_host(buffer.data(), shape, dtype, device); });
}

void copy_to_numpy(const Array& x, nb::handle host) {
  Arguments arguments("asarray", {});
  const auto dtype = arguments.as<DType>(host.attr("dtype"));
  const auto count = arguments.as<std::int64_t>(host.attr("size"));
  const Buffer buffer(host, PyBUF_WRITABLE);
  without_gil([&] { x.copy_to_host(buffer.data(), count, dtype); });
}

/// The address of the first element, and an object that keeps it shared.
nb::tuple share_memory(const Array& x) {
  auto* memory = new Memory(without_gil([&] { return share(x); }));
  const nb::capsule owner(memory, [](void* held) noexcept { delete static_cast<Memory*>(held); });
  return nb::make_tuple(reinterpret_cast<std::uintptr_t>(static_cast<char*>(memory->data)), owner);
}

/// Any thread may drop the last view, so the owner is let go under the GIL; after Python has ended, never.
std::shared_ptr<const void> holding(nb::handle owner) {
  return {owner.inc_ref().ptr(), [](PyObject* object) {
            if (nb::is_alive()) with_gil([&] { Py_DECREF(object); });
          }};
}

Array over_memory(std::uintptr_t address, nb::handle shape, nb::handle strides, nb::handle dtype,
                  bool writable, nb::handle owner, bool only_keeps_alive, Device device) {
  Arguments arguments("from_memory", {});
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  Memory memory{reinterpret_cast<void*>(address),
                arguments.as<Shape>(shape),
                arguments.as<Shape>(strides),
                arguments.as<DType>(dtype),
                writable,
                only_keeps_alive ? detail::keep_alive(holding(owner)) : holding(owner)};
  return without_gil([&] { return from_memory(std::move(memory), device); });
}

/// A consumer takes a tensor over by renaming its capsule.
template <class Tensor>
struct Capsule {
  static constexpr bool versioned = std::is_same_v<Tensor, DLManagedTensorVersioned>;
  static constexpr const char* unused = versioned ? "dltensor_versioned" : "dltensor";
  static constexpr const char* used = versioned ? "used_dltensor_versioned" : "used_dltensor";

  static Tensor* tensor_in(PyObject* capsule) {
    return PyCapsule_IsValid(capsule, unused) != 0
               ? static_cast<Tensor*>(PyCapsule_GetPointer(capsule, unused))
               : nullptr;
  }

  static nb::object around(Tensor* tensor) {
    PyObject* capsule = PyCapsule_New(tensor, unused, [](PyObject* self) {
      const nb::error_scope pending;
      if (Tensor* untaken = tensor_in(self)) release_dlpack(untaken);
    });
    if (capsule != nullptr) return nb::steal(capsule);
    release_dlpack(tensor);
    throw nb::python_error();
  }

  static std::optional<Array> take(nb::handle capsule, Device device) {
    Tensor* tensor = tensor_in(capsule.ptr());
    if (tensor == nullptr) return std::nullopt;
    PyCapsule_SetName(capsule.ptr(), used);
    return from_dlpack(tensor, device);
  }
};

nb::object to_capsule(const Array& x, bool versioned, bool is_copy) {
  if (versioned)
    return Capsule<DLManagedTensorVersioned>::around(without_gil([&] { return to_dlpack(x, is_copy); }));
  return Capsule<DLManagedTensor>::around(without_gil([&] { return to_legacy_dlpack(x); }));
}

Array from_capsule(nb::handle capsule, Device device) {
  std::optional<Array> array = Capsule<DLManagedTensorVersioned>::take(capsule, device);
  if (!array) array = Capsule<DLManagedTensor>::take(capsule, device);
  if (!array) throw ValueError("from_dlpack: this is not an unused DLPack capsule");
  return *array;
}

}  // namespace

void define_exchange(nb::module_& module) {
  module.def("from_numpy", from_numpy);
  module.def("copy_to_numpy", copy_to_numpy);
  module.def("share", share_memory);
  module.def("from_memory", over_memory);
  define(module, "empty_pinned", empty_pinned);
  module.def("cuda_device_of", [](std::uintptr_t address) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return without_gil([&] { return cuda_device_of(reinterpret_cast<void*>(address)); });
  });
  module.def("wait_for_cuda_stream", wait_for_cuda_stream, nb::call_guard<WithoutGil>());
  module.def("to_capsule", to_capsule);
  module.def("from_capsule", from_capsule);
  define(
      module, "dlpack_device", +[](Device device) {
        return Shape{dlpack_device(device).type, dlpack_device(device).number};
      });
  define(
      module, "from_dlpack_device", +[](std::int64_t type, std::int64_t number) {
        return from_dlpack_device({static_cast<std::int32_t>(type), static_cast<std::int32_t>(number)});
      });
  module.def("dlpack_stream", [](Device device) -> nb::object {
    const std::optional<std::uintptr_t> stream = without_gil([&] { return dlpack_stream(device); });
    return stream ? nb::object(nb::int_(*stream)) : nb::none();
  });
  define(
      module, "to_device", +[](const Array& x, Device device) { return x.to_device(device); });
}

}  // namespace trine::python
