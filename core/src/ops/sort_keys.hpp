#pragma once

#include <trine/array.hpp>

namespace trine::detail {

/// Unsigned integers that ascend as `sort` orders the elements, which must not be complex.
Array sort_keys(Array x);

}  // namespace trine::detail
