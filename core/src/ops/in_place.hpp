// Results that go into existing arrays, for the Python extension too. It is not installed.
#pragma once

#include <span>

#include <trine/array.hpp>
#include <trine/export.hpp>

namespace trine::detail {

/// `x[indices] = values`. It does nothing if the values are those very elements, as they are when Python ends
/// `x[indices] += y` with this assignment.
TRINE_API void assign_to_view(const Array& x, std::span<const Index> indices, Operand values);

using BinaryFunction = Array (*)(Operand, Operand);

/// `copyto(target, function(a, b))`, but tiny arithmetic makes no array in between.
TRINE_API void store_result(const Array& target, BinaryFunction function, Operand a, Operand b,
                            const char* operation = "copyto");

/// `function(a, b)`, or nothing if that has been written to the target, as `apply` may do.
Array apply_into(const Array& target, BinaryFunction function, Operand& a, Operand& b);

}  // namespace trine::detail
