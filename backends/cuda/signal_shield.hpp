#pragma once

namespace trine::cuda {

/// While one lives, a library that has been given to `cover` cannot call `signal` on this thread.
///
/// During its first compile, NVRTC takes SIGINT and SIGTERM for a handler that expects the compiling thread,
/// and afterwards it restores the old handlers without their flags. It has no option against that, and
/// restoring them ourselves would come too late, since the user's threads run meanwhile.
class SignalShield {
 public:
  /// For the loaded library that holds this function.
  static void cover(const void* function);

  SignalShield();
  SignalShield(const SignalShield&) = delete;
  SignalShield& operator=(const SignalShield&) = delete;
  ~SignalShield();
};

}  // namespace trine::cuda
