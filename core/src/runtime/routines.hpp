#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/device_state.hpp"

namespace trine::detail {

/// A block of device memory, in which one entry of a routine's data starts at `offset`.
struct RoutineBuffer {
  void* block = nullptr;
  std::int64_t bytes = 0;
  std::int64_t offset = 0;
  bool written = false;
};

std::vector<void*> addresses_of(std::span<const RoutineBuffer> buffers);

/// If the device lacks the routine, runs it on the serial backend, through copies, and logs that.
/// Call it in an Unlocked scope.
void run_on_device_or_host(DeviceState& device, trine_routine_call call,
                           std::span<const RoutineBuffer> buffers, std::string_view operation);

}  // namespace trine::detail
