#pragma once

#include <nanobind/nanobind.h>

namespace trine::python {

/// Sparse matrices and their solvers, as the submodule `sparse`.
void define_sparse(nanobind::module_& module);

}  // namespace trine::python
