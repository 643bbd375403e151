#pragma once

#include "python/src/calls.hpp"

namespace trine::python {

/// `x[key]`: a view, unless the key has arrays or picks a single element.
Array get_item(nb::handle x, nb::handle key);
void set_item(nb::handle x, nb::handle key, nb::handle values);
void add_to_items(nb::handle x, nb::handle key, nb::handle values);

}  // namespace trine::python
