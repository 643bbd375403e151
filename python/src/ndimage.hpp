#pragma once

#include <nanobind/nanobind.h>

namespace trine::python {

/// Images of any rank, and the smoothing filters for signals that rest on them.
void define_ndimage(nanobind::module_& module);

}  // namespace trine::python
