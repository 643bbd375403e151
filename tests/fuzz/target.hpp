// The entry point of a libFuzzer target. A parser may refuse its input, but only with one of our errors.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include <trine/error.hpp>

namespace trine::test {
void parse(std::string_view input);
}

// The name is libFuzzer's, and each program includes this once.
// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t count) {
  try {
    trine::test::parse({bytes, count});
  } catch (const trine::Error&) {
    // That is a refusal.
  }
  return 0;
}
