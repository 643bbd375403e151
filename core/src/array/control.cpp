// The public face of pending work, caches and counters.
#include <trine/runtime.hpp>

#include "array/state.hpp"
#include "graph/evaluate.hpp"
#include "graph/faults.hpp"
#include "graph/watch.hpp"
#include "replay/recording.hpp"
#include "runtime/counters.hpp"
#include "runtime/host_services.hpp"
#include "runtime/registry.hpp"

namespace trine {

using namespace detail;

namespace {

void on_every_device(void (DeviceState::*action)()) {
  const BackendScope scope;
  for (DeviceState* device : open_devices()) (device->*action)();
}

}  // namespace

std::string_view version() { return TRINE_VERSION; }

void eval(const Array& array) {
  Storage& storage = *state_of(array).storage;
  RuntimeLock lock;
  evaluate(lock, storage);
}

void eval(std::span<const Array> arrays) {
  if (arrays.size() == 1) return eval(arrays[0]);
  std::vector<Storage*> storages;
  storages.reserve(arrays.size());
  for (const Array& array : arrays) storages.push_back(state_of(array).storage);
  RuntimeLock lock;
  evaluate(lock, storages);
}

void warm_up(const std::function<void()>& function) {
  finish_writes();
  {
    const WarmingUp warming_up;
    const Watch watch;
    function();
    watch.start_results();
  }
  finish_compiling();
  synchronize();
}

void synchronize() {
  finish_writes();
  const BackendScope scope;
  // The records are read first, so that their copy is queued behind the work, and one wait serves both.
  const auto failure = FaultRecord::take_unreported();
  for (DeviceState* device : open_devices()) device->synchronize_all();
  if (failure != nullptr) failure->raise_if_failed();
}

void finish_compiling() { on_every_device(&DeviceState::finish_compiling); }

void trim_memory() {
  {
    const RuntimeLock lock;
    free_spare_memory();
  }
  on_every_device(&DeviceState::trim);
}

void clear_caches() {
  {
    const RuntimeLock lock;
    Recording::drop_all();
    clear_planner();
  }
  on_every_device(&DeviceState::unload_kernels);
  trim_memory();
}

Stats stats() {
  return {counters.launches + counters.tiny_launches,
          counters.compiles,
          counters.bytes_in_use,
          counters.peak_bytes,
          counters.bytes_uploaded,
          counters.bytes_downloaded,
          counters.launches_validated,
          counters.kernels_loaded,
          counters.recordings,
          counters.recording_bytes,
          counters.replays};
}

void reset_peak_bytes() {
  const RuntimeLock lock;
  counters.peak_bytes = counters.bytes_in_use.load();
}

}  // namespace trine
