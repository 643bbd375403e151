#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "ir/program.hpp"
#include "support/program_info.hpp"

namespace trine::validation {

/// Copies a program, and lets a caller put other instructions in the place of each.
class Rewriter {
 public:
  /// It gets the old number and the instruction with its inputs renumbered, and gives the value to use.
  using Replace = std::function<std::uint32_t(std::uint32_t value, const trine_instruction& instruction)>;

  explicit Rewriter(const ir::Program& original) : original_(original), program(original) {
    program.instructions.clear();
  }

  /// `end_body` may change the accumulators' inputs.
  ir::Program run(
      const Replace& replace, const std::function<void()>& end_body = [] {}) {
    const trine_program& header = original_.header;
    copy(0, header.combine_begin, replace);
    for (trine_accumulator& accumulator : program.accumulators)
      accumulator.input = places_[accumulator.input];
    end_body();
    program.header.combine_begin = size();
    copy(header.combine_begin, header.finish_begin, replace);
    program.header.finish_begin = size();
    copy(header.finish_begin, original_.instructions.size(), replace);
    for (trine_accumulator& accumulator : program.accumulators)
      accumulator.combined = places_[accumulator.combined];
    for (trine_sink& sink : program.sinks)
      support::for_each_input(program.operands[sink.operand], sink,
                              [&](std::uint32_t& value) { value = places_[value]; });
    return std::move(program);
  }

  std::uint32_t emit(const trine_instruction& instruction) {
    program.instructions.push_back(instruction);
    return size() - 1;
  }
  std::uint32_t emit(trine_opcode opcode, std::uint32_t a, std::uint32_t b = 0, std::uint32_t c = 0,
                     std::uint16_t type = TRINE_TYPE_f64) {
    return emit({static_cast<std::uint16_t>(opcode), type, a, b, c});
  }
  std::uint32_t cast(std::uint32_t value, std::uint16_t type) {
    return program.instructions[value].type == type ? value : emit(TRINE_OP_cast, value, 0, 0, type);
  }

  std::uint32_t offset(std::uint32_t slot) { return emit(TRINE_OP_constant, slot, 0, 0, TRINE_TYPE_i64); }
  std::uint32_t last_operand() const { return program.operands.size() - 1; }
  void store(std::uint32_t slot, std::uint32_t value) {
    const std::uint32_t wide = cast(value, TRINE_TYPE_f64);
    emit(TRINE_OP_scatter, offset(slot), wide, TRINE_TARGET(last_operand(), 0U, TRINE_UPDATE_STORE));
  }

 private:
  std::uint32_t size() const { return program.instructions.size(); }

  void copy(std::uint32_t begin, std::uint32_t end, const Replace& replace) {
    for (std::uint32_t value = begin; value < end; ++value) {
      trine_instruction instruction = original_.instructions[value];
      support::for_each_input(instruction, [&](std::uint32_t& input) { input = places_[input]; });
      places_.push_back(replace(value, instruction));
    }
  }

  const ir::Program& original_;
  std::vector<std::uint32_t> places_;

 public:
  ir::Program program;
};

}  // namespace trine::validation
