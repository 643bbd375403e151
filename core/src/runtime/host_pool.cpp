#include "runtime/host_pool.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <iterator>
#include <utility>

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include "runtime/system_limits.hpp"

namespace trine::detail {
namespace {

constexpr std::size_t alignment = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20U;
// Below this size, only the latest few blocks are kept, in a list that needs no allocation.
constexpr std::size_t smallest_pooled = std::size_t{32} << 10U;
// Asking the kernel how much is free takes about as long as touching one megabyte.
constexpr std::size_t smallest_checked = std::size_t{64} << 20U;
constexpr std::int64_t always_kept = std::int64_t{32} << 20U;

std::size_t round_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

/// Sixteen sizes between one power of two and the next, so that similar arrays can reuse a block.
std::size_t block_size(std::size_t bytes) {
  return round_up(bytes, std::max(std::bit_floor(bytes) / 16, bytes >= huge_page ? huge_page : alignment));
}

/// Lets ASan see a use of a pooled block. It does not watch those that are mapped.
void* mark([[maybe_unused]] bool is_idle, void* address, [[maybe_unused]] std::size_t size) {
#ifdef __SANITIZE_ADDRESS__
  if (size < huge_page)
    (is_idle ? __asan_poison_memory_region : __asan_unpoison_memory_region)(address, size);
#endif
  return address;
}

/// Where a large block starts in its first huge page. Intel's cores make a load wait for any recent store
/// whose physical address has the same low 20 bits. If all blocks started alike, that would halve the speed
/// of `y[i] = x[i - 1]`.
std::size_t next_skew() {
  constexpr std::size_t period = std::size_t{256} << 10U;
  static std::atomic<std::size_t> count = 0;
  return count++ * static_cast<std::size_t>(getpagesize()) % period;
}

void* take_from_system(std::size_t size) {
  if (size < huge_page) return std::aligned_alloc(alignment, size);
  // Linux hands out more than it has, and kills the process that touches it.
  if (size >= smallest_checked && static_cast<std::int64_t>(size) > SystemLimits().available_memory()) {
    return nullptr;
  }
  const std::size_t skew = next_skew();
  const std::size_t length = skew + size;
  void* mapping =
      mmap(nullptr, length + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const auto start = reinterpret_cast<std::uintptr_t>(mapping);
  const std::size_t head = round_up(start, huge_page) - start;
  char* pages = static_cast<char*>(mapping) + head;
  if (head != 0) munmap(mapping, head);
  munmap(pages + length, huge_page - head);
  madvise(pages, length, MADV_HUGEPAGE);
  return pages + skew;
}

}  // namespace

HostPool::HostPool() : total_bytes_(SystemLimits().total_memory()) {}

HostPool& HostPool::instance() {
  static HostPool& pool = *new HostPool;  // Never destroyed: arrays in globals are freed at exit.
  return pool;
}

void* HostPool::allocate(std::size_t bytes) {
  const std::size_t size = block_size(std::max<std::size_t>(bytes, 1));
  const std::lock_guard lock(mutex_);
  for (Block& small : small_) {
    if (small.size == size) return mark(false, std::exchange(small, {}).address, size);
  }
  // The block that was freed last is the most likely to be in cache.
  if (auto after = idle_by_size_.upper_bound(size);
      after != idle_by_size_.begin() && (--after)->first == size) {
    void* address = after->second->address;
    idle_.erase(after->second);
    idle_by_size_.erase(after);
    idle_bytes_ -= static_cast<std::int64_t>(size);
    return mark(false, address, size);
  }
  // Blocks that nobody has touched yet still look free to the kernel.
  if (static_cast<std::int64_t>(size) > total_bytes_ - reserved_bytes_) return nullptr;
  void* address = take_from_system(size);
  if (address != nullptr) reserved_bytes_ += static_cast<std::int64_t>(size);
  return address;
}

void HostPool::deallocate(void* address, std::size_t bytes) noexcept {
  const Block block{address, block_size(std::max<std::size_t>(bytes, 1))};
  mark(true, address, block.size);
  const std::lock_guard lock(mutex_);
  most_in_use_ = std::max(most_in_use_, reserved_bytes_ - idle_bytes_);
  if (block.size < smallest_pooled) {
    auto* const empty = std::ranges::find(small_, 0, &Block::size);
    return give_back(
        std::exchange(empty != small_.end() ? *empty : small_[++evictions_ % small_.size()], block));
  }
  try {
    std::list<Block> entry{block};
    idle_by_size_.emplace(block.size, entry.begin());
    idle_.splice(idle_.end(), entry);
  } catch (const std::bad_alloc&) {
    return give_back(block);
  }
  idle_bytes_ += static_cast<std::int64_t>(block.size);
  const std::int64_t limit = std::min(std::max(most_in_use_, always_kept), total_bytes_ / 4);
  while (idle_bytes_ > limit) release_oldest();
}

void HostPool::trim() {
  const std::lock_guard lock(mutex_);
  while (!idle_.empty()) release_oldest();
  for (Block& small : small_) give_back(std::exchange(small, {}));
  most_in_use_ = 0;
#ifdef __GLIBC__
  malloc_trim(0);  // The smaller blocks went back to malloc, which would keep their pages.
#endif
}

std::int64_t HostPool::reserved_bytes() {
  const std::lock_guard lock(mutex_);
  return reserved_bytes_;
}

void HostPool::release_oldest() {
  const Block block = idle_.front();
  idle_by_size_.erase(idle_by_size_.lower_bound(block.size));
  idle_.pop_front();
  idle_bytes_ -= static_cast<std::int64_t>(block.size);
  give_back(block);
}

void HostPool::give_back(Block block) {
  reserved_bytes_ -= static_cast<std::int64_t>(block.size);
  if (block.size < huge_page) {
    std::free(block.address);
  } else {
    const std::size_t skew = reinterpret_cast<std::uintptr_t>(block.address) % huge_page;
    munmap(static_cast<char*>(block.address) - skew, skew + block.size);
  }
}

}  // namespace trine::detail
