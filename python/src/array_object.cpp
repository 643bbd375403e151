#include "python/src/array_object.hpp"

#include <array>
#include <memory>
#include <utility>

#include "core/src/array/owners.hpp"
#include "core/src/array/scalars.hpp"

namespace trine::python {
namespace {

ArrayObject* newest = nullptr;

Number download(const Array& x) {
  if (x.size() != 1)
    throw ShapeError("item: shape " + to_string(x.shape()) + " does not have exactly one element");
  Number value;
  if (detail::read_element(x, value)) return value;
  const DType dtype = x.dtype() == float16 ? float32 : x.dtype();
  std::array<std::uint64_t, 2> element{};
  x.copy_to_host(element.data(), 1, dtype);
  value.load(element.data(), dtype);
  return value;
}

}  // namespace

void ArrayObject::remember(const Number& value) {
  if (recordings == 0) immediate.emplace(array->device(), detail::views_element(*array)).number = value;
}

void ArrayObject::remember_if_current() {
  if (Number value; recordings == 0 && detail::read_if_current(*array, value)) remember(value);
}

nb::object new_object(Array array, bool is_scalar) {
  ArrayObject& object = allocate_object(is_scalar);
  object.array.emplace(std::move(array));
  if (!is_scalar) {
    object.older = std::exchange(newest, &object);
    if (object.older != nullptr) object.older->newer = &object;
  }
  return nb::steal(&object.head);
}

nb::object to_python(Array array) {
  const bool is_scalar = detail::views_scalar(array) && array.ndim() == 0;
  return new_object(std::move(array), is_scalar);
}

void delete_object(PyObject* object) {
  auto* const own = reinterpret_cast<ArrayObject*>(object);
  if (!own->is_scalar) {
    (own->newer != nullptr ? own->newer->older : newest) = own->older;
    if (own->older != nullptr) own->older->newer = own->newer;
  }
  if (own->weak_references != nullptr) unless_exiting([&] { PyObject_ClearWeakRefs(object); });
  std::destroy_at(own);
  if (spare.count < spare.blocks.size()) {
    spare.blocks[spare.count++] = own;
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

nb::object base_of(nb::handle x) {
  const ArrayObject& given = *array_object(x);
  if (given.is_scalar) return nb::none();
  ArrayObject* owner = nullptr;
  for (ArrayObject* each = newest; each != nullptr; each = each->older) {
    if (detail::owns_memory_of(*each->array, *given.array)) owner = each;
  }
  if (owner != nullptr) return owner == &given ? nb::none() : nb::borrow(&owner->head);
  return new_object(without_gil([array = *given.array] { return detail::all_memory_of(array); }), false);
}

Number read_item(nb::handle object) {
  ArrayObject& given = *array_object(object);
  if (given.immediate) return given.immediate->number;
  const Number value = without_gil<WithoutGilIfWorking>([x = *given.array] { return download(x); });
  if (given.is_scalar && value.dtype == given.dtype()) given.remember(value);
  return value;
}

}  // namespace trine::python
