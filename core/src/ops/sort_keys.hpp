// What sorting and partitioning share.
#pragma once

#include <cstdint>

#include <trine/array.hpp>

namespace trine::detail {

enum class Wanted : std::uint8_t { elements, positions };

/// Unsigned integers that ascend as `sort` orders the elements, which must not be complex.
Array sort_keys(Array x);

}  // namespace trine::detail
