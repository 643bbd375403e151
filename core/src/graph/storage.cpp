#include "graph/storage.hpp"

#include <optional>
#include <utility>

#include "graph/ordering.hpp"
#include "graph/scope.hpp"
#include "runtime/counters.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {
namespace {

/// Validation wants each block fresh, and its guard zone right behind the last element.
bool keeps_small_blocks(const DeviceState& device) { return device.is_synchronous_host() && !validating(); }

std::int64_t block_bytes(const Storage& storage) {
  return keeps_small_blocks(storage.device) ? SmallBlocks::rounded(storage.bytes) : storage.bytes;
}

}  // namespace

Storage::~Storage() {
  if (scope != nullptr) scope->remove_own(*this);
  deallocate();
}

bool Storage::allocate_quickly() noexcept {
  if (bytes == 0) return true;
  data = device.small_blocks.take(bytes);
  if (data != nullptr) counters.add_bytes_in_use(bytes);
  return data != nullptr;
}

void Storage::allocate(const char* operation, RuntimeLock* lock) {
  if (bytes == 0) return;
  {
    std::optional<Unlocked> unlocked;
    if (lock != nullptr) unlocked.emplace(*lock);
    data = device.allocate(block_bytes(*this), operation);
  }
  counters.add_bytes_in_use(bytes);
  const Touch touch{this, true};
  end_turn(device, {&touch, 1});
}

void Storage::deallocate() noexcept {
  if (data == nullptr || borrowed) return;
  if (!keeps_small_blocks(device) || !device.small_blocks.keep(data, bytes)) {
    try {
      const Touch touch{this, true};
      wait_for_turn(device, {&touch, 1});
    } catch (const std::exception&) {
      return;  // The device has failed, or was inherited through a fork. The block may still be in use.
    }
    device.deallocate(data, block_bytes(*this));
  }
  data = nullptr;
  counters.add_bytes_in_use(-bytes);
}

}  // namespace trine::detail
