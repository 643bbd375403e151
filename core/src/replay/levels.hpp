#pragma once

#include "graph/draft.hpp"

namespace trine::detail {

/// Puts each list of commands in levels. A command is in the first level that follows all those with a
/// command on which it depends, so the iterations of a loop that are independent come to lie side by side.
void sort_into_levels(Draft& draft);

}  // namespace trine::detail
