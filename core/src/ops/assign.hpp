#pragma once

#include <optional>

#include "array/state.hpp"
#include "graph/evaluate.hpp"

namespace trine::detail {

/// Throws ValueError for a read-only array.
void require_writable(const Array& target, const char* operation);

/// The values as an array of the target's dtype that broadcasts to `shape`.
Array values_for(const Array& target, const Shape& shape, Operand& values, const char* operation);

/// Writes a result of `values_for` to elements of a storage of which the caller holds a handle.
void overwrite(const View& target, Array source, const char* operation,
               const std::optional<Scatter>& scatter = std::nullopt);

/// Throws TypeError unless a result of this dtype may be stored back into the target, by NumPy's "same kind"
/// rule.
void require_same_kind(const Array& target, DType result, const char* operation);

}  // namespace trine::detail
