#include "support/files.hpp"
#include "tests/helpers.hpp"
#include "tests/process/command.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("tiers");

std::string here(const std::string& variables, const std::string& name) {
  return run_scenario("TRINE_BACKEND=" + default_device().name() + " " + variables, name);
}

bool on_gpu() { return !default_device().uses_host_memory(); }

TEST_CASE("both tiers give the same bits") {
  const std::string interpreted = here("TRINE_JIT=never", "digest");
  CHECK_LE(interpreted.size(), 16);
  CHECK_EQ(here("TRINE_JIT=always", "digest"), interpreted);
  CHECK_EQ(here("TRINE_JIT=auto", "digest"), interpreted);
  CHECK_HAS(here("TRINE_JIT=sometimes", "compiles"), "TRINE_JIT: 'sometimes' is not auto, always or never");
}

TEST_CASE("only repeated work is compiled, once, and not again in the next process") {
  const TemporaryDirectory cache;
  const std::string variables = "TRINE_CACHE_DIR=" + cache.path();
  CHECK_EQ(here(variables + " TRINE_JIT=never", "compiles-behind"), "9900 0");
  CHECK_EQ(here(variables, "compiles-behind"), on_gpu() ? "9900 1" : "9900 0");
  CHECK_EQ(here(variables, "compiles-behind"), "9900 0");
  // The sums of the first 100 and 200 triangular numbers, from 0; the second doubled.
  CHECK_EQ(here(variables, "loop-compiles-behind"), "166650 2666600 1");
  CHECK_EQ(here(variables, "loop-compiles-behind"), "166650 2666600 0");
}

TEST_CASE("on the CPU, a compiler that is missing or fails costs only speed, and is reported") {
  if (on_gpu()) return;
  const TemporaryDirectory cache;
  for (const std::string without :
       {"PATH=/nowhere", "TRINE_CC=absent-cc", "TRINE_CC=false", "TMPDIR=/nowhere"}) {
    const std::string variables = "TRINE_CACHE_DIR=" + cache.path() + " " + without;
    CHECK_EQ(here(variables, "loop-compiles-behind 2>/dev/null"), "166650 2666600 0");
    CHECK_HAS(here(variables, "loop-compiles-behind"), "trine: warning: a kernel stays interpreted");
    CHECK_EQ(here(variables + " TRINE_JIT=never", "loop-compiles-behind"), "166650 2666600 0");
  }
  // This scenario has two kernels.
  const std::string failing = "TRINE_CACHE_DIR=" + cache.path() + " TRINE_CC=false";
  CHECK_EQ(here(failing, "two-loops 2>&1 | grep -c 'trine: warning: .*false failed'"), "1");
  CHECK_EQ(here(failing + " TRINE_LOG=1", "two-loops 2>&1 | grep -c 'trine: a kernel stays interpreted'"),
           "2");
  CHECK_HAS(here("TRINE_JIT=always TRINE_CC=absent-cc", "compiles"),
            "TRINE_CC: 'absent-cc' is not a program");
  if (forked_threads_work())
    CHECK_EQ(here("TRINE_CACHE_DIR=" + cache.path(), "compiles-in-child"), "166650 2666600 2");
}

TEST_CASE("a cache that is raced for, damaged or unusable costs only a compile") {
  const TemporaryDirectory cache;
  const std::string always = "TRINE_JIT=always TRINE_CACHE_DIR=";
  const std::string one_run = "TRINE_BACKEND=" + default_device().name() + " " + always + cache.path() + " " +
                              program("tests/trine-scenario") + " compiles";
  CHECK_EQ(run_bash("for i in $(seq 16); do echo \"$(" + one_run + ")\" & done | grep -cE '^22 [01]$'"),
           "16");
  const std::vector<std::string> entries = support::list_directory(cache.path());
  REQUIRE_EQ(entries.size(), 1);
  CHECK_EQ(run_bash(one_run), "22 0");
  CHECK_EQ(run_bash("truncate -s -100 " + cache.path() + "/" + entries[0] + "; " + one_run), "22 1");
  CHECK_EQ(run_bash(one_run), "22 0");
  CHECK_EQ(here(always + cache.write("a-file", ""), "compiles"), "22 1");
}

TEST_CASE("a cache that is read-only is still read, and one that others can write is not") {
  const TemporaryDirectory cache;
  const auto with_mode = [&](const std::string& mode) {
    REQUIRE_EQ(run_bash("chmod -R " + mode + " " + cache.path()), "");
    return here("TRINE_JIT=always TRINE_CACHE_DIR=" + cache.path(), "compiles-unprivileged");
  };
  CHECK_EQ(with_mode("500"), "22 1");
  CHECK(support::list_directory(cache.path()).empty());
  CHECK_EQ(with_mode("700"), "22 1");
  CHECK_EQ(with_mode("500"), "22 0");
  CHECK_EQ(with_mode("770"), "22 1");
  CHECK_EQ(with_mode("707"), "22 1");
  CHECK_EQ(with_mode("700"), "22 0");
}

TEST_CASE("a forked child is refused the GPU, and has the CPU") {
  if (!on_gpu()) return;
  const std::string output = here("", "fork-after-work");
  CHECK_HAS(output, "start workers with spawn");
  CHECK(output.ends_with(" 1000000"));
  CHECK_EQ(here("", "fork-then-serial"), "5");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
