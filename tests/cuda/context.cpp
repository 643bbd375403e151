#include <thread>

#include "support/shared_library.hpp"
#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("context");

/// The driver as another library would use it. The types are spelled out so that this builds without CUDA.
struct Driver {
  support::SharedLibrary library{"the NVIDIA driver", {"libcuda.so.1"}};
  int (*create_context)(void**, unsigned, int) = library.find<int(void**, unsigned, int)>("cuCtxCreate_v2");
  int (*destroy_context)(void*) = library.find<int(void*)>("cuCtxDestroy_v2");
  int (*get_current)(void**) = library.find<int(void**)>("cuCtxGetCurrent");
  int (*allocate)(void**, std::size_t) = library.find<int(void**, std::size_t)>("cuMemAlloc_v2");
  int (*fill)(void*, unsigned,
              std::size_t) = library.find<int(void*, unsigned, std::size_t)>("cuMemsetD32_v2");
  int (*download)(void*, void*,
                  std::size_t) = library.find<int(void*, void*, std::size_t)>("cuMemcpyDtoH_v2");
  int (*memory)(std::size_t*,
                std::size_t*) = library.find<int(std::size_t*, std::size_t*)>("cuMemGetInfo_v2");

  void* current() const {
    void* context = nullptr;
    REQUIRE_EQ(get_current(&context), 0);
    return context;
  }
};

TEST_CASE("the caller's context is left as it was") {
  const Driver driver;
  CHECK_ARRAY(arange(3) * 2, int64, {0, 2, 4});
  CHECK_EQ(driver.current(), nullptr);

  void* foreign = nullptr;
  void* memory = nullptr;
  REQUIRE_EQ(driver.create_context(&foreign, 0, 0), 0);
  REQUIRE_EQ(driver.allocate(&memory, sizeof(unsigned)), 0);
  for (unsigned round = 1; round <= 40; ++round) {
    REQUIRE_EQ(driver.fill(memory, round, 1), 0);
    CHECK_EQ(sum(asarray({0, 1, 2}) * round).item<unsigned>(), 3 * round);
    CHECK_ERROR(read(arange(3)[asarray({3})]), IndexError, "index 3");
    trim_memory();
    finish_compiling();
    CHECK_EQ(driver.current(), foreign);
    unsigned value = 0;
    REQUIRE_EQ(driver.download(&value, memory, sizeof value), 0);
    CHECK_EQ(value, round);
  }
  REQUIRE_EQ(driver.destroy_context(foreign), 0);
  int total = 0;
  std::thread([&] { total = sum(arange(4)).item<int>(); }).join();
  CHECK_EQ(total, 6);
}

TEST_CASE("the device stays usable after its memory runs out") {
  const int64_t tenth = default_device().info().total_bytes / 10;
  std::vector<Array> blocks;
  const auto exhaust = [&] {
    while (blocks.size() < 11) blocks.push_back(empty(tenth, uint8));
  };
  CHECK_ERROR(exhaust(), MemoryError, "do not fit in the memory of cuda:0");
  const auto held = std::ssize(blocks);
  blocks.clear();
  // cuFFT allocates outside the pool, which is now full of idle blocks.
  CHECK_ARRAY(real(fft::fft(eye(1, 5)[0])), float64, {1, 1, 1, 1, 1});
  // One block the size of all those together needs the pool to give them up.
  const Array whole = empty(held * tenth, uint8);
  whole[-1] = 7;
  CHECK_EQ(whole[-1].item<int>(), 7);
}

TEST_CASE("freed blocks do not pile up, whatever their sizes and streams") {
  constexpr int64_t mebibyte = 1 << 20;
  const int64_t size = default_device().info().total_bytes / 130;
  trim_memory();
  const int64_t before = default_device().info().reserved_bytes;
  for (int64_t turn = 0; turn < 8; ++turn) empty(size - turn * mebibyte, uint8)[0] = 1;
  for (const Stream& stream : {Stream(), Stream(), Stream()}) {
    synchronize();
    const StreamScope scope(stream);
    empty(size, uint8)[0] = 1;
  }
  // The pool may grow once, before it learns that another stream has freed its block.
  CHECK_LT(default_device().info().reserved_bytes - before, 3 * size);
  trim_memory();
  CHECK_LT(default_device().info().reserved_bytes - before, size / 2);
}

TEST_CASE("cuFFT's plans are bounded in bytes, and reported") {
  constexpr int64_t mebibyte = 1 << 20;
  const Driver driver;
  void* context = nullptr;
  REQUIRE_EQ(driver.create_context(&context, 0, 0), 0);
  const auto taken = [&] {
    synchronize();
    std::size_t free = 0;
    std::size_t total = 0;
    REQUIRE_EQ(driver.memory(&free, &total), 0);
    return static_cast<int64_t>(total - free);
  };
  // A length with a large prime factor takes tables that are larger than its data.
  const auto transform = [](int64_t factor) { eval(fft::fft(ones(10'007 * factor, complex128))); };
  transform(99);
  trim_memory();
  const int64_t taken_before = taken();
  const int64_t reported_before = default_device().info().reserved_bytes;
  for (int64_t factor = 70; factor < 100; ++factor) transform(factor);
  const int64_t growth = taken() - taken_before;
  CAPTURE(growth);
  // 256 MiB, the plan in use, and the pool's room for one transform's arrays and workspace.
  CHECK_LT(growth, 640 * mebibyte);
  CHECK_LT(std::abs(default_device().info().reserved_bytes - reported_before - growth), 64 * mebibyte);
  trim_memory();
  CHECK_LT(taken() - taken_before, 64 * mebibyte);
  REQUIRE_EQ(driver.destroy_context(context), 0);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
