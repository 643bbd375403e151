// Compares values, words a disagreement, and keeps the figures of the summary.
#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "validation/snapshot.hpp"

namespace trine::validation {

/// The reference for work on this device; null if there is none, or if it is the reference. Throws
/// BackendError if TRINE_VALIDATE names no usable backend.
detail::DeviceState* reference_for(const detail::DeviceState& device);

/// For one launch. Each failure throws ValidationError. Only one lives at a time, since threads may rightly
/// write to different parts of an array of which a snapshot takes the whole.
class Judge {
 public:
  Judge(detail::DeviceState& own, detail::DeviceState& other, std::string name);
  Judge(const Judge&) = delete;
  Judge& operator=(const Judge&) = delete;
  ~Judge();

  /// NaN equals NaN. `what` stands before the index, as in "element".
  void compare(std::string_view what, std::int64_t index, Number actual, Number expected, long double bound);
  /// For a residual.
  void require_small(std::string_view what, std::int64_t index, long double size, long double bound);
  /// Nothing may have changed in a guard zone, or in a region that has none of these addresses.
  void require_no_stray_writes(Snapshot& before, Snapshot& after, std::span<void* const> written) const;
  [[noreturn]] void object(std::string_view complaint) const;

  /// For values that have no bound: if they differ, the launch cannot be judged.
  void compare_unbounded(Number actual, Number expected);
  void leave_open() { open_ = true; }
  /// Counts the launch as one that agrees, unless it was left open.
  void pass() { passed_ = !open_; }

  detail::DeviceState& tested;
  detail::DeviceState& reference;

 private:
  void note_error(std::string_view what, long double error, long double bound);

  std::lock_guard<std::mutex> turn_;
  std::string operation_;
  bool open_ = false;
  bool passed_ = false;
  long double largest_share_ = 0;
  std::string largest_error_;
};

}  // namespace trine::validation
