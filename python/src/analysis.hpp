#pragma once

#include <nanobind/nanobind.h>

namespace trine::python {

/// Tensor products, calculus, polynomials, sets, summaries and sequences.
void define_analysis(nanobind::module_& module);

}  // namespace trine::python
