#pragma once

#include <cstdint>
#include <vector>

#include <trine/program.h>

namespace trine::plugin {

/// Runs a Program in host memory, one point and one instruction at a time. It is written to be checked by
/// eye, and ignores every class that the program records for the sake of speed.
class ReferenceInterpreter {
 public:
  /// Keeps a reference to the program.
  explicit ReferenceInterpreter(const trine_program& program);
  void run(const trine_arguments& arguments) const;

 private:
  class Launch;
  /// Takes and gives values as their bits.
  using Function = std::uint64_t (*)(std::uint64_t a, std::uint64_t b);

  const trine_program& program_;
  std::vector<Function> functions_;  ///< For each instruction that is arithmetic or a cast.
};

}  // namespace trine::plugin
