// The library's exceptions as Python's.
#include <stdexcept>

#include "python/src/calls.hpp"
#include "python/src/users_error.hpp"

namespace trine::python {
namespace {

/// This reference is never dropped: the library may outlive the interpreter.
nb::handle error_classes;

void set_error(PyObject* type, const std::exception& error) {
  // A message may quote a file's name, which need not be UTF-8.
  const nb::object text = nb::steal(PyUnicode_DecodeUTF8(
      error.what(), static_cast<Py_ssize_t>(std::string_view(error.what()).size()), "replace"));
  if (type != nullptr && text.is_valid()) PyErr_SetObject(type, text.ptr());
}

void set_own_error(const char* name, const std::exception& error) {
  set_error(nb::steal(PyObject_GetAttrString(error_classes.ptr(), name)).ptr(), error);
}

void set_file_error(const FileError& error) {
  const std::string path = error.path();
  const nb::object made = nb::steal(unless_exiting([&] {
    return PyObject_CallMethod(error_classes.ptr(), "file_error", "yiy", error.what(), error.code().value(),
                               path.c_str());
  }));
  if (made.is_valid()) PyErr_SetObject(made.type().ptr(), made.ptr());
}

}  // namespace

void start_errors() {
  error_classes = nb::module_::import_("trine._errors").release();
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error&) {
      raise_in_python();
    }
  });
}

void raise_in_python() noexcept {
  try {
    throw;
  } catch (const abi::__forced_unwind&) {
    support::sleep_until_exit();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const UsersError& error) {
    set_error(nb::handle(static_cast<const PyObject*>(error.type)).ptr(), error);
  } catch (const AxisError& error) {
    set_own_error("AxisError", error);
  } catch (const ShapeError& error) {
    set_own_error("ShapeError", error);
  } catch (const DeviceError& error) {
    set_own_error("DeviceError", error);
  } catch (const LinAlgError& error) {
    set_own_error("LinAlgError", error);
  } catch (const CompileError& error) {
    set_own_error("CompileError", error);
  } catch (const ValidationError& error) {
    set_own_error("ValidationError", error);
  } catch (const BackendError& error) {
    set_own_error("BackendError", error);
  } catch (const FileError& error) {
    set_file_error(error);
  } catch (const ValueError& error) {
    set_error(PyExc_ValueError, error);
  } catch (const TypeError& error) {
    set_error(PyExc_TypeError, error);
  } catch (const IndexError& error) {
    set_error(PyExc_IndexError, error);
  } catch (const OverflowError& error) {
    set_error(PyExc_OverflowError, error);
  } catch (const MemoryError& error) {
    set_error(PyExc_MemoryError, error);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::length_error& error) {
    set_error(PyExc_ValueError, error);
  } catch (const std::exception& error) {
    set_error(PyExc_RuntimeError, error);
  }
}

}  // namespace trine::python
