// Runs on the minimal plug-in.
#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("fallback");

TEST_CASE("a missing routine goes through the host, is counted, and leaves its result on the device") {
  const Array x = stored(arange(1000, 0, -1, uint32));
  const Stats before = stats();
  const Array sorted = sort(x);
  CHECK_GE(stats().bytes_downloaded - before.bytes_downloaded, 4000);
  CHECK_EQ(stats().bytes_uploaded - before.bytes_uploaded, 4000);
  CHECK_EQ(sorted.device().name(), "minimal");
  CHECK_ARRAY(sorted, uint32, generate(1000, [](int64_t i) { return i + 1; }));
}

TEST_CASE("memory of no known kind is not handed out") {
  CHECK_ERROR(to_dlpack(ones(3)), BackendError, "cannot use the memory of minimal");
  CHECK(host_device().uses_host_memory());
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
