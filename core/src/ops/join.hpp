#pragma once

#include <cstddef>
#include <vector>

#include "array/state.hpp"

namespace trine::detail {

/// The pieces, one after another along the axis, as a new array of this shape, memory order and dtype.
Array joined_along(std::size_t axis, std::vector<Array> pieces, const Shape& shape, const Shape& order,
                   DType dtype, const char* operation);

}  // namespace trine::detail
