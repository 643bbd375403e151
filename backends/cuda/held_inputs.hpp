// Decides what a kernel of several stages keeps in registers.
#pragma once

#include <compare>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include <trine/program.h>

namespace trine::cuda {

struct StageLaunch {
  const trine_program* program;
  const trine_arguments* arguments;
};

struct HeldInput {
  std::size_t first_reader;  ///< The first input with the same element at every point.
  int steps;  ///< That a thread keeps: all, or 1 if it is the same along a row, or 0 if no other stage has
              ///< it.
  std::optional<std::size_t> maker;  ///< The stage whose first result it is.

  auto operator<=>(const HeldInput&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// One for each operand that each stage loads, in order.
using HeldInputs = std::vector<HeldInput>;

/// Empty if the stages share no rows, or those do not suit the registers.
HeldInputs held_inputs(std::span<const StageLaunch> stages);

}  // namespace trine::cuda
