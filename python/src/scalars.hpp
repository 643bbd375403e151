// Which results are scalars. As in NumPy, an element or a full reduction is one: it can be hashed, and `+=`
// binds its name to a new one. Any other 0-d array is written in place.
#pragma once

#include <string_view>

#include "python/src/calls.hpp"

namespace trine::python {

bool is_scalar(nb::handle object);

/// Whether a 0-d result of the function with this name is a scalar.
bool gives_scalars(std::string_view function);

}  // namespace trine::python
