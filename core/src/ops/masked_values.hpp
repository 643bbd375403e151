// Masked values: `x[mask]`, and elementwise functions of such, before anything has needed their length.
//
// One is a deferred array that holds a mask and an expression over snapshots of the mask's shape. A reduction
// or a store through an equal mask *expands* it: the expression is computed at every point, and the mask
// leaves out those that do not count. Any other use *compacts* it: the snapshots are gathered, and the
// expression is computed at the picked points alone. So `x[k] = x[k] ** 2 + y[k]` is one masked store, while
// `sort(exp(x[k]))` takes no exponential in vain.
//
// No step of an expression can fail, since elements that are not picked must raise nothing.
#pragma once

#include <initializer_list>
#include <optional>

#include "array/state.hpp"
#include "ops/apply.hpp"

namespace trine::detail {

/// `x[mask]`, for a mask of the shape of `x`, unless it must be compacted at once.
std::optional<Array> masked_value(const Array& x, const Array& mask);

/// The result as a masked value, if some arguments are such, with equal masks, and the others have no axes.
std::optional<Array> apply_masked(const Signature& signature, std::initializer_list<Use> uses);

/// Does what `copyto` does, and returns true, if both are masked values with equal masks.
bool store_masked(const Array& target, const Array& result, const char* operation);

/// If `x` is a masked value, rebinds it to its values at every point of the mask, and returns the mask.
std::optional<Array> expand(Array& x);

/// Expands `x` only if its mask equals this one, and says whether it did.
bool expand_over(const Array& mask, Array& x);

}  // namespace trine::detail
