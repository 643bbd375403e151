#pragma once

#include <nanobind/nanobind.h>

namespace trine::python {

void define_arrangement(nanobind::module_& module);

}  // namespace trine::python
