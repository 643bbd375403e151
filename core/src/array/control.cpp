// The public face of devices and of pending work.
#include <atomic>
#include <ostream>
#include <utility>

#include <trine/runtime.hpp>

#include "array/state.hpp"
#include "graph/evaluate.hpp"
#include "graph/plan_cache.hpp"
#include "graph/watch.hpp"
#include "runtime/counters.hpp"
#include "runtime/host_services.hpp"
#include "runtime/registry.hpp"
#include "support/text.hpp"

namespace trine {

using namespace detail;

namespace {

thread_local DeviceState* scoped_device = nullptr;

void on_every_device(void (DeviceState::*action)()) {
  const BackendScope scope;
  for (DeviceState* device : open_devices()) (device->*action)();
}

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

std::string_view version() { return TRINE_VERSION; }

void eval(const Array& array) {
  Storage& storage = *state_of(array).storage;
  RuntimeLock lock;
  evaluate(lock, storage);
  release_orphans(lock);
}

void eval(std::span<const Array> arrays) {
  if (arrays.size() == 1) return eval(arrays[0]);
  std::vector<Storage*> storages;
  storages.reserve(arrays.size());
  for (const Array& array : arrays) storages.push_back(state_of(array).storage);
  RuntimeLock lock;
  for (std::span<Storage* const> rest = storages; !rest.empty(); rest = rest.subspan(1)) {
    evaluate_with_siblings(lock, *rest[0], rest.subspan(1));
    release_orphans(lock);
  }
}

void warm_up(const std::function<void()>& function) {
  {
    const WarmingUp warming_up;
    Watch watch;
    function();
    watch.start_results();
  }
  finish_compiling();
  synchronize();
}

void synchronize() { on_every_device(&DeviceState::synchronize_all); }
void finish_compiling() { on_every_device(&DeviceState::finish_compiling); }
void trim_memory() { on_every_device(&DeviceState::trim); }

void clear_caches() {
  {
    const RuntimeLock lock;
    forget_plans();
  }
  on_every_device(&DeviceState::unload_kernels);
  trim_memory();
}

Stats stats() {
  return {counters.launches,           counters.compiles,       counters.bytes_in_use,
          counters.peak_bytes,         counters.bytes_uploaded, counters.bytes_downloaded,
          counters.launches_validated, counters.kernels_loaded};
}

void reset_peak_bytes() { counters.peak_bytes = counters.bytes_in_use.load(); }

}  // namespace trine
