// The checks of `trine check`. Each works on the default device, and throws if it finds a fault.
#pragma once

#include <span>

namespace trine::tools {

struct Check {
  const char* name;
  void (*run)();
};

std::span<const Check> checks();

}  // namespace trine::tools
