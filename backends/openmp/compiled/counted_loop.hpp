// Innermost loops that count up by one, whose checks of the counter can be made once, before the loop.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <trine/program.h>

#include "support/regions.hpp"

namespace trine::openmp {

struct CountedLoop {
  /// A `require` that the counter, taken as unsigned, is below a limit.
  struct Check {
    std::uint32_t instruction;
    std::uint32_t limit;  ///< A value from before the loop, of the counter's type.
  };

  std::uint32_t counter;  ///< A signed variable.
  std::uint32_t end;      ///< A value from before the loop, which goes on while the counter is below it.
  std::vector<Check> checks;
};

/// Nothing if the loop that begins at this instruction is of another kind.
std::optional<CountedLoop> counted_loop(const trine_program& program, const support::Regions& regions,
                                        std::uint32_t loop);

}  // namespace trine::openmp
