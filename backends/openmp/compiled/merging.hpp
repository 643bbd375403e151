// A reduction whose state has a lane for each lane of a tile can merge as it goes: its combine section is
// then just more of the body, which loads the state and stores it again. Each lane still takes the same
// values in the same order.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include <trine/program.h>

#include "backends/openmp/tile_program.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {

inline bool may_merge_in_body(const TileProgram& tiles) {
  return !tiles.members.empty() && tiles.members[0].absorb == nullptr && !tiles.is_divergent;
}

/// The program with such a body. Its values keep their numbers, and its outputs are the members.
class MergingProgram {
 public:
  explicit MergingProgram(const trine_program& source)
      : instructions_(source.instructions, source.instructions + source.finish_begin), program_(source) {
    std::vector<std::uint32_t> meant(instructions_.size());
    std::iota(meant.begin(), meant.end(), 0);
    for (std::uint32_t value = source.combine_begin; value < source.finish_begin; ++value) {
      trine_instruction& step = instructions_[value];
      support::for_each_input(step, [&](std::uint32_t& input) { input = meant[input]; });
      if (step.opcode != TRINE_OP_incoming) continue;
      meant[value] = source.accumulators[step.a].input;
      step = {TRINE_OP_constant, step.type, 0, 0, 0};
    }
    for (const trine_accumulator& member : support::accumulators_of(source))
      outputs_.push_back({meant[member.combined], std::nullopt});
    program_.instructions = instructions_.data();
    program_.combine_begin = program_.instruction_count = source.finish_begin;
  }
  MergingProgram(const MergingProgram&) = delete;
  MergingProgram& operator=(const MergingProgram&) = delete;

  const trine_program& program() const { return program_; }
  const std::vector<Output>& outputs() const { return outputs_; }

 private:
  std::vector<trine_instruction> instructions_;
  trine_program program_;
  std::vector<Output> outputs_;
};

}  // namespace trine::openmp
