#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "backends/common/kernel_cache.hpp"

namespace trine::cuda {

/// NVRTC did not accept a source or its options.
struct Rejected : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// NVRTC. It needs neither a GPU nor a driver.
class Compiler {
 public:
  /// Loads it on first use. Throws if it is not installed.
  static const Compiler& instance();
  /// The first call reads the environment, which is not safe on the background thread.
  static const plugin::KernelCache& cache();

  const std::string& version() const { return version_; }
  const std::string& path() const { return path_; }
  /// What the driver loads, from the disk cache if it is there. That is machine code, since a driver refuses
  /// PTX that is newer than itself. For a GPU that is newer than NVRTC it is PTX, which the GPU's driver
  /// compiles. An architecture is a number such as 90. Throws with the compiler's log.
  std::string image(const std::string& source, int architecture) const;

  struct Binary {
    std::string symbol;  ///< That of the kernel that was named.
    std::string image;
  };
  /// Compiles a user's source, with NVRTC's own defaults for the options that are not given.
  Binary compile_raw(const std::string& source, const std::string& kernel, std::vector<std::string> options,
                     int architecture) const;

 private:
  struct Api;
  struct Job;
  Compiler();
  std::string target(int architecture) const;
  Binary cached(const Job& job) const;
  Binary compile(const Job& job) const;

  const Api& api_;
  const std::string path_;
  const std::string directory_;
  std::string version_;
  std::string header_checksums_;
};

}  // namespace trine::cuda
