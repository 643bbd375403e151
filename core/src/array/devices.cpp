// The public face of devices.
#include <atomic>
#include <ostream>
#include <utility>

#include <trine/device.hpp>

#include "array/state.hpp"
#include "runtime/registry.hpp"
#include "runtime/runtime_lock.hpp"
#include "support/text.hpp"

namespace trine {

using namespace detail;

namespace {

thread_local DeviceState* scoped_device = nullptr;

}  // namespace

Device::Device(std::string_view name) {
  const BackendScope scope;
  state_ = &open_device(name, "device");
}

const std::string& Device::name() const { return state_->name(); }

bool Device::uses_host_memory() const { return state_->memory() == TRINE_MEMORY_HOST; }

std::ostream& operator<<(std::ostream& stream, Device device) { return stream << device.name(); }

DeviceInfo Device::info() const {
  const BackendScope scope;
  return state_->info();
}

std::vector<Dependency> Device::dependencies() const {
  const BackendScope scope;
  return state_->dependencies();
}

Device default_device() {
  if (scoped_device != nullptr) return Access::device(*scoped_device);
  static std::atomic<DeviceState*> chosen{nullptr};
  if (chosen == nullptr) {
    const BackendScope scope;
    chosen = &open_device(support::environment("TRINE_BACKEND"), "TRINE_BACKEND");
  }
  return Access::device(*chosen);
}

DeviceScope::DeviceScope(Device device) : previous_(std::exchange(scoped_device, &Access::state(device))) {}
DeviceScope::~DeviceScope() { scoped_device = previous_; }

std::vector<BackendInfo> backends() {
  const BackendScope scope;
  return probe_backends();
}

}  // namespace trine
