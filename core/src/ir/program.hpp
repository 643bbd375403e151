#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <trine/program.h>

namespace trine::ir {

/// A Program that owns its lists.
struct Program {
  trine_program header{};  ///< Its version, counts of list entries and pointers stay zero.
  std::vector<trine_instruction> instructions;
  std::vector<trine_operand> operands;
  std::vector<trine_accumulator> accumulators;
  std::vector<trine_sink> sinks;

  /// Valid while this object lives unchanged.
  trine_program view() const;
  bool has_loop() const;
  /// False if it has atomic updates whose order may change the bits from run to run.
  bool is_repeatable() const;
  /// Equal exactly for equal programs.
  std::string key() const;
  /// Calls `visit` for each use of a value, by an instruction, an accumulator or a sink.
  void for_each_use(const std::function<void(std::uint32_t)>& visit);
  /// Drops the instructions on which no sink, accumulator, scatter or check depends.
  void remove_unused();
};

}  // namespace trine::ir
