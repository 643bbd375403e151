// The Array class: its attributes, and its conversions to Python's numbers. The package adds its methods.
#include <array>
#include <complex>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "python/src/arithmetic.hpp"
#include "python/src/array_object.hpp"
#include "python/src/buffers.hpp"
#include "python/src/operators.hpp"
#include "python/src/scalars.hpp"
#include "python/src/subscripts.hpp"

namespace trine::python {
namespace {

/// For a slot that gives a number, and -1 for an error.
template <class Action>
auto guarded_number(const Action& action) noexcept -> decltype(action()) {
  try {
    return action();
  } catch (...) {
    raise_in_python();
    return -1;
  }
}

template <nb::object (*function)(nb::handle)>
PyObject* slot_of(PyObject* x) {
  return guarded([&] { return function(x); });
}

template <nb::object (*function)(nb::handle)>
PyObject* getter_of(PyObject* x, void* /*closure*/) {
  return slot_of<function>(x);
}

/// An array's length may depend on work, such as that of a mask.
const Shape& shape_of(nb::handle x) {
  static const Shape no_axes;
  const ArrayObject& given = *array_object(x);
  if (given.is_scalar) return no_axes;
  return *without_gil<WithoutGilIfWorking>([&] { return &given.array->shape(); });
}

std::int64_t size_of(nb::handle x) {
  const ArrayObject& given = *array_object(x);
  return given.is_scalar ? 1 : without_gil<WithoutGilIfWorking>([&] { return given.array->size(); });
}

nb::object item(nb::handle x) {
  if (array_object(x) == nullptr) throw TypeError("item: expected an array");
  return number_from(scalar_of(read_item(x)));
}

nb::object as_number(nb::handle x, const char* kind) {
  if (array_object(x) != nullptr && array_object(x)->ndim() > 0) {
    throw TypeError(
        fmt::format("only a 0-d array converts to {}, not one of shape {}", kind, to_string(shape_of(x))));
  }
  return item(x);
}

nb::object as_int(nb::handle x) { return checked(PyNumber_Long(as_number(x, "an int").ptr())); }
nb::object as_float(nb::handle x) { return checked(PyNumber_Float(as_number(x, "a float").ptr())); }

nb::object as_index(nb::handle x) {
  if (const DType dtype = array_object(x)->dtype(); dtype == bool_ || dtype >= float16)
    throw TypeError(fmt::format("an array of {} is not an index", name(dtype)));
  return as_number(x, "an index");
}

int truth(PyObject* x) {
  const std::optional<Immediate>& immediate = array_object(x)->immediate;
  if (immediate && immediate->number.dtype < float16) return immediate->number.bits[0] != 0 ? 1 : 0;
  return guarded_number([&] {
    if (size_of(x) != 1) {
      throw ValueError(fmt::format("the truth of an array of shape {} is ambiguous; use any or all",
                                   to_string(shape_of(x))));
    }
    return PyObject_IsTrue(item(x).ptr());
  });
}

Py_hash_t hash(PyObject* x) {
  return guarded_number([&] {
    if (!is_scalar(x))
      throw TypeError("an array is unhashable, unlike its elements; use item, tolist or tobytes");
    return PyObject_Hash(item(x).ptr());
  });
}

Py_ssize_t length(PyObject* x) {
  return guarded_number([&]() -> Py_ssize_t {
    const Shape& shape = shape_of(x);
    if (shape.empty()) throw TypeError("a 0-d array has no length");
    return shape[0];
  });
}

PyObject* subscript(PyObject* x, PyObject* key) {
  return guarded([&] { return get_item(x, key); });
}

int assign_subscript(PyObject* x, PyObject* key, PyObject* values) {
  return guarded_number([&] {
    if (values == nullptr) throw ValueError("an array's elements cannot be deleted");
    set_item(x, key, values);
    return 0;
  });
}

nb::object shape(nb::handle x) { return to_python(shape_of(x)); }
nb::object ndim(nb::handle x) { return nb::int_(array_object(x)->ndim()); }
nb::object size(nb::handle x) { return nb::int_(size_of(x)); }
nb::object dtype(nb::handle x) { return to_python(array_object(x)->dtype()); }
nb::object device(nb::handle x) { return to_python(array_object(x)->device()); }

nb::object writable(nb::handle x) {
  return nb::bool_(!is_scalar(x) &&
                   without_gil<WithoutGilIfWorking>([&] { return array_object(x)->array->writable(); }));
}

int set_shape(PyObject* x, PyObject* extents, void* /*closure*/) {
  if (extents == nullptr || is_scalar(x)) {
    PyErr_SetString(PyExc_AttributeError,
                    extents == nullptr ? "a shape cannot be deleted" : "a scalar's shape cannot be set");
    return -1;
  }
  return guarded_number([&] {
    const auto wanted = Arguments("shape", {}).as<Shape>(extents);
    Array reshaped = without_gil([&, old = *array_in(x)] { return reshape(old, wanted, false); });
    array_object(x)->elements = {};
    array_object(x)->array = std::move(reshaped);
    return 0;
  });
}

PyObject* construct(PyTypeObject* /*type*/, PyObject* arguments, PyObject* keywords) {
  return guarded([&] {
    const nb::object empty = nb::module_::import_("trine").attr("empty");
    return checked(PyObject_Call(empty.ptr(), arguments, keywords));
  });
}

}  // namespace

void define_array(nb::module_& module) {
  static std::array<PyGetSetDef, 8> attributes{{
      {"shape", getter_of<shape>, set_shape,
       "The extent of each axis. Assigning to it reshapes the array, if that needs no copy.", nullptr},
      {"ndim", getter_of<ndim>, nullptr, "The number of axes.", nullptr},
      {"size", getter_of<size>, nullptr, "The number of elements.", nullptr},
      {"dtype", getter_of<dtype>, nullptr, "NumPy's dtype of the elements.", nullptr},
      {"device", getter_of<device>, nullptr, "Where the elements are.", nullptr},
      {"base", getter_of<base_of>, nullptr, "The array that this is a view of, or None.", nullptr},
      {"writable", getter_of<writable>, nullptr, "False for broadcast views and the like.", nullptr},
  }};
  static std::array<PyMemberDef, 2> members{
      {{"__weaklistoffset__", T_PYSSIZET, sizeof(PyObject), READONLY, nullptr}}};
  static char doc[] =
      "Array(shape, dtype=None, *, order=None)\n--\n\n"
      "An N-dimensional array on a device. Make one with `asarray`, `zeros` and the like.\n\n"
      "Calling the class gives elements that are not set, as `empty` does.";
  std::vector<PyType_Slot> slots = operator_slots();
  slots.insert(slots.end(), {type_slot(Py_tp_new, &construct),
                             type_slot(Py_tp_dealloc, &delete_object),
                             type_slot(Py_tp_doc, doc),
                             type_slot(Py_tp_getset, attributes.data()),
                             type_slot(Py_tp_members, members.data()),
                             type_slot(Py_tp_hash, &hash),
                             type_slot(Py_nb_bool, &truth),
                             type_slot(Py_nb_int, &slot_of<as_int>),
                             type_slot(Py_nb_float, &slot_of<as_float>),
                             type_slot(Py_nb_index, &slot_of<as_index>),
                             type_slot(Py_sq_length, &length),
                             type_slot(Py_mp_length, &length),
                             type_slot(Py_mp_subscript, &subscript),
                             type_slot(Py_mp_ass_subscript, &assign_subscript),
                             type_slot(Py_bf_getbuffer, &get_buffer),
                             type_slot(Py_bf_releasebuffer, &release_buffer),
                             {0, nullptr}});
  PyType_Spec specification{"trine.Array", sizeof(ArrayObject), 0, Py_TPFLAGS_DEFAULT, slots.data()};
  const nb::handle type = checked(PyType_FromSpec(&specification)).release();
  array_type = reinterpret_cast<PyTypeObject*>(type.ptr());
  module.attr("Array") = type;

  module.def("item", item);
  module.def("as_number", as_number);
  module.def("is_scalar", is_scalar, nb::arg().none());
  define_operation(
      module, "element_strides", +[](const Array& x) { return x.strides(); });
}

}  // namespace trine::python
