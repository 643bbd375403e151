#pragma once

namespace trine::cuda {

/// Makes every later call of `signal` do nothing, in the loaded library that holds this function.
///
/// During its first compile, NVRTC takes SIGINT and SIGTERM for a handler that expects the compiling thread,
/// and afterwards it restores the old handlers without their flags. It has no option against that, and
/// restoring them ourselves would come too late, since the user's threads run meanwhile.
void shield_signals_from(const void* function);

}  // namespace trine::cuda
