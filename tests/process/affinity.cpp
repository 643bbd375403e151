#include <algorithm>

#include "runtime/system_limits.hpp"
#include "tests/helpers.hpp"
#include "tests/process/command.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("affinity");

int cpu_count() { return static_cast<int>(reset_affinity().cpus.size()); }
std::string first_cpu() { return std::to_string(reset_affinity().cpus[0]); }
std::string on_openmp(const std::string& prefix, const std::string& name) {
  return run_scenario("TRINE_BACKEND=openmp " + prefix, name);
}

std::string ran_on(int threads, int caller) {
  return std::to_string(threads) + " threads ran on " + std::to_string(threads) + " CPUs; the caller has " +
         std::to_string(caller);
}
std::string everywhere() {
  return ran_on(std::min(cpu_count(), detail::SystemLimits().cpu_quota()), cpu_count());
}

// Under a launcher of its own, the suite could not show what happens without one.
constexpr const char* no_launcher =
    "env -u SLURM_STEP_ID -u SLURM_CPU_BIND -u OMPI_COMM_WORLD_RANK -u PMI_RANK -u PMIX_RANK";

TEST_CASE("a process that another library pinned computes on all its CPUs") {
  for (const std::string name : {"unpinned", "pinned-before-load", "pinned-after-load", "pinned-with-workers",
                                 "pinned-after-work", "first-used-by-pinned-worker"}) {
    CAPTURE(name);
    CHECK_EQ(on_openmp(no_launcher, name), everywhere());
  }
}

TEST_CASE("a pin that the user asked for stays") {
  CHECK_EQ(on_openmp("taskset -c " + first_cpu(), "unpinned"), ran_on(1, 1));
  // The emulator's thread is not pinned, and so shows what the launcher gave.
  if (!emulated()) CHECK_EQ(on_openmp("OMPI_COMM_WORLD_RANK=0", "pinned-before-load"), ran_on(1, 1));
  CHECK_EQ(on_openmp("", "pinned-worker"), "1");
  for (const std::string name : {"pinned-before-load", "pinned-after-load", "pinned-after-work"}) {
    CHECK_EQ(on_openmp("TRINE_AFFINITY=keep", name), ran_on(1, 1));
  }
  // The pin is inherited from a shell that has it too.
  CHECK_EQ(run_bash("taskset -p -c " + first_cpu() + " $$ >/dev/null\nTRINE_BACKEND=openmp " +
                    program("tests/trine-scenario") + " unpinned; true"),
           ran_on(1, 1));
}

TEST_CASE("TRINE_AFFINITY=all overrides a launcher") {
  CHECK_EQ(on_openmp("TRINE_AFFINITY=all taskset -c " + first_cpu(), "unpinned"),
           on_openmp("TRINE_AFFINITY=all", "unpinned"));
}

TEST_CASE("with OpenMP places, every CPU works and no mask is changed") {
  CHECK_EQ(on_openmp("OMP_PROC_BIND=true", "unpinned"),
           ran_on(std::min(cpu_count(), detail::SystemLimits().cpu_quota()), 1));
}

TEST_CASE("reset_affinity frees the processes that are started afterwards") {
  const std::string count = std::to_string(cpu_count());
  CHECK_EQ(run_scenario("", "reset-then-fork"), count + (cpu_count() > 1 ? " 1 " : " 0 ") + count);
}

TEST_CASE("the user's thread count is a limit") {
  CHECK_EQ(on_openmp("TRINE_NUM_THREADS=1", "unpinned"), ran_on(1, cpu_count()));
  CHECK_EQ(on_openmp("OMP_NUM_THREADS=1", "pinned-before-load"), ran_on(1, cpu_count()));
  CHECK_EQ(on_openmp("TRINE_NUM_THREADS=9999 OMP_NUM_THREADS=1", "unpinned"), everywhere());
  CHECK_EQ(on_openmp("", "inside-parallel-region"), "2000422");
}

TEST_CASE("the ranks on a host divide its CPUs, unless the user sets a number of threads") {
  const int all = std::min(cpu_count(), detail::SystemLimits().cpu_quota());
  const std::string half = std::to_string(std::max(all / 2, 1));
  const std::string two_ranks = "OMPI_COMM_WORLD_LOCAL_RANK=1 OMPI_COMM_WORLD_LOCAL_SIZE=2";
  CHECK_EQ(on_openmp(two_ranks, "threads"), half);
  CHECK_EQ(on_openmp("PALS_LOCAL_RANKID=0 PALS_LOCAL_SIZE=9999", "threads"), "1");
  CHECK_EQ(on_openmp(two_ranks + " TRINE_NUM_THREADS=9999", "threads"), std::to_string(all));
  CHECK_EQ(on_openmp(two_ranks + " OMP_NUM_THREADS=9999", "threads"), std::to_string(all));
  const std::string slurm = "SLURM_STEP_TASKS_PER_NODE='2(x2),1' SLURM_LOCALID=0 SLURM_NODEID=";
  CHECK_EQ(on_openmp(slurm + "1", "threads"), half);
  CHECK_EQ(on_openmp(slurm + "2", "threads"), std::to_string(all));
}

TEST_CASE("results have the same bits for any number of threads") {
  const std::string alone = on_openmp("TRINE_NUM_THREADS=1", "digest");
  CHECK_LE(alone.size(), 16);
  CHECK_EQ(on_openmp("TRINE_NUM_THREADS=2", "digest"), alone);
  CHECK_EQ(on_openmp("TRINE_NUM_THREADS=7", "digest"), alone);
}

TEST_CASE("factorisations have the same bits when a team is smaller than was asked for") {
  const std::string whole = on_openmp("", "digest-of-linalg");
  CHECK_LE(whole.size(), 16);
  CHECK_EQ(on_openmp("OMP_THREAD_LIMIT=1", "digest-of-linalg"), whole);
}

TEST_CASE("fork" * doctest::skip(!forked_threads_work())) {
  CHECK_EQ(on_openmp("", "fork-after-work"), "1000000 1000000 [1 2 3] 1000000 1000000");
  CHECK_EQ(on_openmp("", "fork-then-foreign-region"), "2");
  CHECK_EQ(on_openmp("", "foreign-region-then-fork"), "1000000");
  CHECK_EQ(on_openmp("", "fork-while-opening"), "1000000");
  CHECK_EQ(on_openmp("", "fork-while-busy"), "done");
}

TEST_CASE("bad settings are named") {
  CHECK_HAS(on_openmp("TRINE_NUM_THREADS=0", "default-device"), "TRINE_NUM_THREADS: '0' is not a positive");
  CHECK_HAS(on_openmp("TRINE_AFFINITY=some", "default-device"),
            "TRINE_AFFINITY: 'some' is not auto, keep or all");
  CHECK_HAS(on_openmp("TRINE_CPU_LEVEL=v9", "default-device"), "TRINE_CPU_LEVEL: 'v9'");
}

TEST_CASE("the code for each instruction set exports one name, so the linker can merge none") {
  const std::string listing =
      "nm --defined-only --extern-only " + built("backends/openmp") + "/libkernels-*.a";
  CHECK_EQ(run_bash(listing +
                    " | grep -E '^[0-9a-f]+ ' | grep -vE 'kernels_(baseline|v3|v4)|DW.ref|odr_asan' | wc -l"),
           "0");
  CHECK_HAS(run_bash(listing), "kernels_baseline");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
