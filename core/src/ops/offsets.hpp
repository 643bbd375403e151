// Gathers and scatters by int64 offsets that are known to be in range.
#pragma once

#include "array/state.hpp"

namespace trine::detail {

/// At each point of the views' one shape, the element that lies its offset past its origin.
Array gather_offsets(const View& origins, const View& offsets, Shape order, const char* operation);

/// The elements at these row-major positions, in their shape.
Array gather_at(Array table, Array positions, const char* operation);

/// The offsets of the elements at these row-major positions, in an array of this shape and these strides.
Array offsets_at(const Array& positions, const Shape& shape, const Shape& strides);

/// Writes values, which broadcast to the positions' shape, to a 1-d array. They may meet in any order.
void scatter_at(const Array& target, Array positions, Array values, trine_update kind, const char* operation);

/// `take_along_axis` along the last axis, for positions that are in range. The other axes must agree.
Array gather_along_rows(const Array& rows, Array positions, const char* operation);

}  // namespace trine::detail
