#include "backends/cuda/transfers.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <future>
#include <optional>
#include <vector>

#include "backends/common/plugin_support.hpp"
#include "backends/cuda/events.hpp"

namespace trine::cuda {
namespace {

constexpr std::size_t piece_bytes = std::size_t{2} << 20;
constexpr std::size_t most_threads = 8;
// Below this, starting the threads costs more than they save.
constexpr std::size_t least_staged_bytes = std::size_t{4} << 20;

std::size_t threads_for(std::size_t bytes) {
  // This also undoes an accidental pin, which the new threads would inherit.
  const trine_team* team = plugin::host().begin_team();
  if (team == nullptr) return 1;
  const int allowed = std::min({team->cpus, team->quota, team->requested > 0 ? team->requested : INT32_MAX});
  return std::min({static_cast<std::size_t>(allowed), most_threads, bytes / piece_bytes});
}

}  // namespace

bool is_pageable(const void* host) {
  CUmemorytype type{};
  return driver().cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        reinterpret_cast<CUdeviceptr>(host)) != CUDA_SUCCESS;
}

void* allocate_pinned(std::size_t bytes) {
  void* host = nullptr;
  check(driver().cuMemHostAlloc(&host, bytes, CU_MEMHOSTALLOC_PORTABLE), "pinning memory");
  return host;
}

void deallocate_pinned(void* host) { check(driver().cuMemFreeHost(host), "freeing pinned memory"); }

/// A thread's two buffers: it copies to or from one while the GPU does so with the other.
class Transfers::Lane {
 public:
  Lane(const Device& device, char* buffers) : device_(device), buffers_(buffers) {}

  /// Once the GPU is done with it.
  char* buffer_for(std::size_t offset) {
    if (const std::optional<Event>& busy = busy_.at(side_of(offset))) busy->wait();
    return buffers_ + side_of(offset) * piece_bytes;
  }
  void note_queued(std::size_t offset) { busy_.at(side_of(offset)).emplace(device_.stream()); }

 private:
  static std::size_t side_of(std::size_t offset) { return offset / piece_bytes % 2; }

  const Device& device_;
  char* buffers_;
  std::array<std::optional<Event>, 2> busy_;
};

void Transfers::Free::operator()(char* buffers) const {
  plugin::guarded([&] { deallocate_pinned(buffers); });
}

template <class Work>
bool Transfers::staged(const void* host, std::size_t bytes, const Work& work) {
  if (bytes < least_staged_bytes || !is_pageable(host)) return false;
  const std::lock_guard lock(mutex_);
  // Without room to pin, the copy is only slower.
  if (!buffers_)
    plugin::guarded(
        [&] { buffers_.reset(static_cast<char*>(allocate_pinned(2 * most_threads * piece_bytes))); });
  if (!buffers_) return false;
  const std::size_t threads = threads_for(bytes);
  const std::size_t pieces = (bytes + piece_bytes - 1) / piece_bytes;
  const auto take_share = [&](std::size_t thread) {
    const CurrentContext current(device_.context());
    Lane lane(device_, buffers_.get() + 2 * thread * piece_bytes);
    work(lane, pieces * thread / threads * piece_bytes,
         std::min(pieces * (thread + 1) / threads * piece_bytes, bytes));
  };
  try {
    std::vector<std::future<void>> others;
    others.reserve(threads);
    // A share that can get no thread is left to this one.
    for (std::size_t thread = 1; thread < threads; ++thread)
      others.push_back(std::async(std::launch::async | std::launch::deferred, take_share, thread));
    take_share(0);
    for (std::future<void>& other : others) other.get();
  } catch (const std::exception&) {
    device_.synchronize();  // The buffers must be idle for the next copy.
    throw;
  }
  device_.synchronize();
  return true;
}

void Transfers::upload(void* address, const void* host, std::size_t bytes) {
  const auto send = [&](Lane& lane, std::size_t first, std::size_t end) {
    for (std::size_t offset = first; offset < end; offset += piece_bytes) {
      const std::size_t count = std::min(piece_bytes, end - offset);
      char* buffer = lane.buffer_for(offset);
      std::memcpy(buffer, static_cast<const char*>(host) + offset, count);
      device_.start_upload(static_cast<char*>(address) + offset, buffer, count);
      lane.note_queued(offset);
    }
  };
  if (staged(host, bytes, send)) return;
  device_.start_upload(address, host, bytes);
  device_.synchronize();
}

void Transfers::download(void* host, const void* address, std::size_t bytes) {
  const auto receive = [&](Lane& lane, std::size_t first, std::size_t end) {
    const auto request = [&](std::size_t offset) {
      device_.start_download(lane.buffer_for(offset), static_cast<const char*>(address) + offset,
                             std::min(piece_bytes, end - offset));
      lane.note_queued(offset);
    };
    request(first);
    for (std::size_t offset = first; offset < end; offset += piece_bytes) {
      if (offset + piece_bytes < end) request(offset + piece_bytes);
      std::memcpy(static_cast<char*>(host) + offset, lane.buffer_for(offset),
                  std::min(piece_bytes, end - offset));
    }
  };
  if (!staged(host, bytes, receive)) device_.download(host, address, bytes);
}

void Transfers::trim() {
  const std::lock_guard lock(mutex_);
  buffers_ = nullptr;
}

}  // namespace trine::cuda
