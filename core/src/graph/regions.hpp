// Whether two strided views of memory meet.
#pragma once

#include <cstdint>

#include "graph/storage.hpp"

namespace trine::detail {

/// A View that refers to its lists, and so costs nothing to make.
struct Region {
  Region(const Storage& owner, std::int64_t start, const Shape& extents, const Shape& steps, DType type)
      : storage(owner), offset(start), shape(extents), strides(steps), dtype(type) {}
  Region(const View& view) : Region(*view.storage, view.offset, view.shape, view.strides, view.dtype) {}

  const Storage& storage;
  std::int64_t offset;
  const Shape& shape;
  const Shape& strides;
  DType dtype;
};

/// Borrowed memory may be part of another storage.
inline bool may_share_memory(const Storage& a, const Storage& b) {
  return &a == &b || a.borrowed || b.borrowed;
}

/// Whether two storages that other code can see lie partly in the same memory.
inline bool blocks_overlap(const Storage& a, const Storage& b) {
  const auto first = reinterpret_cast<std::uintptr_t>(a.data);
  const auto second = reinterpret_cast<std::uintptr_t>(b.data);
  return a.exposed && b.exposed && first < second + static_cast<std::uint64_t>(b.bytes) &&
         second < first + static_cast<std::uint64_t>(a.bytes);
}

/// Whether the two have a byte in common. Views that interleave, such as two columns of a matrix, do not. It
/// says yes if the search would take more steps than it is given.
bool may_overlap(const Region& a, const Region& b, int steps = 1 << 20);
/// Enough for any two slices of one array, and little beside a launch.
constexpr int quick_search = 64;

/// Whether the same indices lead to the same element in both.
bool same_elements(const Region& a, const Region& b);

}  // namespace trine::detail
