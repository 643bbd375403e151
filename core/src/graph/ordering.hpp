// Keeps the uses of a storage in the order of their calls, across our queues and other libraries' streams.
#pragma once

#include <span>

#include "graph/storage.hpp"

namespace trine::detail {

struct Touch {
  Storage* storage;
  bool writes;
};

/// From the one to the other, the storage lives, and other threads' work that conflicts with the touch waits.
/// Both need the RuntimeLock.
void reserve(const Touch& touch) noexcept;
void release(const Touch& touch) noexcept;

/// Reserves the touches while it lives.
class Reservation {
 public:
  explicit Reservation(std::span<const Touch> touches);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

 private:
  std::span<const Touch> touches_;
};

/// Holds back this thread's queue until the storages may be touched so.
void wait_for_turn(DeviceState& device, std::span<const Touch> touches);
/// Notes the work that has just been queued, and waits for it if other code can see one of the storages.
void end_turn(DeviceState& device, std::span<const Touch> touches);

template <class Action>
void in_order(DeviceState& device, std::span<const Touch> touches, const Action& queue_work) {
  wait_for_turn(device, touches);
  queue_work();
  end_turn(device, touches);
}

}  // namespace trine::detail
