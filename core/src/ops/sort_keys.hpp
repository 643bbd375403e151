// What sorting and partitioning share.
#pragma once

#include <cstdint>

#include <trine/array.hpp>

namespace trine::detail {

enum class Wanted : std::uint8_t { elements, positions };

/// Unsigned integers that ascend as `sort` orders the elements, which must not be complex.
Array sort_keys(Array x);

/// The `argsort` of a vector of random uint64. Their high halves seldom tie, so it sorts only those, in less
/// time and memory.
Array argsort_of_random(Array words, const char* operation);

}  // namespace trine::detail
