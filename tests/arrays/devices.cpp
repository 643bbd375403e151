#include <thread>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("devices");

TEST_CASE("shapes that do not fit together") {
  CHECK_ERROR(ones({3, 4}) + ones({5, 2}), ShapeError, "add: shapes (3, 4) and (5, 2) do not broadcast");
  CHECK_ERROR(where(ones(2), ones(3), 0), ShapeError, "where: shapes (2,) and (3,)");
  CHECK_ERROR(ones(2).item<double>(), ShapeError, "item: shape (2,)");
  CHECK_ERROR(zeros({2, -1}), ShapeError, "zeros: shape (2, -1) has a negative extent");
  CHECK_ERROR(Array() + 1, ValueError, "refers to nothing");
  CHECK_ARRAY(ones(1) + 1, float64, {2});
}

TEST_CASE("sizes that overflow or do not fit in memory") {
  constexpr int64_t big = int64_t{1} << 32;
  CHECK_ERROR(empty({big, big}, uint8), ShapeError,
              "empty: the size of shape (4294967296, 4294967296) overflows");
  CHECK_ERROR(zeros({big, 0, big}), ShapeError, "overflows");
  const Array line = broadcast_to(ones(1, uint8), big);
  CHECK_ERROR(expand_dims(line, 1) + line, ShapeError, "add: the size of shape");
  CHECK_ERROR(empty(big << 16), MemoryError, "empty: 2251799813685248 bytes");
  CHECK_ERROR(zeros(big << 16), MemoryError, "do not fit in the memory of " + default_device().name());
  const Array too_large = broadcast_to(ones(1), big << 16) + 1;
  CHECK_ERROR(eval(too_large), MemoryError, "add:");
  CHECK_ERROR(too_large.to_vector<double>(), MemoryError, "to_vector");
  CHECK_ARRAY(ones(1) + 1, float64, {2});
}

TEST_CASE("an unknown device is an error that lists the usable ones") {
  CHECK_ERROR(Device("quantum"), BackendError,
              "cannot use 'quantum': there is no libtrine-backend-quantum.so");
  CHECK_ERROR(Device("quantum"), BackendError, default_device().name());
  CHECK_ERROR(Device("serial:1"), BackendError, "serial has 1 device(s)");
  CHECK_ERROR(Device("serial:x"), BackendError, "Usable here:");
  CHECK_ERROR(Device("../serial"), BackendError, "there is no");
  CHECK_EQ(Device("  SeRiAl ").name(), "serial");
  CHECK_EQ(Device("").name(), Device("auto").name());
}

TEST_CASE("arrays stay on their device") {
  for (const BackendInfo& backend : backends()) {
    if (backend.devices.empty() || backend.devices[0] == default_device().name()) continue;
    const Device other(backend.devices[0]);
    const Device ours = default_device();
    const Array here = transpose(reshape(arange(6), {2, 3}));
    Array there;
    {
      const auto scope = use_device(other);
      there = ones({3, 2}, int64);
      CHECK(there.device() == other);
      CHECK((here + 1).device() == ours);
      std::thread([&] { CHECK(default_device() == ours); }).join();
    }
    CHECK(default_device() == ours);
    CHECK_ERROR(here + there, DeviceError,
                "add: the operands are on " + ours.name() + " and " + other.name());
    CHECK_ERROR(here[there], DeviceError, "to_device");
    CHECK_ERROR(there.assign(here), DeviceError, "to_device");
    CHECK_ARRAY(here.to_device(other) + there, int64, {3, 2}, {1, 4, 2, 5, 3, 6});
    CHECK_ARRAY(here[Slice{.step = -2}] + there.to_device(ours)[0], int64, {2, 2}, {3, 6, 1, 4});
    CHECK_EQ(sum(arange(1'000'000).to_device(other)).item<int64_t>(), 499'999'500'000);
  }
}

TEST_CASE("only what is read is copied") {
  const Stats before = stats();
  const Array x = asarray(std::vector<float>(1000, 1));
  CHECK_EQ(sum(x * 2).item<float>(), 2000);
  CHECK_EQ(stats().bytes_uploaded - before.bytes_uploaded, 4000);
  CHECK_EQ(stats().bytes_downloaded - before.bytes_downloaded, 4);
}

TEST_CASE("validate runs a function on every backend") {
  // Other runs have plug-ins in reach that are wrong on purpose.
  if (default_device().name() != "openmp" && !default_device().name().starts_with("cuda")) return;
  CHECK(validate([] { return sum(sin(linspace(0, 1, 1000))); }));
  const ValidationReport report = validate([] {
    return std::vector{ones(2), full(1, default_device().name() == "serial" ? 1 : 3)};
  });
  CHECK_FALSE(report);
  CHECK(report.comparisons[0].agrees);
  CHECK_EQ(report.comparisons[1].largest_difference, 2);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
