#pragma once

#include <string>
#include <vector>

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

  struct Binary {
    std::string symbol;  ///< That of the kernel that was named.
    std::string cubin;
  };
  /// The same for a user's source, with NVRTC's own defaults for the options that are not given.
  Binary compile_raw(const std::string& source, const std::string& kernel, std::vector<std::string> options,
                     int architecture) const;

 private:
  struct Api;
  struct Job;
  Compiler();
  Binary cached(const Job& job) const;
  Binary compile(const Job& job) const;

  const Api& api_;
  std::string header_checksums_;
};

}  // namespace trine::cuda
