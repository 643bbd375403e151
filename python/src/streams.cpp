// Streams, events and timers.
#include <trine/streams.hpp>

#include <nanobind/stl/optional.h>

#include "python/src/calls.hpp"

namespace trine::python {
namespace {

/// Scopes must end in reverse order, on the thread that began them. One that never ends is never destroyed.
struct Entered {
  PyObject* stream;
  StreamScope scope;
  Entered* outer;
};
thread_local Entered* innermost = nullptr;

Device device_from(nb::handle device) { return Arguments("Stream", {}).as<Device>(device); }

nb::object enter(nb::handle self) {
  innermost = new Entered{self.ptr(), StreamScope(nb::cast<Stream>(self)), innermost};
  return nb::borrow(self);
}

void leave(nb::handle self, const nb::args& /*error*/) {
  if (innermost == nullptr || innermost->stream != self.ptr())
    throw ValueError(
        "Stream: with blocks must end in reverse order, on their own thread, so do not await in one");
  without_gil([] { delete std::exchange(innermost, innermost->outer); });
}

}  // namespace

void define_streams(nb::module_& module) {
  using Released = nb::call_guard<WithoutGil>;
  nb::class_<Event>(module, "Event", "A place in a stream's work, from `Stream.record`.")
      .def("done", &Event::done, Released(), "Whether the work before it has finished.")
      .def("synchronize", &Event::synchronize, Released(), "Waits for the work before it.")
      .def("seconds_since", &Event::seconds_since, nb::arg("earlier"), Released(),
           "By the device's clock. It waits for both.");

  nb::class_<Stream>(module, "Stream",
                     "A queue of work that may run beside other streams. Inside `with stream:`, this "
                     "thread's work and copies "
                     "go to it. Trine orders the uses of each array by itself.")
      .def(
          "__init__",
          [](Stream* self, nb::handle device) {
            const Device chosen = device_from(device);
            without_gil([&] { new (self) Stream(chosen); });
          },
          nb::arg("device") = nb::none())
      .def_static(
          "current", [](nb::handle device) { return Stream::current(device_from(device)); },
          nb::arg("device") = nb::none(), "The one that this thread's work on the device goes to now.")
      .def_prop_ro("device", &Stream::device)
      .def_prop_ro("native_handle", &Stream::native_handle, "The CUstream as an integer, or None on a CPU.")
      .def("record", &Stream::record, Released(), "An event after the work that it has been given so far.")
      .def("wait", &Stream::wait, nb::arg("event"), Released(),
           "Holds back this stream's later work, and not the caller.")
      .def("synchronize", &Stream::synchronize, Released(), "Waits for its work.")
      .def("__enter__", enter)
      .def("__exit__", leave);

  nb::class_<Timer>(module, "Stopwatch")
      .def(nb::init<>(), Released())
      .def("seconds", &Timer::seconds, Released());
}

}  // namespace trine::python
