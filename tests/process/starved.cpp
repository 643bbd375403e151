#include "tests/helpers.hpp"
#include "tests/process/command.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("starved");

std::string starved(const std::string& variables, const std::string& job) {
  const TemporaryDirectory directory;
  return run_bash("TRINE_BACKEND=" + default_device().name() + " " + variables + " " +
                  program("tests/trine-starved") + " " + directory.path() + " " + job);
}

TEST_CASE("whichever allocation fails, nothing is lost or leaked") {
  CHECK_EQ(starved("TRINE_JIT=never", ""), "25 survived");
  for (const std::string job : {"fusion", "kernels"})
    CHECK_EQ(starved("TRINE_JIT=always", job), "1 survived");
}

TEST_CASE("nor is anything while work is being ordered among streams") {
  if (default_device().name() != "serial") return;
  const std::string queued = "TRINE_BACKEND=queued TRINE_PLUGIN_PATH=" + built("tests");
  CHECK_EQ(starved(queued, "streams"), "1 survived");
  CHECK_EQ(starved(queued, "beside-a-stream"), "25 survived");
}

TEST_CASE("a CPU backend whose start ran out of memory can be started again") {
  // Each of hundreds of processes would spend half a second on starting CUDA.
  if (default_device().uses_host_memory()) CHECK_EQ(starved("", "first-use"), "");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
