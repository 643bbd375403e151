#include "graph/ordering.hpp"

#include <algorithm>
#include <mutex>

namespace trine::detail {
namespace {

/// Guards every storage's history, which several readers may add to at once.
std::mutex history_mutex;

/// Returns false if that fails, as for want of memory.
bool add_to_history(DeviceState& device, std::span<const Touch> touches) try {
  const std::shared_ptr<const Milestone> now = device.record();
  const std::lock_guard lock(history_mutex);
  for (const auto& [storage, writes] : touches) {
    std::erase_if(storage->last_reads,
                  [&, all = writes](const auto& read) { return all || read->queue() == now->queue(); });
    (writes ? storage->last_write : storage->last_reads.emplace_back()) = now;
  }
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace

void reserve(const Touch& touch) noexcept {
  ++(touch.writes ? touch.storage->launches_writing : touch.storage->launches_reading);
}

void release(const Touch& touch) noexcept {
  --(touch.writes ? touch.storage->launches_writing : touch.storage->launches_reading);
  settle(*touch.storage);
}

Reservation::Reservation(std::span<const Touch> touches) : touches_(touches) {
  std::ranges::for_each(touches_, reserve);
}

Reservation::~Reservation() { std::ranges::for_each(touches_, release); }

void wait_for_turn(DeviceState& device, std::span<const Touch> touches) {
  // Other libraries do not say when they use memory that they were given, and most use the default stream.
  if (std::ranges::any_of(touches, [](const Touch& touch) { return touch.storage->exposed.load(); }))
    device.wait_for_native(nullptr);
  if (!device.has_streams()) return;
  const std::lock_guard lock(history_mutex);
  for (const auto& [storage, writes] : touches) {
    if (storage->last_write) device.wait_for(*storage->last_write);
    if (!writes) continue;
    for (const std::shared_ptr<const Milestone>& read : storage->last_reads) device.wait_for(*read);
  }
}

void end_turn(DeviceState& device, std::span<const Touch> touches) {
  // The work is queued already. If later uses cannot be told to wait for it, it must end now.
  const bool is_untracked = device.has_streams() && !add_to_history(device, touches);
  if (is_untracked ||
      std::ranges::any_of(touches, [](const Touch& touch) { return touch.storage->shares > 0; }))
    device.synchronize();
}

}  // namespace trine::detail
