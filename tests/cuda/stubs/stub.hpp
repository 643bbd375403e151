// What the stubs of NVIDIA's libraries share. They run no kernel, so they show what is called, and not
// results.
//
// STUB_CALLS    A file that gets a line for each call.
// STUB_LACKS    Functions that cannot be found, with commas between them.
#pragma once

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include "support/text.hpp"

namespace trine::stub {

using AnyFunction = void (*)();

inline int setting(const char* variable, int otherwise) {
  return static_cast<int>(support::parse_integer(support::setting(variable)).value_or(otherwise));
}

/// Returns success, which is 0 in every library.
inline int record(const std::string& call) {
  if (FILE* file = std::fopen(support::environment("STUB_CALLS").c_str(), "a")) {
    std::fprintf(file, "%s\n", call.c_str());
    std::fclose(file);
  }
  return 0;
}

inline bool lacks(const char* name) {
  return std::ranges::count(support::split(support::environment("STUB_LACKS"), ","), name) > 0;
}

}  // namespace trine::stub

// Exports a lambda, which may leave out its last parameters. The symbol is an indirect function: `dlsym` asks
// a resolver for its address, and that can answer null.
#define STUB(name, ...)                                                                                      \
  extern "C" trine::stub::AnyFunction resolve_##name() {                                                     \
    return trine::stub::lacks(#name) ? nullptr : reinterpret_cast<trine::stub::AnyFunction>(+(__VA_ARGS__)); \
  }                                                                                                          \
  extern "C" __attribute__((ifunc("resolve_" #name))) void name()

// Exports a function that only records its call.
#define RECORDED(name) STUB(name, [] { return trine::stub::record(#name); })
