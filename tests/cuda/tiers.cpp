#include "support/files.hpp"
#include "tests/helpers.hpp"
#include "tests/process/command.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("tiers");

std::string on_cuda(const std::string& variables, const std::string& name) {
  return run_scenario("TRINE_BACKEND=cuda " + variables, name);
}

TEST_CASE("both tiers give the same bits") {
  const std::string interpreted = on_cuda("TRINE_JIT=never", "digest");
  CHECK_LE(interpreted.size(), 16);
  CHECK_EQ(on_cuda("TRINE_JIT=always", "digest"), interpreted);
  CHECK_EQ(on_cuda("TRINE_JIT=auto", "digest"), interpreted);
  CHECK_HAS(on_cuda("TRINE_JIT=sometimes", "compiles"),
            "TRINE_JIT: 'sometimes' is not auto, always or never");
}

TEST_CASE("only repeated work is compiled, once, and not again in the next process") {
  const TemporaryDirectory cache;
  const std::string variables = "TRINE_CACHE_DIR=" + cache.path();
  CHECK_EQ(on_cuda(variables + " TRINE_JIT=never", "compiles-behind"), "9900.0 0");
  CHECK_EQ(on_cuda(variables, "compiles-behind"), "9900.0 1");
  CHECK_EQ(on_cuda(variables, "compiles-behind"), "9900.0 0");
}

TEST_CASE("a cache that is raced for, damaged or unusable costs only a compile") {
  const TemporaryDirectory cache;
  const std::string always = "TRINE_JIT=always TRINE_CACHE_DIR=";
  const std::string one_run =
      "TRINE_BACKEND=cuda " + always + cache.path() + " " + built("tests/trine-scenario") + " compiles";
  CHECK_EQ(run_bash("for i in $(seq 16); do echo \"$(" + one_run + ")\" & done | grep -cE '^22 [01]$'"),
           "16");
  const std::vector<std::string> entries = support::list_directory(cache.path());
  REQUIRE_EQ(entries.size(), 1);
  CHECK_EQ(run_bash(one_run), "22 0");
  CHECK_EQ(run_bash("truncate -s -100 " + cache.path() + "/" + entries[0] + "; " + one_run), "22 1");
  CHECK_EQ(run_bash(one_run), "22 0");
  CHECK_EQ(on_cuda(always + cache.write("a-file", ""), "compiles"), "22 1");
}

TEST_CASE("a forked child is refused the GPU, and has the CPU") {
  const std::string output = on_cuda("", "fork-after-work");
  CHECK_HAS(output, "start workers with spawn");
  CHECK(output.ends_with(" 1000000"));
  CHECK_EQ(on_cuda("", "fork-then-serial"), "5.0");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
