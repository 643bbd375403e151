#pragma once

#include <string_view>

namespace trine::detail {

/// Whether TRINE_LOG asks for a log.
bool logging();
void log(std::string_view message);

}  // namespace trine::detail
