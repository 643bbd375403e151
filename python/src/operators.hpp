// The operators of the Array class. They are type slots, which are the quickest way in.
#pragma once

#include <vector>

#include <Python.h>
#include <structmember.h>

namespace trine::python {

template <class Function>
PyType_Slot type_slot(int number, Function* function) {
  return {number, reinterpret_cast<void*>(function)};
}

std::vector<PyType_Slot> operator_slots();

}  // namespace trine::python
