// TRINE_PROFILE: times launches and copies.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "runtime/device_state.hpp"
#include "runtime/ledger.hpp"

namespace trine::detail {

/// Throws ValueError for a value of the variable that means nothing.
bool profiling();

/// One launch or copy. The device is idle when it begins, and is waited for at its end. Use it in an Unlocked
/// scope.
class Profiled {
 public:
  Profiled(DeviceState& device, Activity activity, const std::string& name);
  Profiled(const Profiled&) = delete;
  Profiled& operator=(const Profiled&) = delete;
  ~Profiled();

  /// Work that failed never gets here, and is left out.
  void finish(std::int64_t bytes);

  /// The host services of these names.
  static void* current_account();
  static void charge_compile(void* account, double seconds);

 private:
  DeviceState& device_;
  const Activity activity_;
  Account& account_;
  Profiled* outer_ = nullptr;
  std::chrono::steady_clock::time_point start_;
  double seconds_compiling_ = 0;  ///< On this thread, since the start.
};

/// Runs `action`. For a profile, `describe` gives its name and the bytes that it must read and write.
template <class Describe, class Action>
void profiled(DeviceState& device, Activity activity, const Describe& describe, const Action& action) {
  if (!profiling()) return action();
  const auto [name, bytes] = describe();
  Profiled scope(device, activity, name);
  action();
  scope.finish(bytes);
}

}  // namespace trine::detail
