// Callables that take a function's plain calls straight to C++, past the Python code that gives it its public
// form.
//
// A shortcut has an entry, a least and a greatest number of arguments, and the defaults of those after the
// least. A call by position with such a number goes to the entry, with the rest of the defaults. Any other
// call goes to the Python function, and so does one to which the entry answers NotImplemented. A ufunc's
// shortcut also has a writer, for a call whose first operand and `out` are our arrays.
#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "python/src/array_object.hpp"
#include "python/src/operands.hpp"
#include "python/src/operators.hpp"

namespace trine::python {
namespace {

constexpr Py_ssize_t most_arguments = 8;

struct Shortcut {
  PyObject head;
  vectorcallfunc vectorcall;
  PyObject* attributes;
  PyObject* weak_references;
  PyObject* function;
  PyObject* entry;
  PyObject* defaults;
  PyObject* writer;
  Py_ssize_t least;
  Py_ssize_t most;
};

Shortcut& shortcut_in(PyObject* object) { return *reinterpret_cast<Shortcut*>(object); }

bool ends_in_destination(const Shortcut& self, PyObject* const* given, Py_ssize_t count, PyObject* keywords) {
  const bool has_out = keywords == nullptr
                           ? count == self.most + 1
                           : count == self.most && Py_SIZE(keywords) == 1 &&
                                 PyUnicode_CompareWithASCIIString(tuple_item(keywords, 0), "out") == 0;
  return has_out && array_object(given[0]) != nullptr && array_object(given[self.most]) != nullptr;
}

PyObject* call(PyObject* object, PyObject* const* given, std::size_t flagged_count, PyObject* keywords) {
  const Shortcut& self = shortcut_in(object);
  const Py_ssize_t count = PyVectorcall_NARGS(flagged_count);
  if (keywords == nullptr && count >= self.least && count <= self.most) {
    std::array<PyObject*, most_arguments> all;
    const Py_ssize_t total = std::max(count, self.least + Py_SIZE(self.defaults));
    for (Py_ssize_t i = 0; i < total; ++i)
      all[i] = i < count ? given[i] : tuple_item(self.defaults, i - self.least);
    PyObject* const result = call_fast(self.entry, all.data(), total);
    if (result != Py_NotImplemented) return result;
    Py_DECREF(result);
  }
  if (self.writer != nullptr && ends_in_destination(self, given, count, keywords)) {
    PyObject* const result = PyObject_Vectorcall(self.writer, given, self.most + 1, nullptr);
    if (result == nullptr) return nullptr;
    Py_DECREF(result);
    return Py_NewRef(given[self.most]);
  }
  return PyObject_Vectorcall(self.function, given, flagged_count, keywords);
}

/// Until `__init__` has run, there is nothing to call.
PyObject* create(PyTypeObject* type, PyObject* /*arguments*/, PyObject* /*keywords*/) {
  PyObject* const object = PyType_GenericAlloc(type, 0);
  if (object == nullptr) return nullptr;
  shortcut_in(object).vectorcall = call;
  shortcut_in(object).function = Py_NewRef(Py_None);
  shortcut_in(object).most = -1;
  return object;
}

int initialise(PyObject* object, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* function = nullptr;
  PyObject* entry = nullptr;
  PyObject* defaults = nullptr;
  PyObject* writer = Py_None;
  Py_ssize_t least = 0;
  Py_ssize_t most = 0;
  if (PyArg_ParseTuple(arguments, "OOnnO!|O", &function, &entry, &least, &most, &PyTuple_Type, &defaults,
                       &writer) == 0)
    return -1;
  Shortcut& self = shortcut_in(object);
  if (self.entry != nullptr || least < 0 || most > most_arguments ||
      least > most_arguments - Py_SIZE(defaults)) {
    PyErr_SetString(PyExc_ValueError, "a shortcut is made once, and has at most eight arguments");
    return -1;
  }
  Py_DECREF(std::exchange(self.function, Py_NewRef(function)));
  self.entry = Py_NewRef(entry);
  self.defaults = Py_NewRef(defaults);
  self.writer = writer != Py_None ? Py_NewRef(writer) : nullptr;
  self.least = least;
  self.most = most;
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming): Py_VISIT needs these names.
int traverse(PyObject* object, visitproc visit, void* arg) {
  const Shortcut& self = shortcut_in(object);
  Py_VISIT(Py_TYPE(object));
  for (PyObject* member : {self.attributes, self.function, self.entry, self.defaults, self.writer})
    Py_VISIT(member);
  return 0;
}

void destroy(PyObject* object) {
  const Shortcut& self = shortcut_in(object);
  PyTypeObject* const type = Py_TYPE(object);
  PyObject_GC_UnTrack(object);
  if (self.weak_references != nullptr) PyObject_ClearWeakRefs(object);
  for (PyObject* member : {self.attributes, self.function, self.entry, self.defaults, self.writer})
    Py_XDECREF(member);
  PyObject_GC_Del(object);
  Py_DECREF(type);
}

/// Pickle takes a name to mean the object that has it in the module `__module__`.
PyObject* name_for_pickle(PyObject* self, PyObject* /*nothing*/) {
  return PyObject_GetAttrString(self, "__name__");
}

PyObject* describe(PyObject* self) {
  return guarded([&] {
    return checked(PyUnicode_FromFormat("<trine function %S>", nb::getattr(self, "__name__").ptr()));
  });
}

/// With `binds`, its objects become methods in a class, as Python's functions do.
nb::object make_type(const char* name, bool binds) {
  static std::array<PyMemberDef, 4> members{{
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Shortcut, vectorcall), READONLY, nullptr},
      {"__dictoffset__", T_PYSSIZET, offsetof(Shortcut, attributes), READONLY, nullptr},
      {"__weaklistoffset__", T_PYSSIZET, offsetof(Shortcut, weak_references), READONLY, nullptr},
  }};
  static std::array<PyGetSetDef, 2> attributes{
      {{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, nullptr, nullptr}}};
  static std::array<PyMethodDef, 2> methods{{{"__reduce__", name_for_pickle, METH_NOARGS, nullptr}}};
  std::array slots{type_slot(Py_tp_new, &create),
                   type_slot(Py_tp_init, &initialise),
                   type_slot(Py_tp_dealloc, &destroy),
                   type_slot(Py_tp_traverse, &traverse),
                   type_slot(Py_tp_call, &PyVectorcall_Call),
                   type_slot(Py_tp_repr, &describe),
                   type_slot(Py_tp_members, members.data()),
                   type_slot(Py_tp_getset, attributes.data()),
                   type_slot(Py_tp_methods, methods.data()),
                   binds ? type_slot(Py_tp_descr_get, &bind_as_method) : PyType_Slot{},
                   PyType_Slot{}};
  const auto flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
                     Py_TPFLAGS_IMMUTABLETYPE | (binds ? Py_TPFLAGS_METHOD_DESCRIPTOR : Py_TPFLAGS_BASETYPE);
  PyType_Spec specification{name, sizeof(Shortcut), 0, static_cast<unsigned>(flags), slots.data()};
  return checked(PyType_FromSpec(&specification));
}

/// The entry of a function that makes a new array like one of ours, which is not a scalar.
template <Array (*function)(const Array&)>
PyObject* like_array(PyObject* /*self*/, PyObject* const* objects, Py_ssize_t count) {
  const ArrayObject* model = count == 1 ? array_object(objects[0]) : nullptr;
  if (model == nullptr || model->is_scalar) Py_RETURN_NOTIMPLEMENTED;
  return guarded([&] {
    return new_object(without_gil<WithoutGilIfWorking>([&] { return function(*model->array); }), false);
  });
}

/// The entry of `asarray`.
PyObject* same_array(PyObject* /*self*/, PyObject* const* objects, Py_ssize_t count) {
  const ArrayObject* given = count == 1 ? array_object(objects[0]) : nullptr;
  return Py_NewRef(given == nullptr || given->is_scalar ? Py_NotImplemented : objects[0]);
}

Array copy_by_rows(const Array& x) { return copy(x); }
Array copy_in_order(const Array& x) { return astype(x, x.dtype()); }

template <Array (*function)(const Array&, std::optional<DType>)>
Array in_same_dtype(const Array& x) {
  return function(x, std::nullopt);
}

}  // namespace

void define_shortcuts(nb::module_& module) {
  module.attr("Shortcut") = make_type("trine._core.Shortcut", false);
  module.attr("ShortcutFunction") = make_type("trine._core.ShortcutFunction", true);
  const auto add = [&](const char* name, FastFunction entry) {
    module.attr(name) = fast_function(name, entry);
  };
  add("copy_by_rows", like_array<copy_by_rows>);
  add("copy_in_order", like_array<copy_in_order>);
  add("empty_like", like_array<in_same_dtype<empty_like>>);
  add("ones_like", like_array<in_same_dtype<ones_like>>);
  add("same_array", same_array);
  add("zeros_like", like_array<in_same_dtype<zeros_like>>);
}

}  // namespace trine::python
