#include <nanobind/stl/optional.h>

#include "python/src/calls.hpp"

namespace trine::python {

void define_validation(nb::module_& module) {
  // `run` takes a device, and returns a sequence of arrays.
  module.def("validate", [](const nb::callable& run, double rtol, std::optional<double> atol) {
    const auto results = [&] {
      const Device device = default_device();
      return with_gil(
          [&] { return Arguments("validate", {}).as<std::vector<Array>>(run(to_python(device))); });
    };
    const ValidationReport report =
        without_gil([&] { return validate(results, {.rtol = rtol, .atol = atol}); });
    nb::list comparisons;
    for (const Comparison& each : report.comparisons) {
      comparisons.append(nb::make_tuple(to_python(each.device), each.result, each.agrees,
                                        each.largest_difference, to_python(each.description)));
    }
    return nb::make_tuple(comparisons, to_python(to_string(report)));
  });
}

}  // namespace trine::python
