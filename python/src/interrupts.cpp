// Runs Python's signal handlers while the main thread is in a long launch. One that raises stops the launch.
#include "core/src/runtime/interrupts.hpp"

#include <atomic>
#include <mutex>
#include <new>

#include "python/src/calls.hpp"

namespace trine::python {
namespace {

/// Python runs handlers on this thread only.
std::atomic<unsigned long> main_thread{0};
/// Held while a launch is paused and while Python forks, since a child must not inherit half a launch.
/// A handler may itself fork.
std::recursive_mutex pausing;

void run_signal_handlers() {
  if (PyThread_get_thread_ident() != main_thread || Py_IsInitialized() == 0) return;
  const std::unique_lock lock(pausing, std::try_to_lock);
  if (!lock) return;
  const detail::PausedWork paused;
  with_gil([] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
}

}  // namespace

void start_interrupts() {
  main_thread =
      nb::cast<unsigned long>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  const auto before = [] {
    if (!pausing.try_lock()) without_gil([] { pausing.lock(); });
  };
  const auto in_child = [] {
    new (&pausing) std::recursive_mutex;
    main_thread = PyThread_get_thread_ident();
  };
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function(before),
      nb::arg("after_in_parent") = nb::cpp_function([] { pausing.unlock(); }),
      nb::arg("after_in_child") = nb::cpp_function(in_child));
  detail::set_interrupt_check(run_signal_handlers);
}

}  // namespace trine::python
