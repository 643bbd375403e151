// Writes through subscripts, for the Python extension. It is not installed.
#pragma once

#include <span>

#include <trine/array.hpp>
#include <trine/export.hpp>

namespace trine::detail {

/// `x[indices] = values`. It does nothing if the values are those very elements, as they are when Python ends
/// `x[indices] += y` with this assignment.
TRINE_API void assign_to_view(const Array& x, std::span<const Index> indices, Operand values);

}  // namespace trine::detail
