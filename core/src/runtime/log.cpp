#include "runtime/log.hpp"

#include <cstdio>

#include "support/text.hpp"

namespace trine::detail {

bool logging() {
  static const bool enabled = [] {
    const std::string value = support::setting("TRINE_LOG");
    return !value.empty() && value != "0" && value != "off" && value != "false";
  }();
  return enabled;
}

void log(std::string_view message) {
  if (logging()) std::fprintf(stderr, "trine: %.*s\n", static_cast<int>(message.size()), message.data());
}

}  // namespace trine::detail
