#include "tests/helpers.hpp"
#include "tests/process/command.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("exit");

TEST_CASE("exit is clean with an array in a global, and at any point of a background compile") {
  for (int delay = 0; delay < 120; delay += 15) {
    for (const std::string name : {"global-at-exit", "global-at-exit-from-thread"}) {
      const TemporaryDirectory cache;
      const std::string variables =
          "TRINE_JIT=auto TRINE_BACKEND=" + default_device().name() + " TRINE_CACHE_DIR=" + cache.path();
      CHECK_EQ(run_scenario(variables + " TRINE_TEST_DELAY=" + std::to_string(delay), name), "done");
    }
  }
}

TEST_CASE("compilers and libraries leave the process's signal handlers alone") {
  const TemporaryDirectory cache;
  const std::string variables =
      "TRINE_JIT=auto TRINE_BACKEND=" + default_device().name() + " TRINE_CACHE_DIR=" + cache.path();
  CHECK_EQ(run_scenario(variables, "signal-handlers"), "changed:");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
