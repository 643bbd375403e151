#include "backends/cuda/allocator.hpp"

#include "backends/common/plugin_support.hpp"

namespace trine::cuda {
namespace {

bool has_pools(const Gpu& gpu) {
  const Driver& api = driver();
  return api.cuMemPoolCreate.exists() && api.cuMemPoolSetAttribute.exists() &&
         api.cuMemPoolGetAttribute.exists() && api.cuMemPoolTrimTo.exists() &&
         api.cuMemAllocFromPoolAsync.exists() && api.cuMemFreeAsync.exists() &&
         gpu.attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0;
}

CUmemoryPool create_pool(const Gpu& gpu) {
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = gpu.handle();
  CUmemoryPool pool = nullptr;
  // A layer that shares a GPU among containers may claim pools, and then refuse them.
  if (!has_pools(gpu) || driver().cuMemPoolCreate(&pool, &properties) != CUDA_SUCCESS) {
    plugin::host().log("the GPU has no memory pools, so freeing a block waits for its stream");
    return nullptr;
  }
  // By default a pool gives everything back at each synchronisation. Half is left for other libraries.
  cuuint64_t threshold = gpu.total_bytes() / 2;
  check(driver().cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold),
        "setting up the memory pool");
  return pool;
}

/// Atomics on narrow elements touch their neighbours.
std::size_t in_whole_words(std::size_t bytes) { return (bytes + 3) / 4 * 4; }

}  // namespace

Allocator::Allocator(const Gpu& gpu) : pool_(create_pool(gpu)) {}

void* Allocator::allocate(std::size_t bytes, CUstream stream) {
  CUdeviceptr address = 0;
  if (pool_ != nullptr) {
    check(driver().cuMemAllocFromPoolAsync(&address, in_whole_words(bytes), pool_, stream), "allocating");
  } else if (bytes > 0) {
    check(driver().cuMemAlloc(&address, in_whole_words(bytes)), "allocating");
    unpooled_bytes_ += bytes;
  }
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void Allocator::deallocate(void* address, std::size_t bytes, CUstream stream) {
  if (pool_ != nullptr) return check(driver().cuMemFreeAsync(to_driver(address), stream), "freeing");
  check(driver().cuStreamSynchronize(stream), "waiting for the device");
  check(driver().cuMemFree(to_driver(address)), "freeing");
  unpooled_bytes_ -= bytes;
}

void Allocator::trim() const {
  if (pool_ != nullptr) check(driver().cuMemPoolTrimTo(pool_, 0), "trimming the memory pool");
}

std::uint64_t Allocator::reserved_bytes() const {
  if (pool_ == nullptr) return unpooled_bytes_;
  cuuint64_t bytes = 0;
  check(driver().cuMemPoolGetAttribute(pool_, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &bytes),
        "querying the memory pool");
  return bytes;
}

}  // namespace trine::cuda
