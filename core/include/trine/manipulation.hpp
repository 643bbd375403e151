#pragma once

#include <cstdint>
#include <optional>

#include <trine/array.hpp>

namespace trine {

/// A view if the strides allow one, otherwise a copy. One extent may be -1, to be worked out.
TRINE_API Array reshape(Array x, const Shape& shape);
/// A view whose axis `i` is `x`'s axis `axes[i]`.
TRINE_API Array permute_dims(Array x, const Shape& axes);
/// A view with the axes reversed.
TRINE_API Array transpose(Array x);
/// A view with a new axis of extent 1.
TRINE_API Array expand_dims(Array x, std::int64_t axis);
/// A read-only view.
TRINE_API Array broadcast_to(Array x, const Shape& shape);
/// A view of the real parts.
TRINE_API Array real(Array x);
/// A view of the imaginary parts; zeros if `x` is not complex.
TRINE_API Array imag(Array x);

/// A row-major copy.
TRINE_API Array copy(Array x);
/// A copy in another dtype. Floats saturate when cast to integers, and NaN gives 0.
TRINE_API Array astype(Array x, DType dtype);

/// Picks along `axis`, or without one from the flattened array, by integer `indices` of any shape; negative
/// ones count from the end. An index out of range throws IndexError when the result, or anything computed
/// from it, is read.
TRINE_API Array take(Array x, Array indices, std::optional<std::int64_t> axis = std::nullopt);

}  // namespace trine
