// The operators of the Array class. They are type slots, which are the quickest way in.
#pragma once

#include <vector>

#include <Python.h>
#include <structmember.h>

#include "python/src/accessors.hpp"

namespace trine::python {

template <class Function>
PyType_Slot type_slot(int number, Function* function) {
  return {number, reinterpret_cast<void*>(function)};
}

/// The `tp_descr_get` of a callable that becomes a method in a class.
inline PyObject* bind_as_method(PyObject* self, PyObject* instance, PyObject* /*type*/) {
  return instance == nullptr || instance == Py_None ? Py_NewRef(self) : new_method(self, instance);
}

std::vector<PyType_Slot> operator_slots();

}  // namespace trine::python
