// Pools and caches have limits, and give back what they hold.
#include <unistd.h>

#include "support/files.hpp"
#include "support/text.hpp"
#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("memory");

TEST_CASE("memory is counted, pooled and given back") {
  constexpr int64_t bytes = 64 << 20;
  const Device device = default_device();
  eval(ones(1));  // A GPU takes its own scratch memory at its first use.
  trim_memory();
  const int64_t in_use = stats().bytes_in_use;
  const int64_t reserved = device.info().reserved_bytes;
  for (int round = 0; round < 5; ++round) {
    const Array block = empty(bytes, uint8);
    CHECK_EQ(stats().bytes_in_use, in_use + bytes);
  }
  synchronize();
  CHECK_EQ(stats().bytes_in_use, in_use);
  CHECK_GE(stats().peak_bytes, in_use + bytes);
  CHECK_GE(device.info().reserved_bytes, bytes);
  CHECK_LE(device.info().reserved_bytes, reserved + bytes);
  trim_memory();
  CHECK_EQ(device.info().reserved_bytes, reserved);
}

TEST_CASE("a block is not reused while work still reads it") {
  Array a = stored(ones(1'000'000));
  const Array total = stored(sum(a));
  a = Array();
  const Array b = stored(zeros(1'000'000));
  CHECK_EQ(total.item<double>(), 1e6);
}

TEST_CASE("a pool keeps no more than its limit, however many sizes pass through it") {
  constexpr int64_t mebibyte = 1 << 20;
  const Device device = default_device();
  trim_memory();
  const int64_t reserved = device.info().reserved_bytes;
  for (int64_t size = 2; size <= 64; size += 2) empty(size * mebibyte, uint8);
  synchronize();
  const int64_t limit = device.uses_host_memory() ? 64 * mebibyte : device.info().total_bytes / 2;
  CHECK_LE(device.info().reserved_bytes, reserved + limit);
}

// A sanitizer has its own allocator, which holds on to freed blocks.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_CASE("trimming gives the pages of small and large arrays back to the system") {
  const auto resident_bytes = [] {
    // qemu-user makes up /proc/self/stat, but passes this on.
    const std::string pages = support::split(support::read_or_empty("/proc/self/statm"), " ").at(1);
    return std::stoll(pages) * sysconf(_SC_PAGESIZE);
  };
  constexpr int64_t bytes = 96 << 20;
  for (const int64_t size : {16 << 10, 8 << 20}) {
    const std::vector<uint8_t> elements(static_cast<std::size_t>(size), 1);
    std::vector<Array> arrays(static_cast<std::size_t>(bytes / size));
    for (Array& array : arrays) array = asarray(elements, uint8, "serial");
    const int64_t full = resident_bytes();
    arrays.erase(arrays.begin(), arrays.end() - 1);  // The last one keeps the heap from shrinking by itself.
    trim_memory();
    CHECK_GE(full - resident_bytes(), bytes * 3 / 4);
  }
}
#endif

TEST_CASE("loaded kernels are counted, and can be cleared") {
  clear_caches();
  CHECK_EQ(stats().kernels_loaded, 0);
  const Array pending = arange(3) * 2;
  for (int round = 0; round < 2; ++round) {
    const Array started = stored(arange(3) + round);
    CHECK_EQ(stats().kernels_loaded, 1);
    clear_caches();
    CHECK_EQ(stats().kernels_loaded, 0);
    CHECK_ARRAY(started, int64, generate(3, [&](int64_t i) { return round + i; }));
  }
  CHECK_ARRAY(pending, int64, {0, 2, 4});
}

TEST_CASE("a device keeps at most 2,048 kernels") {
  if (default_device().name() != "serial")
    return;  // The limit is core's, and the others might compile them all.
  clear_caches();
  for (int bits = 0; bits < 2100; ++bits) {
    Array x = zeros(1, int64);
    for (int bit = 11; bit >= 0; --bit) x = (bits >> bit & 1) != 0 ? x * 2 + 1 : x * 2;
    REQUIRE_EQ(x.item<int64_t>(), bits);
  }
  CHECK_EQ(stats().kernels_loaded, 2048);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
