// Plans reductions of rows together with what follows them, as in a softmax or a normalisation.
#pragma once

#include <vector>

#include "graph/fuser.hpp"

namespace trine::detail {

/// The stages that fill `storage`, for which `fuse` asked for `needed` first. Without any, `needed` is what
/// should be filled first; it may have been changed. Needs the RuntimeLock.
std::vector<Plan> plan_rows(Storage& storage, Storage*& needed);

}  // namespace trine::detail
