#pragma once

#include <cstdint>
#include <vector>

#include <trine/program.h>

#include "backends/common/host_ops.hpp"
#include "support/regions.hpp"

namespace trine::plugin {

/// Runs a Program in host memory, one point and one instruction at a time. It is written to be checked by
/// eye, and ignores every class that the program records for the sake of speed.
class ReferenceInterpreter {
 public:
  /// Keeps a reference to the program.
  explicit ReferenceInterpreter(const trine_program& program);
  void run(const trine_arguments& arguments) const;
  const trine_program& program() const { return program_; }

 private:
  class Launch;

  const trine_program& program_;
  support::Regions regions_;
  std::vector<HostFunction> functions_;  ///< For each instruction.
};

}  // namespace trine::plugin
