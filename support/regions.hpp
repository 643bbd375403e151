// How the regions of a Program nest, for core and the backends.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "support/program_info.hpp"

namespace trine::support {

/// A region goes by the number of the instruction that begins it. They must be balanced.
class Regions {
 public:
  static constexpr std::uint32_t none = UINT32_MAX;

  explicit Regions(std::span<const trine_instruction> instructions) {
    std::uint32_t open = none;
    for (std::uint32_t value = 0; value < instructions.size(); ++value) {
      const unsigned opcode = instructions[value].opcode;
      if (begins_region(opcode) && links_.empty()) links_.resize(instructions.size());
      if (links_.empty()) continue;
      links_[value].around = open;
      if (begins_region(opcode)) open = value;
      if (opcode != TRINE_OP_end) continue;
      links_[open].end = value;
      open = links_[open].around;
    }
  }
  explicit Regions(const trine_program& program)
      : Regions(std::span(program.instructions, program.instruction_count)) {}

  bool empty() const { return links_.empty(); }
  /// The innermost region that holds the instruction. A region holds its end, but not its beginning.
  std::uint32_t around(std::uint32_t value) const { return links_.empty() ? none : links_[value].around; }
  std::uint32_t end_of(std::uint32_t region) const { return links_[region].end; }
  bool holds(std::uint32_t region, std::uint32_t value) const {
    return region == none || (region < value && value <= end_of(region));
  }

 private:
  struct Links {
    std::uint32_t around = none;
    std::uint32_t end = none;
  };
  std::vector<Links> links_;
};

}  // namespace trine::support
