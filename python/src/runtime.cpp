// Devices, pending work and the process.
#include <memory>
#include <string>

#include <trine/runtime.hpp>

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "core/src/runtime/warnings.hpp"
#include "python/src/array_object.hpp"
#include "python/src/calls.hpp"
#include "tools/command.hpp"

namespace trine::python {
namespace {

/// A filter or a hook may run any Python code, which must not happen under the library's locks. So the
/// warning is left for the main thread, which issues it between two of its instructions.
bool warn_in_python(const std::string& message) {
  const auto issue = [](void* owned) {
    const std::unique_ptr<std::string> text(static_cast<std::string*>(owned));
    return PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "trine: %s", text->c_str());
  };
  auto copy = std::make_unique<std::string>(message);
  if (Py_IsInitialized() == 0 || Py_AddPendingCall(issue, copy.get()) != 0) return false;
  static_cast<void>(copy.release());
  return true;
}

void define_devices(nb::module_& module) {
  nb::class_<Device>(module, "Device", "Where arrays live and operations run. It equals its name.")
      .def(
          "__init__",
          [](Device* self, nb::handle name) { new (self) Device(Arguments("Device", {}).as<Device>(name)); },
          nb::arg("name"), "Opens 'serial', 'openmp', 'cuda', 'cuda:N', 'auto' or a plug-in's name.")
      .def_prop_ro("name", &Device::name)
      .def_prop_ro("uses_host_memory", &Device::uses_host_memory, "Whether NumPy can share its arrays.")
      .def(
          "info",
          [](Device device) {
            const DeviceInfo info = without_gil([&] { return device.info(); });
            nb::dict facts;
            facts["description"] = info.description;
            facts["total_bytes"] = info.total_bytes;
            facts["reserved_bytes"] = info.reserved_bytes;
            facts["threads"] = info.threads;
            return facts;
          },
          "Its description, its memory in all and held from the system, and its CPU threads.")
      .def(
          "dependencies",
          [](Device device) {
            nb::dict roles;
            for (const Dependency& each : without_gil([&] { return device.dependencies(); }))
              roles[each.role.c_str()] = each.description;
            return roles;
          },
          "The outside libraries and compilers that it uses, by role. It may load them.")
      .def("__reduce__",
           [](Device device) { return nb::make_tuple(nb::type<Device>(), nb::make_tuple(device.name())); })
      .def("__str__", &Device::name)
      .def("__repr__", [](Device device) { return "Device('" + device.name() + "')"; })
      .def("__hash__", [](Device device) { return nb::hash(to_python(device.name())); })
      .def(
          "__eq__", [](Device a, Device b) { return a == b; }, nb::is_operator())
      .def(
          "__eq__", [](Device a, const std::string& name) { return a.name() == name; }, nb::is_operator());

  define_operation(
      module, "checked_device", +[](Device device) { return device; });
  module.def("backends", [] {
    nb::list found;
    for (const BackendInfo& backend : without_gil(backends))
      found.append(nb::make_tuple(backend.name, backend.devices, backend.problem));
    return found;
  });
}

/// It is called around every small piece of work that is timed, so it takes the quickest way in.
PyObject* evaluate(PyObject* /*module*/, PyObject* const* objects, Py_ssize_t count) try {
  const std::span given(objects, count);
  // A scalar whose value is known has no work behind it.
  const auto is_known = [](PyObject* object) {
    return array_object(object) != nullptr && array_object(object)->immediate;
  };
  if (const Array* only = count == 1 && !is_known(given[0]) ? array_in(given[0]) : nullptr) {
    without_gil<WithoutGilIfWorking>([x = *only] { eval(x); });
    Py_RETURN_NONE;
  }
  Arguments arguments("eval", given);
  std::vector<Array> arrays;
  for (PyObject* object : given) {
    if (!is_known(object)) arrays.push_back(arguments.array(object));
  }
  without_gil([&] { eval(arrays); });
  Py_RETURN_NONE;
} catch (...) {
  raise_in_python();
  return nullptr;
}

}  // namespace

void define_runtime(nb::module_& module) {
  detail::set_warning_handler(warn_in_python);
  define_devices(module);
  module.attr("version") = std::string(version());
  static PyMethodDef evaluation{
      "eval", reinterpret_cast<PyCFunction>(reinterpret_cast<AnyFunction>(evaluate)), METH_FASTCALL,
      "eval($module, /, *arrays)\n--\n\nStarts the pending work behind these arrays. Reading an array does "
      "this by "
      "itself.\n\nElementwise results of one shape are computed in one pass, and so is the work that they "
      "share."};
  module.attr("eval") = nb::steal(PyCFunction_NewEx(&evaluation, module.ptr(), nb::str("trine").ptr()));
  module.def("warm_up", [](nb::handle function) {
    const WithoutGil released;
    warm_up([&] { with_gil([&] { function(); }); });
  });
  define(module, "synchronize", synchronize);
  define(module, "finish_compiling", finish_compiling);
  define(module, "trim_memory", trim_memory);
  define(module, "clear_caches", clear_caches);
  define(module, "reset_peak_bytes", reset_peak_bytes);
  module.def("stats", [] {
    const Stats counts = stats();
    nb::dict named;
    named["launches"] = counts.launches;
    named["compiles"] = counts.compiles;
    named["bytes_in_use"] = counts.bytes_in_use;
    named["peak_bytes"] = counts.peak_bytes;
    named["bytes_uploaded"] = counts.bytes_uploaded;
    named["bytes_downloaded"] = counts.bytes_downloaded;
    named["launches_validated"] = counts.launches_validated;
    named["kernels_loaded"] = counts.kernels_loaded;
    named["recordings"] = counts.recordings;
    named["recording_bytes"] = counts.recording_bytes;
    named["replays"] = counts.replays;
    return named;
  });
  module.def("run_command", [](const std::vector<std::string>& words) {
    return without_gil([&] { return tools::run_command(words); });
  });
  module.def("reset_affinity", [] {
    const Affinity affinity = reset_affinity();
    return nb::make_tuple(affinity.cpus, affinity.widened, affinity.reason);
  });
}

}  // namespace trine::python
