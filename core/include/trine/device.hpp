#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include <trine/export.hpp>

namespace trine {

namespace detail {
struct Access;
class DeviceState;
}  // namespace detail

struct DeviceInfo {
  std::string description;
  std::int64_t total_bytes = 0;
  std::int64_t reserved_bytes = 0;  ///< Held from the system, in use or pooled.
  int threads = 0;                  ///< CPU threads that a large operation would use now; 0 on a GPU.
};

/// An outside library or compiler that a device uses.
struct Dependency {
  std::string role;         ///< Such as "BLAS".
  std::string description;  ///< Its name and version, or what the device does without one.
};

/// Where arrays live and operations run.
class TRINE_API Device {
 public:
  /// Opens "serial", "openmp", "cuda", "cuda:N", "auto" or a plug-in's name, or throws BackendError.
  /// A GPU starts at its first use.
  Device(std::string_view name);
  Device(const std::string& name) : Device(std::string_view(name)) {}
  Device(const char* name) : Device(std::string_view(name != nullptr ? name : "")) {}

  const std::string& name() const;
  DeviceInfo info() const;
  /// It may load those libraries, but takes no GPU's memory.
  std::vector<Dependency> dependencies() const;
  /// Whether its arrays lie in ordinary memory, as those of the CPU backends do.
  bool uses_host_memory() const;

  friend bool operator==(Device a, Device b) = default;

 private:
  friend struct detail::Access;
  explicit Device(detail::DeviceState* state) : state_(state) {}

  detail::DeviceState* state_;
};

TRINE_API std::ostream& operator<<(std::ostream& stream, Device device);

/// The device of this thread's innermost `use_device`, or else the one that TRINE_BACKEND names.
TRINE_API Device default_device();

/// While it lives, its device is this thread's default.
class TRINE_API DeviceScope {
 public:
  explicit DeviceScope(Device device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  detail::DeviceState* previous_;
};

/// `auto scope = use_device("openmp");`
[[nodiscard]] inline DeviceScope use_device(Device device) { return DeviceScope(device); }

struct BackendInfo {
  std::string name;
  std::vector<std::string> devices;  ///< This process's own first. Empty if the backend cannot run here.
  std::string problem;               ///< Why it, or one of its devices, cannot.
};

/// Every backend that is built in or found on TRINE_PLUGIN_PATH. Loads them all, and takes no GPU's memory.
TRINE_API std::vector<BackendInfo> backends();

}  // namespace trine
