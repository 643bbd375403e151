#include "runtime/warnings.hpp"

#include <atomic>
#include <cstdio>

namespace trine::detail {
namespace {

std::atomic<WarningHandler> current_handler{nullptr};

}  // namespace

void warn(const std::string& message) {
  const WarningHandler handler = current_handler;
  if (handler == nullptr || !handler(message)) std::fprintf(stderr, "trine: warning: %s\n", message.c_str());
}

void set_warning_handler(WarningHandler handler) { current_handler = handler; }

}  // namespace trine::detail
