// Lets Ctrl-C stop a long launch of the main thread. The user's own handlers wait for the launch to end: one
// that saves a checkpoint must not see arrays that are half written.
#include "core/src/runtime/interrupts.hpp"

#include <atomic>
#include <csignal>
#include <mutex>
#include <new>

#include "python/src/calls.hpp"

namespace trine::python {
namespace {

/// Python runs handlers on this thread only.
std::atomic<unsigned long> main_thread{0};
/// Held while a launch is paused and while Python forks, since a child must not inherit half a launch.
std::mutex pausing;
/// The module behind `signal`, whose functions run no bytecode, and so no handler. It is never dropped.
nb::handle signals;

void look_for_ctrl_c() {
  if (PyThread_get_thread_ident() != main_thread || Py_IsInitialized() == 0) return;
  const std::unique_lock lock(pausing, std::try_to_lock);
  if (!lock) return;
  const detail::PausedWork paused;
  with_gil([] {
    if (!signals.attr("getsignal")(SIGINT).is(signals.attr("default_int_handler"))) return;
    if (PyOS_InterruptOccurred() == 0) return;
    PyErr_SetNone(PyExc_KeyboardInterrupt);
    throw nb::python_error();
  });
}

}  // namespace

void start_interrupts() {
  main_thread =
      nb::cast<unsigned long>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  signals = nb::module_::import_("_signal").release();
  const auto before = [] {
    if (!pausing.try_lock()) without_gil([] { pausing.lock(); });
  };
  const auto in_child = [] {
    new (&pausing) std::mutex;
    main_thread = PyThread_get_thread_ident();
  };
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function(before),
      nb::arg("after_in_parent") = nb::cpp_function([] { pausing.unlock(); }),
      nb::arg("after_in_child") = nb::cpp_function(in_child));
  detail::set_interrupt_check(look_for_ctrl_c);
}

}  // namespace trine::python
