#pragma once

#include <string>

namespace trine::cuda {

/// NVRTC. It needs neither a GPU nor a driver.
class Compiler {
 public:
  /// Loads it on first use. Throws if it is not installed.
  static const Compiler& instance();

  std::string version() const;
  /// Machine code, since a driver refuses PTX that is newer than itself; from the disk cache if it is there.
  /// An architecture is a number such as 90. Throws with the compiler's log.
  std::string cubin(const std::string& source, int architecture) const;

 private:
  struct Api;
  Compiler();
  std::string compile(const std::string& source, int architecture) const;

  const Api& api_;
  std::string header_checksums_;
};

}  // namespace trine::cuda
