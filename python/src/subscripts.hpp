#pragma once

#include "python/src/calls.hpp"

namespace trine::python {

/// `x[key]`: a view, a copy if the key has arrays, or a scalar if it has only an integer for each axis.
nb::object get_item(nb::handle x, nb::handle key);
void set_item(nb::handle x, nb::handle key, nb::handle values);
/// A ufunc's `at`. The values are None for a function of one operand.
void update_items(ufunc::Function function, nb::handle x, nb::handle key, nb::handle values);

}  // namespace trine::python
