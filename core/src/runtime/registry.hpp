// Turns names into open devices. Call these in a BackendScope.
#pragma once

#include <string_view>
#include <vector>

#include <trine/device.hpp>

#include "runtime/device_state.hpp"

namespace trine::detail {

/// Throws BackendError, starting with `origin`, with the reason and the names that would work.
DeviceState& open_device(std::string_view name, std::string_view origin);
std::vector<DeviceState*> open_devices();
std::vector<BackendInfo> probe_backends();

}  // namespace trine::detail
