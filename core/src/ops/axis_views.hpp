#pragma once

#include <cstddef>
#include <vector>

#include <trine/array.hpp>

namespace trine::detail {

/// The view with `index` at this axis, and all of the others.
inline Array along(const Array& x, std::size_t axis, Index index) {
  std::vector<Index> indices(axis, Slice{});
  indices.push_back(index);
  return x[indices];
}

}  // namespace trine::detail
