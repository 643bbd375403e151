#pragma once

#include <cstdint>
#include <vector>

#include "graph/draft.hpp"

namespace trine::detail {

/// One block for all of a draft's temporaries, and one for its constants.
struct Arenas {
  std::vector<std::int64_t> offsets;  ///< For each buffer of those two roles.
  std::int64_t temporary_bytes = 0;
  std::int64_t constant_bytes = 0;
};

/// Temporaries share memory unless some level, or what lies between two, uses both.
Arenas lay_out_buffers(const Draft& draft);

}  // namespace trine::detail
