// The buffer protocol, by which `memoryview`, files, hashes and NumPy see an array's host memory.
#pragma once

#include <Python.h>

namespace trine::python {

int get_buffer(PyObject* x, Py_buffer* view, int flags) noexcept;
void release_buffer(PyObject* x, Py_buffer* view) noexcept;

}  // namespace trine::python
