// The objects of Python's Array class.
//
// One holds an array, an immediate, or both. An immediate is a scalar whose value is known on the host, so
// that it can be read and computed with at no more cost than one of NumPy's. It gets an array only when a
// function needs one; a scalar that began as an array gets an immediate once its value has been seen. A
// scalar never changes, so the two cannot come to differ. Everything here needs the GIL.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>

#include "core/src/array/elements.hpp"
#include "python/src/calls.hpp"

namespace trine::python {

using detail::Number;

struct Immediate {
  Immediate(Device place, bool of_element) : device(place), is_element(of_element) {}

  Number number;
  Device device;
  bool is_element;  ///< As `detail::views_element` says.
};

/// Spares a loop over an array's elements the library's lock. The map is good while `call_counts.begun` is as
/// it was when that was filled.
struct ElementCache {
  std::uint64_t readable_at = 0;
  std::uint64_t writable_at = 0;
  std::optional<Device> device;  ///< Once an element has been reached.
  detail::ElementMap map;
};

struct ArrayObject {
  DType dtype() const { return immediate ? immediate->number.dtype : array->dtype(); }
  Device device() const { return immediate ? immediate->device : array->device(); }
  std::int64_t ndim() const { return is_scalar ? 0 : array->ndim(); }
  /// Gives a scalar that has only an array this value.
  void remember(const Number& value);
  /// Does so if the work behind that array has been done on the host.
  void remember_if_current();

  PyObject head;
  PyObject* weak_references;
  bool is_scalar;
  int recordings = 0;  ///< Those under way that take it as an input. It then gets no immediate.
  std::optional<Array> array;
  std::optional<Immediate> immediate;
  ElementCache elements;
  /// Its neighbours in the list of the objects that are no scalars.
  ArrayObject* older = nullptr;
  ArrayObject* newer = nullptr;
};

/// It has no subclasses, and is never freed.
inline PyTypeObject* array_type = nullptr;

/// Null for any other object.
inline ArrayObject* array_object(nb::handle object) {
  return Py_IS_TYPE(object.ptr(), array_type) ? reinterpret_cast<ArrayObject*>(object.ptr()) : nullptr;
}

/// The memory of objects that were freed. A statement makes and drops several.
struct SpareBlocks {
  std::array<void*, 64> blocks{};
  std::size_t count = 0;
};
inline constinit SpareBlocks spare;

[[gnu::always_inline]] inline ArrayObject& allocate_object(bool is_scalar) {
  void* const block = spare.count > 0 ? spare.blocks[--spare.count] : PyObject_Malloc(sizeof(ArrayObject));
  if (block == nullptr) throw std::bad_alloc();
  auto* const object = new (block) ArrayObject;
  PyObject_Init(&object->head, array_type);
  object->weak_references = nullptr;
  object->is_scalar = is_scalar;
  return *object;
}

nb::object new_object(Array array, bool is_scalar);

/// A scalar whose number is still to be set, through `number_of`.
[[gnu::always_inline]] inline nb::object new_immediate(Device device, bool is_element = false) {
  ArrayObject& object = allocate_object(true);
  object.immediate.emplace(device, is_element);
  return nb::steal(&object.head);
}

inline Number& number_of(nb::handle immediate) {
  return reinterpret_cast<ArrayObject*>(immediate.ptr())->immediate->number;
}
/// The class's `tp_dealloc`.
void delete_object(PyObject* object);

/// NumPy's `x.base`: the oldest array that has all of `x`'s memory, or None if that is `x` itself. If there
/// is no such array, it makes one. It searches all the arrays, so that a view need not keep its owner alive.
nb::object base_of(nb::handle x);

/// The only element of an array, in float32 for float16. It waits for the device, and raises its errors.
Number read_item(nb::handle object);

}  // namespace trine::python
