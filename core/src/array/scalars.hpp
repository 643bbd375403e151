// NumPy's immutable scalars, such as `x[0]` and `x.sum()`, for the Python extension. It is not installed.
//
// A scalar is a read-only 0-d array whose element no writable handle can reach. The views that are taken of
// it are read-only too, and carry its mark, so that a binding can hand out a copy in their place.
#pragma once

#include <trine/array.hpp>
#include <trine/export.hpp>

namespace trine::detail {

/// The scalar with the present value of a 0-d array.
TRINE_API Array as_scalar(Array x, bool is_element = false);

/// Whether it is a scalar, or a view of one other than a broadcast.
TRINE_API bool views_scalar(const Array& x);
/// Whether that scalar is a copy of an array's element, so that a write to it would be meant for the array.
TRINE_API bool views_element(const Array& x);

}  // namespace trine::detail
