// Shared with the Python extension, which is always built with the library. It is not installed.
#pragma once

#include <string>

#include <trine/export.hpp>

namespace trine::detail {

/// Tells the user of a fallback, whatever TRINE_LOG says: through the handler, or else on standard error.
void warn(const std::string& message);

/// Returns whether it took the warning. It may be called on any thread, and with the library's locks held.
using WarningHandler = bool (*)(const std::string& message);
TRINE_API void set_warning_handler(WarningHandler handler);

}  // namespace trine::detail
