// The generated kernels that run a script's bundles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <trine/program.h>

#include "backends/cuda/binary.hpp"
#include "backends/cuda/device.hpp"

namespace trine::cuda {

/// A program's code for bundles. Each text is written at its first use and kept, since a function with many
/// routines has many scripts of the same programs.
class BundleSources {
 public:
  explicit BundleSources(const trine_program& program) : program_(program) {}

  std::string_view point_machine();
  std::string_view side_by_side();

 private:
  const trine_program& program_;
  std::mutex mutex_;
  std::string point_machine_;
  std::string side_by_side_;
};

/// Where a program's code lies among the kernels of a script.
struct CodePlace {
  std::uint32_t kernel;
  std::uint8_t machine;  ///< Its number in a kernel that runs steps.
};

/// Collects the kernels of one script. Each text goes into one kernel, however often it is asked for, and
/// must outlive this object.
class BundleKernels {
 public:
  CodePlace for_steps(std::string_view point_machine);
  CodePlace for_side_by_side(std::string_view source);

  /// Starts to compile them, or does so now if TRINE_JIT is `always`. Scripts of one GPU share equal kernels.
  std::vector<std::shared_ptr<Binary>> build(const Device& home) const;

 private:
  /// A whole source, or else point machines.
  struct Source {
    std::string_view whole;
    std::vector<std::string_view> machines;
    std::size_t machine_bytes = 0;
  };

  std::vector<Source> sources_;
  std::unordered_map<std::string_view, CodePlace> places_;
  std::size_t latest_for_steps_ = SIZE_MAX;
};

}  // namespace trine::cuda
