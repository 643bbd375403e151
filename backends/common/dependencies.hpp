// What a backend says of the outside libraries and compilers that it uses.
#pragma once

#include <stdexcept>
#include <string>

#include <dlfcn.h>

#include "backends/common/plugin_support.hpp"
#include "backends/common/tiers.hpp"
#include "support/files.hpp"

namespace trine::plugin {

struct Dependency {
  const char* role;
  std::string description;
};

/// Fills `list_dependencies` from a function that gives them.
template <auto list>
void use_dependencies(trine_backend& table) {
  table.list_dependencies = [](trine_queue* /*queue*/, void (*receive)(void*, const char*, const char*),
                               void* context) {
    return guarded([&] {
      for (const Dependency& each : list()) receive(context, each.role, each.description.c_str());
    });
  };
}

/// For a description, which must not fail for a missing library or a bad setting.
template <class Describe>
std::string text_or_reason(const Describe& describe, const std::string& heading = "") {
  try {
    return describe();
  } catch (const std::runtime_error& reason) {
    return heading + reason.what();
  }
}

/// What `describe` says of the backend's compiler, or why there is none.
template <class Describe>
std::string describe_compiler(const Describe& describe) {
  const auto if_allowed = [&] {
    if (jit_mode() == JitMode::never) throw std::runtime_error("TRINE_JIT is never");
    return describe();
  };
  return text_or_reason(if_allowed, "none, so kernels are interpreted: ");
}

/// The file of the loaded library that holds this function.
template <class Function>
std::string file_of(Function* function) {
  Dl_info library{};
  return dladdr(reinterpret_cast<const void*>(function), &library) != 0
             ? support::real_path(library.dli_fname)
             : "";
}

}  // namespace trine::plugin
