#include "python/src/buffers.hpp"

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "python/src/scalars.hpp"

namespace trine::python {
namespace {

/// What a Py_buffer points into.
struct Exported {
  Memory memory;
  std::vector<Py_ssize_t> shape;
  std::vector<Py_ssize_t> strides;
};

/// The codes of the `struct` module, in the order of DType.
constexpr std::array formats{"?", "b", "h", "i", "l", "B", "H", "I", "L", "e", "f", "d", "Zf", "Zd"};

[[noreturn]] void refuse(const std::string& reason) {
  PyErr_SetString(PyExc_BufferError, reason.c_str());
  throw nb::python_error();
}

bool asks(int flags, int request) { return (flags & request) == request; }

/// The order in which the consumer needs the elements to lie without gaps, or 0 if it follows any strides.
char order_needed(int flags) {
  if (asks(flags, PyBUF_F_CONTIGUOUS)) return 'F';
  if (asks(flags, PyBUF_ANY_CONTIGUOUS)) return 'A';
  return asks(flags, PyBUF_C_CONTIGUOUS) || !asks(flags, PyBUF_STRIDES) ? 'C' : 0;
}

/// NumPy discards any error of a request for a buffer, so Ctrl-C is put off until Python next runs.
Memory share_interruptibly(const Array& x) {
  try {
    return without_gil([&] { return share(x); });
  } catch (const nb::python_error& error) {
    const auto raise = [](void* held) {
      const nb::object exception = nb::steal(static_cast<PyObject*>(held));
      PyErr_SetObject(exception.type().ptr(), exception.ptr());
      return -1;
    };
    Py_AddPendingCall(raise, error.value().inc_ref().ptr());
    refuse("the array's work was interrupted");
  }
}

void describe(const Array& x, Py_buffer& view, int flags) {
  // A copy will not do: NumPy asks for a buffer first, and would then hand out a read-only array.
  if (!x.device().uses_host_memory())
    refuse("an array on " + x.device().name() + " has no buffer; use tobytes or to_device");
  if (asks(flags, PyBUF_WRITABLE) && !x.writable()) refuse("the array is read-only");
  auto exported = std::make_unique<Exported>();
  exported->memory = share_interruptibly(x);
  view.itemsize = itemsize(x.dtype());
  exported->shape.assign(x.shape().begin(), x.shape().end());
  for (const std::int64_t stride : x.strides()) exported->strides.push_back(stride * view.itemsize);
  // An empty array has no memory, but a buffer's address must not be null.
  view.buf = x.size() > 0 ? static_cast<void*>(exported->memory.data) : exported.get();
  view.len = x.size() * view.itemsize;
  view.readonly = static_cast<int>(!x.writable());
  view.ndim = static_cast<int>(x.ndim());
  view.shape = exported->shape.data();
  view.strides = exported->strides.data();
  view.suboffsets = nullptr;
  if (const char order = order_needed(flags); order != 0 && PyBuffer_IsContiguous(&view, order) == 0)
    refuse("the array is not contiguous in the order that is needed; use ascontiguousarray");
  view.format = asks(flags, PyBUF_FORMAT) ? const_cast<char*>(formats.at(static_cast<std::size_t>(x.dtype())))
                                          : nullptr;
  if (!asks(flags, PyBUF_STRIDES)) view.strides = nullptr;
  if (!asks(flags, PyBUF_ND)) {
    view.shape = nullptr;
    view.ndim = 1;
  }
  view.internal = exported.release();
}

}  // namespace

int get_buffer(PyObject* x, Py_buffer* view, int flags) noexcept {
  view->obj = nullptr;
  try {
    if (is_scalar(x)) refuse("a scalar has no buffer; use tobytes");
    describe(Arguments("buffer", {}).array(x), *view, flags);
  } catch (...) {
    raise_in_python();
    return -1;
  }
  view->obj = Py_NewRef(x);
  return 0;
}

void release_buffer(PyObject* /*x*/, Py_buffer* view) noexcept {
  delete static_cast<Exported*>(view->internal);
}

}  // namespace trine::python
