// Files that the build puts into the plug-in.
#pragma once

#include <span>

namespace trine::cuda {

struct EmbeddedHeader {
  const char* name;  ///< As it is included.
  const char* text;
};

/// The headers that generated kernels include.
std::span<const EmbeddedHeader> device_headers();

/// The fat binaries of device/interpreter.cu and device/sequence.cu.
const void* interpreter_image();
const void* sequence_image();

}  // namespace trine::cuda
