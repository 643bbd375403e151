#pragma once

#include <string_view>

namespace trine::detail {

/// Whether TRINE_LOG asks for a log.
bool logging();
/// Apart from the others, which are called where nothing may throw.
void check_log_setting();
void log(std::string_view message);

}  // namespace trine::detail
