#pragma once

#include "graph/storage.hpp"

namespace trine::detail {

/// Whether two views of stored memory have a byte in common. Unlike `may_overlap`, it clears views that
/// interleave, such as two columns of a matrix. It says yes if the search would take long.
bool share_bytes(const View& a, const View& b);
/// Whether the same indices lead to the same element in both.
bool same_elements(const View& a, const View& b);

}  // namespace trine::detail
