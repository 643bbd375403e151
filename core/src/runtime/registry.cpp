#include "runtime/registry.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "base/fail.hpp"
#include "runtime/affinity.hpp"
#include "runtime/log.hpp"
#include "runtime/nvml.hpp"
#include "runtime/plugins.hpp"
#include "runtime/ranks.hpp"
#include "runtime/warnings.hpp"
#include "support/text.hpp"

/// The list from which packaging/trine-gdb.py learns about the open devices, without a call.
struct DebuggerDevice {  // NOLINT(misc-use-internal-linkage): that would hide the list too
  const DebuggerDevice* earlier;
  const trine::detail::DeviceState* state;
  const char* name;
  bool is_readable;
};
extern "C" {
TRINE_API const DebuggerDevice* trine_debugger_devices = nullptr;
}

namespace trine::detail {
namespace {

constexpr std::array preferred{"cuda", "openmp", "serial"};

struct Backend {
  trine_backend table;
  std::map<std::int64_t, std::unique_ptr<DeviceState>> devices;  ///< Null where opening failed.
  bool lacks_hardware = false;
};

/// Its private functions throw BackendError with the bare reason.
class Registry {
 public:
  static Registry& instance() {
    static Registry& registry = *new Registry;  // Never destroyed: arrays in globals are freed at exit.
    return registry;
  }

  DeviceState& open(const std::string& name, std::string_view origin) {
    const std::lock_guard lock(mutex_);
    try {
      return name.empty() || name == "auto" ? open_best() : open_named(name);
    } catch (const BackendError& reason) {
      std::vector<std::string> usable;
      for (const BackendInfo& backend : probe_all()) {
        usable.insert(usable.end(), backend.devices.begin(), backend.devices.end());
      }
      fail<BackendError>("{}: cannot use '{}': {}. Usable here: {}", origin, name.empty() ? "auto" : name,
                         reason.what(), usable.empty() ? "none" : support::join(usable, ", "));
    }
  }

  std::vector<BackendInfo> probe() {
    const std::lock_guard lock(mutex_);
    return probe_all();
  }

  std::vector<DeviceState*> opened() {
    const std::lock_guard lock(mutex_);
    return opened_;
  }

 private:
  static void check(const Backend& backend, trine_status status) {
    if (status != TRINE_OK) throw BackendError(backend.table.last_error());
  }

  static std::int32_t device_count(Backend& backend) {
    std::int32_t count = 0;
    const trine_status status = backend.table.count_devices(&count);
    backend.lacks_hardware = status == TRINE_UNSUPPORTED || (status == TRINE_OK && count < 1);
    check(backend, status);
    if (count < 1) throw BackendError("it has no device");
    return count;
  }

  /// The ranks on a host take its devices in turn.
  std::int32_t own_number(std::int32_t count) const { return local_rank_ % count; }

  static std::string device_name(const std::string& name, const Backend& backend, std::int64_t number) {
    return backend.table.numbers_devices != 0 ? fmt::format("{}:{}", name, number) : name;
  }

  Backend& load(const std::string& name) {
    if (const auto found = backends_.find(name); found != backends_.end()) return found->second;
    // A threading runtime sizes itself for good from the mask under which it is loaded.
    if (name != "serial") begin_team();
    return backends_.emplace(name, Backend{load_plugin(name), {}}).first->second;
  }

  DeviceState& open_named(const std::string& full_name) {
    const std::size_t colon = full_name.find(':');
    const std::string name = full_name.substr(0, colon);
    Backend& backend = load(name);
    const std::int32_t count = device_count(backend);
    const std::int64_t number = colon == std::string::npos
                                    ? own_number(count)
                                    : support::parse_integer(full_name.substr(colon + 1)).value_or(-1);
    if (number < 0 || number >= count)
      fail<BackendError>("{} has {} device(s), numbered from 0", name, count);
    return open_numbered(name, backend, number);
  }

  DeviceState& open_numbered(const std::string& name, Backend& backend, std::int64_t number) {
    std::unique_ptr<DeviceState>& device = backend.devices[number];
    if (!device) {
      opened_.reserve(opened_.size() + 1);  // `synchronize` would miss a device that could not be listed.
      auto note = std::make_unique<DebuggerDevice>();
      trine_queue* queue = nullptr;
      check(backend, backend.table.open(static_cast<std::int32_t>(number), &queue));
      device = std::make_unique<DeviceState>(device_name(name, backend, number),
                                             static_cast<std::int32_t>(number), backend.table, queue);
      opened_.push_back(device.get());
      *note = {trine_debugger_devices, device.get(), device->name().c_str(), device->is_synchronous_host()};
      trine_debugger_devices = note.release();
    }
    return *device;
  }

  /// A plug-in may take memory on a device to open it, so once one device works, those that were never tried
  /// are taken on trust.
  BackendInfo probe_one(const std::string& name) {
    BackendInfo info{name, {}, {}};
    const auto attempt = [&](const auto& action) {
      try {
        action();
      } catch (const BackendError& reason) {
        info.problem = reason.what();
      }
    };
    attempt([&] {
      Backend& backend = load(name);
      const std::int32_t count = device_count(backend);
      for (std::int32_t turn = 0; turn < count; ++turn) {
        attempt([&] {
          const std::int32_t number = (own_number(count) + turn) % count;
          if (info.devices.empty() || backend.devices.contains(number)) open_numbered(name, backend, number);
          info.devices.push_back(device_name(name, backend, number));
        });
      }
    });
    return info;
  }

  /// A GPU starts at its first allocation, and only then shows whether it is full or taken.
  static void start(const Backend& backend, const DeviceState& device) {
    if (device.memory() == TRINE_MEMORY_HOST) return;
    constexpr std::size_t bytes = 16;
    void* block = nullptr;
    check(backend, backend.table.allocate(device.first_queue(), bytes, &block));
    backend.table.deallocate(device.first_queue(), block, bytes);
  }

  /// For a backend that cannot run: whether the user has cause to expect that it would.
  bool is_missed(const std::string& name) const {
    const auto found = backends_.find(name);
    if (found != backends_.end() && !found->second.lacks_hardware) return true;
    if (name == "cuda") return has_visible_nvidia_gpu();
    return std::ranges::count(plugin_names(), name) > 0;
  }

  DeviceState& open_best() {
    std::vector<std::string> reasons;
    std::vector<std::string> missed;
    for (const char* name : preferred) {
      try {
        DeviceState& device = open_named(name);
        start(load(name), device);
        if (!missed.empty() && !std::exchange(has_warned_, true)) {
          warn(fmt::format(
              "work runs on {0}, and not on {1}. TRINE_BACKEND={0} chooses that without a warning", name,
              support::join(missed, "; nor on ")));
        }
        return device;
      } catch (const BackendError& reason) {
        reasons.push_back(fmt::format("{}: {}", name, reason.what()));
        log("auto skips " + reasons.back());
        if (!has_warned_ && is_missed(name)) missed.push_back(reasons.back());
      }
    }
    throw BackendError(support::join(reasons, "; "));
  }

  std::vector<BackendInfo> probe_all() {
    std::vector<std::string> names(preferred.begin(), preferred.end());
    for (const std::string& name : plugin_names()) {
      if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
    }
    std::vector<BackendInfo> found;
    found.reserve(names.size());
    for (const std::string& name : names) found.push_back(probe_one(name));
    return found;
  }

  const int local_rank_ = LocalRank::from_environment().rank;
  std::mutex mutex_;
  std::map<std::string, Backend> backends_;
  std::vector<DeviceState*> opened_;
  bool has_warned_ = false;
};

}  // namespace

DeviceState& open_device(std::string_view name, std::string_view origin) {
  check_log_setting();
  return Registry::instance().open(support::normalized(name), origin);
}

std::vector<DeviceState*> open_devices() { return Registry::instance().opened(); }
std::vector<BackendInfo> probe_backends() { return Registry::instance().probe(); }

}  // namespace trine::detail
