// Which results are scalars. As in NumPy, an element or a full reduction is one: it can be hashed, and `+=`
// binds its name to a new one. Any other 0-d array is written in place.
#pragma once

#include <string_view>

#include "python/src/calls.hpp"

namespace trine::python {

bool is_scalar(nb::handle object);

/// Whether a 0-d result of the function with this name is a scalar.
bool gives_scalars(std::string_view function);

/// A result as Python gets it: a scalar if it is 0-d and `scalars` is true. A view that would add axes to a
/// scalar becomes an array of its own. It may run work.
Array finished(Array result, bool scalars = true);
/// The same for a new Array object, or for a new tuple of them. Anything else stays as it is.
nb::object finished(nb::object result, bool scalars = true);

}  // namespace trine::python
