#include "backends/cuda/host_mappings.hpp"

#include <cstdint>
#include <iterator>
#include <map>
#include <mutex>
#include <stdexcept>

#include "backends/cuda/driver.hpp"
#include "backends/cuda/transfers.hpp"

namespace trine::cuda {
namespace {

struct Mapping {
  char* end;
  std::int64_t users = 0;
};

/// By their starts. It is never destroyed, since an array may be dropped during the exit.
struct Mappings {
  using Map = std::map<char*, Mapping>;

  Map::iterator holding(char* address) {
    const auto after = all.upper_bound(address);
    return after != all.begin() && address < std::prev(after)->second.end ? std::prev(after) : all.end();
  }

  std::mutex mutex;
  Map all;
};

Mappings& mappings() {
  static Mappings& listed = *new Mappings;
  return listed;
}

void register_with_driver(void* host, std::size_t bytes, bool writable) {
  constexpr unsigned flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
  // Constant elements may be wrapped again as writable ones, unless their pages are read-only.
  CUresult result = driver().cuMemHostRegister(host, bytes, flags);
  if (result != CUDA_SUCCESS && !writable)
    result = driver().cuMemHostRegister(host, bytes, flags | CU_MEMHOSTREGISTER_READ_ONLY);
  check(result, "mapping the host's memory");
  CUdeviceptr address = 0;
  if (driver().cuMemHostGetDevicePointer(&address, host, 0) == CUDA_SUCCESS && address == to_driver(host))
    return;
  driver().cuMemHostUnregister(host);
  throw std::runtime_error("this GPU cannot use the host's addresses; asarray copies to it");
}

}  // namespace

void map_host(void* host, std::size_t bytes, bool writable) {
  char* const start = static_cast<char*>(host);
  Mappings& known = mappings();
  const std::lock_guard lock(known.mutex);
  auto found = known.holding(start);
  const auto next = known.all.upper_bound(start);
  if (found != known.all.end() ? found->second.end < start + bytes
                               : next != known.all.end() && next->first < start + bytes)
    throw std::runtime_error("part of this memory is wrapped already; wrap all of it once, and take slices");
  if (found == known.all.end()) {
    // Pinned memory is mapped already, and its owner will unmap it.
    if (!is_pageable(start) && !is_pageable(start + bytes - 1)) return;
    found = known.all.emplace(start, Mapping{start + bytes}).first;
    try {
      register_with_driver(host, bytes, writable);
    } catch (...) {
      known.all.erase(found);
      throw;
    }
  }
  ++found->second.users;
}

void unmap_host(void* host) {
  Mappings& known = mappings();
  const std::lock_guard lock(known.mutex);
  const auto found = known.holding(static_cast<char*>(host));
  if (found == known.all.end() || --found->second.users > 0) return;
  char* const start = found->first;
  known.all.erase(found);
  check(driver().cuMemHostUnregister(start), "unmapping the host's memory");
}

}  // namespace trine::cuda
