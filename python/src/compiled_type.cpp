// The class of compiled functions. Its objects are called, bound and pickled as Python's functions are.
#include <array>
#include <cstddef>
#include <memory>
#include <string>

#include "python/src/compiled_calls.hpp"
#include "python/src/operators.hpp"

namespace trine::python {
namespace {

struct Compiled {
  PyObject head;
  vectorcallfunc vectorcall;
  PyObject* attributes;
  PyObject* weak_references;
  PyObject* function;
  CompiledCalls* calls;
};

Compiled& compiled_in(PyObject* object) { return *reinterpret_cast<Compiled*>(object); }

PyObject* call(PyObject* object, PyObject* const* given, std::size_t flagged_count, PyObject* keywords) {
  const Compiled& self = compiled_in(object);
  const std::size_t count = PyVectorcall_NARGS(flagged_count) + (keywords != nullptr ? Py_SIZE(keywords) : 0);
  return guarded([&] { return self.calls->call({self.function, {given, count}, keywords}); });
}

PyObject* create(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* function = nullptr;
  const char* name = nullptr;
  if (PyArg_ParseTuple(arguments, "Os", &function, &name) == 0) return nullptr;
  return guarded([&] {
    auto calls = std::make_unique<CompiledCalls>(name);
    nb::object object = checked(PyType_GenericAlloc(type, 0));
    Compiled& self = compiled_in(object.ptr());
    self.vectorcall = call;
    self.function = Py_NewRef(function);
    self.calls = calls.release();
    return object;
  });
}

// NOLINTNEXTLINE(readability-identifier-naming): Py_VISIT needs these names.
int traverse(PyObject* object, visitproc visit, void* arg) {
  const Compiled& self = compiled_in(object);
  Py_VISIT(Py_TYPE(object));
  for (PyObject* member : {self.attributes, self.function}) Py_VISIT(member);
  return self.calls != nullptr ? self.calls->traverse(visit, arg) : 0;
}

int clear(PyObject* object) {
  compiled_in(object).calls->clear();
  return 0;
}

void destroy(PyObject* object) {
  const Compiled& self = compiled_in(object);
  PyTypeObject* const type = Py_TYPE(object);
  PyObject_GC_UnTrack(object);
  if (self.weak_references != nullptr) PyObject_ClearWeakRefs(object);
  delete self.calls;
  for (PyObject* member : {self.attributes, self.function}) Py_XDECREF(member);
  PyObject_GC_Del(object);
  Py_DECREF(type);
}

PyObject* name_for_pickle(PyObject* self, PyObject* /*nothing*/) {
  return PyObject_GetAttrString(self, "__qualname__");
}

PyObject* describe(PyObject* self) {
  return PyUnicode_FromFormat("<compiled %R>", compiled_in(self).function);
}

}  // namespace

void define_compiled(nb::module_& module) {
  static std::array<PyMemberDef, 5> members{{
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Compiled, vectorcall), READONLY, nullptr},
      {"__dictoffset__", T_PYSSIZET, offsetof(Compiled, attributes), READONLY, nullptr},
      {"__weaklistoffset__", T_PYSSIZET, offsetof(Compiled, weak_references), READONLY, nullptr},
      {"py_func", T_OBJECT_EX, offsetof(Compiled, function), READONLY, "The plain function."},
  }};
  static std::array<PyGetSetDef, 2> attributes{
      {{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, nullptr, nullptr}}};
  static std::array<PyMethodDef, 2> methods{{{"__reduce__", name_for_pickle, METH_NOARGS, nullptr}}};
  std::array slots{type_slot(Py_tp_new, &create),
                   type_slot(Py_tp_dealloc, &destroy),
                   type_slot(Py_tp_traverse, &traverse),
                   type_slot(Py_tp_clear, &clear),
                   type_slot(Py_tp_call, &PyVectorcall_Call),
                   type_slot(Py_tp_repr, &describe),
                   type_slot(Py_tp_members, members.data()),
                   type_slot(Py_tp_getset, attributes.data()),
                   type_slot(Py_tp_methods, methods.data()),
                   type_slot(Py_tp_descr_get, &bind_as_method),
                   PyType_Slot{}};
  PyType_Spec specification{"trine._core.Compiled", sizeof(Compiled), 0,
                            Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
                                Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_METHOD_DESCRIPTOR,
                            slots.data()};
  module.attr("Compiled") = checked(PyType_FromSpec(&specification));
  define_variables(module);
  define_guards(module);
  define_results(module);
  define_recording(module);
}

}  // namespace trine::python
