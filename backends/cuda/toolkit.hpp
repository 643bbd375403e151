#pragma once

#include <string>

#include "support/shared_library.hpp"

namespace trine::cuda {

/// A library of the CUDA Toolkit, in the major version of the headers that built this plug-in.
struct ToolkitLibrary {
  /// From the loader's path, which in a wheel leads to NVIDIA's own wheels, or else from the toolkit.
  support::SharedLibrary load() const;
  /// Its version and file, which needs no GPU. NVRTC has another way to tell its version.
  std::string describe() const;

  const char* title;
  const char* name;
  int major_version;
};
extern const ToolkitLibrary nvrtc, cublas, cusolver, cufft;

/// The one table of a library's functions. It is never destroyed, since arrays in globals may be used at
/// exit.
template <class Api>
const Api& loaded() {
  static const Api& api = *new Api;
  return api;
}

}  // namespace trine::cuda
