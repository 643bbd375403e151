#include "runtime/system_limits.hpp"
#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("limits");

TEST_CASE("without any files there is no limit") {
  const TemporaryDirectory root;
  CHECK_EQ(detail::SystemLimits(root.path()).cpu_quota(), INT32_MAX);
  CHECK_EQ(detail::SystemLimits(root.path()).available_memory(), INT64_MAX);
}

TEST_CASE("control groups of version 2: the tightest ancestor counts") {
  const TemporaryDirectory root;
  root.write("proc/self/cgroup", "0::/jobs/ours\n");
  root.write("proc/meminfo",
             "MemTotal:  8000 kB\nMemAvailable:  6000 kB\nSwapTotal:  0 kB\nSwapFree:  0 kB\n");
  root.write("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  root.write("sys/fs/cgroup/jobs/ours/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/jobs/memory.max", "max\n");
  const detail::SystemLimits limits(root.path());
  CHECK_EQ(limits.cpu_quota(), 3);
  CHECK_EQ(limits.total_memory(), 8000 * 1024);
  CHECK_EQ(limits.available_memory(), 6000 * 1024);
  root.write("sys/fs/cgroup/jobs/ours/memory.max", "5000\n");
  root.write("sys/fs/cgroup/jobs/ours/memory.stat", "anon 1000\nfile 3000\n");
  CHECK_EQ(limits.total_memory(), 5000);
  CHECK_EQ(limits.available_memory(), 4000);
}

TEST_CASE("control groups of version 1") {
  const TemporaryDirectory root;
  root.write("proc/self/cgroup", "4:memory:/box\n3:cpuset:/other\n2:cpu,cpuacct:/box\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/box/cpu.cfs_quota_us", "50000\n");
  root.write("sys/fs/cgroup/cpu/box/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/memory/box/memory.limit_in_bytes", "7000\n");
  root.write("sys/fs/cgroup/memory/box/memory.stat", "rss 1\ntotal_rss 2000\n");
  const detail::SystemLimits limits(root.path());
  CHECK_EQ(limits.cpu_quota(), 1);
  CHECK_EQ(limits.available_memory(), 5000);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
