#include "runtime/log.hpp"

#include <cstdio>

#include "base/fail.hpp"
#include "support/text.hpp"

namespace trine::detail {

bool logging() {
  static const bool enabled = support::parse_switch(support::setting("TRINE_LOG")).value_or(false);
  return enabled;
}

void check_log_setting() {
  const std::string value = support::setting("TRINE_LOG");
  if (!support::parse_switch(value).has_value()) fail<ValueError>("TRINE_LOG: '{}' is not 1 or 0", value);
}

void log(std::string_view message) {
  if (logging()) std::fprintf(stderr, "trine: %.*s\n", static_cast<int>(message.size()), message.data());
}

}  // namespace trine::detail
