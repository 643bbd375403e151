#pragma once

#include <nanobind/nanobind.h>

namespace trine::python {

/// The special functions that are not elementwise, and the solvers of <trine/solvers.hpp>.
void define_special(nanobind::module_& module);

}  // namespace trine::python
