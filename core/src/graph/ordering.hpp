// Keeps the uses of a storage in the order of their calls, across our queues and other libraries' streams.
#pragma once

#include <span>

#include "graph/storage.hpp"

namespace trine::detail {

struct Touch {
  Storage* storage;
  bool writes;
};

/// While it lives, other threads neither free nor write the storages that are read. It needs the RuntimeLock.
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
