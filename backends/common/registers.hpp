#pragma once

#include <cstdint>
#include <vector>

#include <trine/program.h>

namespace trine::plugin {

/// Where an interpreter keeps each value. A slot holds 4 bytes for every lane; an 8-byte value takes two.
struct Registers {
  static constexpr std::uint32_t none = UINT32_MAX;
  std::vector<std::uint32_t> slots;  ///< For each value.
  std::uint32_t slot_count = 0;
};

/// Reuses a slot once its value is dead, so that few are live. A result may share its slot with one of its
/// own inputs only if the two have the same size. Values for which `needs_slot` is false get `none`. The
/// values that accumulators and sinks use are live to the end of the program.
Registers allocate_registers(const trine_program& program, const std::vector<bool>& needs_slot);

}  // namespace trine::plugin
