// Compares values, words a disagreement, and keeps the figures of the summary.
#pragma once

#include <string>
#include <string_view>

#include "validation/snapshot.hpp"

namespace trine::validation {

/// The reference for work on this device; null if there is none, or if it is the reference. Throws
/// BackendError if TRINE_VALIDATE names no usable backend.
detail::DeviceState* reference_for(const detail::DeviceState& device);

/// For one launch. Each failure throws ValidationError.
class Judge {
 public:
  Judge(detail::DeviceState& own, detail::DeviceState& other, std::string name)
      : tested(own), reference(other), operation_(std::move(name)) {}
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

  /// Counts the launch as one whose values were checked.
  void pass() { passed_ = true; }

  detail::DeviceState& tested;
  detail::DeviceState& reference;

 private:
  void note_error(std::string_view what, long double error, long double bound);

  std::string operation_;
  bool passed_ = false;
  long double largest_share_ = 0;
  std::string largest_error_;
};

}  // namespace trine::validation
