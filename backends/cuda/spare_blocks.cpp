#include "backends/cuda/spare_blocks.hpp"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

namespace trine::cuda {
namespace {

/// Classes are 512 bytes apart, as the pool's own sizes are, until that is less than an eighth of the size.
constexpr std::size_t least_step_bits = 9;
constexpr std::size_t classes_per_doubling = 8;

constexpr std::size_t class_of(std::size_t bytes) {
  const std::size_t units = (bytes - 1) >> least_step_bits;
  const std::size_t doublings = std::bit_width(units / (2 * classes_per_doubling));
  return doublings * classes_per_doubling + (units >> doublings);
}

constexpr std::size_t bytes_of(std::size_t size_class) {
  const std::size_t doublings = std::max<std::size_t>(size_class / classes_per_doubling, 1) - 1;
  return (size_class - doublings * classes_per_doubling + 1) << (doublings + least_step_bits);
}

constexpr std::size_t most_small_bytes = std::size_t{1} << 20;

bool is_small(std::size_t bytes) { return bytes > 0 && bytes <= most_small_bytes; }

}  // namespace

std::size_t SpareBlocks::capacity_for(std::size_t bytes) {
  static_assert(class_of(most_small_bytes) == class_count - 1 &&
                bytes_of(class_count - 1) == most_small_bytes);
  return is_small(bytes) ? bytes_of(class_of(bytes)) : bytes;
}

void* SpareBlocks::take(std::size_t bytes, CUstream stream) {
  const std::lock_guard lock(mutex_);
  if (!is_small(bytes)) {
    for (Block& block : latest_) {
      if (block.bytes == bytes && block.stream == stream) return std::exchange(block, {}).address;
    }
    return nullptr;
  }
  const auto lists = small_.find(stream);
  if (lists == small_.end()) return nullptr;
  std::vector<void*>& list = lists->second[class_of(bytes)];
  if (list.empty()) return nullptr;
  void* address = list.back();
  list.pop_back();
  small_bytes_ -= capacity_for(bytes);
  return address;
}

SpareBlocks::Unwanted SpareBlocks::keep(const Block& freed) noexcept {
  if (freed.bytes > most_bytes_) return {freed, {}};
  const std::lock_guard lock(mutex_);
  if (!is_small(freed.bytes)) {
    for (Block& block : latest_) {
      if (block.address != nullptr) continue;
      block = freed;
      return {};
    }
    return {std::exchange(latest_[++evictions_ % latest_.size()], freed), {}};
  }
  Unwanted unwanted;
  try {
    // Starting afresh lets go of the sizes and streams that are out of use.
    if (small_bytes_ > most_bytes_) unwanted.others = take_small_blocks();
    small_[freed.stream][class_of(freed.bytes)].push_back(freed.address);
    small_bytes_ += capacity_for(freed.bytes);
  } catch (const std::bad_alloc&) {
    unwanted.block = freed;
  }
  return unwanted;
}

SpareBlocks::List SpareBlocks::take_all_large() {
  const std::lock_guard lock(mutex_);
  List taken;
  move_latest_above(most_medium_bytes, taken);
  return taken;
}

SpareBlocks::List SpareBlocks::take_all() {
  const std::lock_guard lock(mutex_);
  List taken = take_small_blocks();
  move_latest_above(0, taken);
  return taken;
}

SpareBlocks::List SpareBlocks::take_small_blocks() {
  List taken;
  for (const auto& [stream, lists] : small_) {
    for (std::size_t size_class = 0; size_class < class_count; ++size_class) {
      for (void* address : lists[size_class]) taken.push_back({address, bytes_of(size_class), stream});
    }
  }
  taken.reserve(taken.size() + latest_.size());  // Nothing may fail once the blocks have left their lists.
  small_.clear();
  small_bytes_ = 0;
  return taken;
}

void SpareBlocks::move_latest_above(std::size_t bytes, List& taken) {
  for (Block& block : latest_) {
    if (block.bytes <= bytes) continue;
    taken.reserve(latest_.size());
    taken.push_back(std::exchange(block, {}));
  }
}

}  // namespace trine::cuda
