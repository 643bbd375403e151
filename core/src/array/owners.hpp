// What a front end needs to tell which array another is a view of.
#pragma once

#include <trine/array.hpp>
#include <trine/export.hpp>

namespace trine::detail {

/// Whether `owner` has each byte of the memory that `x` lies in, once.
TRINE_API bool owns_memory_of(const Array& owner, const Array& x);
/// All of the memory that `x` lies in, as a vector of its dtype.
TRINE_API Array all_memory_of(const Array& x);

}  // namespace trine::detail
