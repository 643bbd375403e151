#include "python/src/array_object.hpp"

#include <array>
#include <memory>
#include <new>
#include <utility>

#include "core/src/array/scalars.hpp"

namespace trine::python {
namespace {

/// The memory of objects that were freed. A statement makes and drops several.
std::array<void*, 64> spare_blocks;
std::size_t spare_count = 0;

[[gnu::always_inline]] inline ArrayObject& allocate(bool is_scalar) {
  void* const block = spare_count > 0 ? spare_blocks[--spare_count] : PyObject_Malloc(sizeof(ArrayObject));
  if (block == nullptr) throw std::bad_alloc();
  auto* const object = new (block) ArrayObject;
  PyObject_Init(&object->head, array_type);
  object->weak_references = nullptr;
  object->is_scalar = is_scalar;
  return *object;
}

Number download(const Array& x) {
  if (x.size() != 1)
    throw ShapeError("item: shape " + to_string(x.shape()) + " does not have exactly one element");
  Number value;
  if (detail::read_element(x, {}, value)) return value;
  const DType dtype = x.dtype() == float16 ? float32 : x.dtype();
  std::array<std::uint64_t, 2> element{};
  x.copy_to_host(element.data(), 1, dtype);
  return detail::number_at(element.data(), dtype);
}

}  // namespace

void ArrayObject::remember(const Number& value) {
  immediate.emplace(array->device(), detail::views_element(*array)).number = value;
}

void ArrayObject::remember_if_current() {
  if (const std::optional<Number> value = detail::current_value(*array)) remember(*value);
}

nb::object new_object(Array array, bool is_scalar) {
  ArrayObject& object = allocate(is_scalar);
  object.array.emplace(std::move(array));
  return nb::steal(&object.head);
}

nb::object new_immediate(Device device, bool is_element) {
  ArrayObject& object = allocate(true);
  object.immediate.emplace(device, is_element);
  return nb::steal(&object.head);
}

nb::object to_python(Array array) {
  const bool is_scalar = detail::views_scalar(array) && array.ndim() == 0;
  return new_object(std::move(array), is_scalar);
}

void delete_object(PyObject* object) {
  auto* const own = reinterpret_cast<ArrayObject*>(object);
  if (own->weak_references != nullptr) unless_exiting([&] { PyObject_ClearWeakRefs(object); });
  std::destroy_at(own);
  if (spare_count < spare_blocks.size()) {
    spare_blocks[spare_count++] = own;
  } else {
    PyObject_Free(own);
  }
  Py_DECREF(array_type);
}

const Array* array_in(nb::handle object) {
  ArrayObject* const given = array_object(object);
  if (given == nullptr) return nullptr;
  if (!given->array) {
    Array made = without_gil<WithoutGilIfWorking>([scalar = *given->immediate] {
      return detail::as_scalar(detail::array_of(scalar.number, scalar.device), scalar.is_element);
    });
    // Another thread may have made one meanwhile, and be using it.
    if (!given->array) given->array = std::move(made);
  }
  return &*given->array;
}

Number read_item(nb::handle object) {
  ArrayObject& given = *array_object(object);
  if (given.immediate) return given.immediate->number;
  const Number value = without_gil<WithoutGilIfWorking>([x = *given.array] { return download(x); });
  if (given.is_scalar && value.dtype == given.dtype()) given.remember(value);
  return value;
}

}  // namespace trine::python
