// Orders streams: ours among themselves, and ours after those of other libraries.
#pragma once

#include "backends/cuda/driver.hpp"

namespace trine::cuda {

/// The end of what a stream of the current context has been given so far.
class Event {
 public:
  explicit Event(CUstream stream, bool timed = false);
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event();

  /// The stream may be of any context.
  void hold_back(CUstream stream) const;
  bool reached() const;
  void wait() const;
  double seconds_until(const Event& later) const;

 private:
  CUevent event_ = nullptr;
};

/// The table's `wait_for_native`. Call it with the caller's context still current.
void wait_for_native(CUcontext our_context, CUstream ours, CUstream theirs);

}  // namespace trine::cuda
