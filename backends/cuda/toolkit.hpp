#pragma once

#include <string>

#include "support/shared_library.hpp"

namespace trine::cuda {

/// A library of the CUDA Toolkit: from the loader's path, or else from the toolkit that built this plug-in.
inline support::SharedLibrary toolkit_library(const std::string& description, const std::string& name,
                                              int version) {
  const std::string file = "lib" + name + ".so." + std::to_string(version);
  return {description, {file, TRINE_CUDA_LIBRARY_DIR "/" + file}};
}

/// The one table of a library's functions. It is never destroyed, since arrays in globals may be used at
/// exit.
template <class Api>
const Api& loaded() {
  static const Api& api = *new Api;
  return api;
}

}  // namespace trine::cuda
