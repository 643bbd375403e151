// What lies inside Python's own objects. A build for one interpreter reads it in place. A build for the
// stable ABI may not know their layout, and asks. Nothing else in the binding differs between the two.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <nanobind/nanobind.h>

namespace trine::python {

namespace nb = nanobind;

/// A function that takes its arguments by position, by Python's quickest convention.
using FastFunction = PyObject* (*)(PyObject* self, PyObject* const* objects, Py_ssize_t count);
using AnyFunction = void (*)();

struct SliceParts {
  PyObject* start;
  PyObject* stop;
  PyObject* step;
};

#ifndef Py_LIMITED_API

inline PyObject* tuple_item(PyObject* tuple, Py_ssize_t place) { return PyTuple_GET_ITEM(tuple, place); }
/// Fills an empty place of a new tuple, which takes over the reference.
inline void fill_tuple(PyObject* tuple, Py_ssize_t place, PyObject* item) {
  PyTuple_SET_ITEM(tuple, place, item);
}
/// Those of a list or a tuple, borrowed.
inline std::span<PyObject* const> items_of(PyObject* sequence) {
  return {PySequence_Fast_ITEMS(sequence), static_cast<std::size_t>(Py_SIZE(sequence))};
}
inline double float_value(PyObject* number) { return PyFloat_AS_DOUBLE(number); }

/// The value of a Python int, if it can be read in place.
inline std::optional<std::int64_t> small_int([[maybe_unused]] PyObject* object) {
#if PY_VERSION_HEX >= 0x030C0000
  if (auto* const given = reinterpret_cast<PyLongObject*>(object); PyUnstable_Long_IsCompact(given) != 0)
    return PyUnstable_Long_CompactValue(given);
#endif
  return std::nullopt;
}

/// The parts of a slice, if they can be read in place.
inline std::optional<SliceParts> slice_parts(PyObject* slice) {
  const auto& given = *reinterpret_cast<PySliceObject*>(slice);
  return SliceParts{given.start, given.stop, given.step};
}

/// A call by position, which goes straight to a `fast_function`.
inline PyObject* call_fast(PyObject* callable, PyObject* const* objects, Py_ssize_t count) {
  if (!PyCFunction_CheckExact(callable) || PyCFunction_GET_FLAGS(callable) != METH_FASTCALL)
    return PyObject_Vectorcall(callable, objects, count, nullptr);
  const auto function =
      reinterpret_cast<FastFunction>(reinterpret_cast<AnyFunction>(PyCFunction_GET_FUNCTION(callable)));
  return function(PyCFunction_GET_SELF(callable), objects, count);
}

inline bool is_function_of(PyObject* object, PyObject* code, PyObject* globals) {
  return PyFunction_Check(object) && PyFunction_GET_CODE(object) == code &&
         PyFunction_GET_GLOBALS(object) == globals;
}

/// These two give a new reference, or null with an error set.
inline PyObject* new_method(PyObject* function, PyObject* instance) {
  return PyMethod_New(function, instance);
}
inline PyObject* context_value(PyObject* variable) {
  PyObject* value = nullptr;
  PyContextVar_Get(variable, nullptr, &value);
  return value;
}

#else

/// These references are never dropped.
struct StandardObjects {
  nb::handle function_type = of("types", "FunctionType").release();
  nb::handle method_type = of("types", "MethodType").release();
  nb::handle get_context_value = nb::getattr(of("contextvars", "ContextVar"), "get").release();

  static nb::object of(const char* module, const char* name) {
    return nb::module_::import_(module).attr(name);
  }
};
inline std::optional<StandardObjects> standard;

inline PyObject* tuple_item(PyObject* tuple, Py_ssize_t place) { return PyTuple_GetItem(tuple, place); }
inline void fill_tuple(PyObject* tuple, Py_ssize_t place, PyObject* item) {
  PyTuple_SetItem(tuple, place, item);
}
inline std::vector<PyObject*> items_of(PyObject* sequence) {
  const auto item = PyList_Check(sequence) ? PyList_GetItem : PyTuple_GetItem;
  std::vector<PyObject*> items(Py_SIZE(sequence));
  for (Py_ssize_t i = 0; i < std::ssize(items); ++i) items[i] = item(sequence, i);
  return items;
}
inline double float_value(PyObject* number) { return PyFloat_AsDouble(number); }
inline std::optional<std::int64_t> small_int(PyObject* /*object*/) { return std::nullopt; }
inline std::optional<SliceParts> slice_parts(PyObject* /*slice*/) { return std::nullopt; }

inline PyObject* call_fast(PyObject* callable, PyObject* const* objects, Py_ssize_t count) {
  return PyObject_Vectorcall(callable, objects, count, nullptr);
}

inline bool is_function_of(PyObject* object, PyObject* code, PyObject* globals) {
  return nb::handle(object).type().is(standard->function_type) && nb::getattr(object, "__code__").is(code) &&
         nb::getattr(object, "__globals__").is(globals);
}

inline PyObject* new_method(PyObject* function, PyObject* instance) {
  return PyObject_CallFunctionObjArgs(standard->method_type.ptr(), function, instance, nullptr);
}
inline PyObject* context_value(PyObject* variable) {
  return PyObject_Vectorcall(standard->get_context_value.ptr(), &variable, 1, nullptr);
}

#endif

/// Call it first. An import may release the GIL, so it must not wait for a function's first use.
inline void start_accessors() {
#ifdef Py_LIMITED_API
  standard.emplace();
#endif
}

}  // namespace trine::python
