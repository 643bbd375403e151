// The variants of a program that validation runs. Each may be given one more operand, a table of f64.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/program.hpp"

namespace trine::validation {

/// What the table holds, at each point, for each traced instruction.
enum Slot : std::uint8_t { tested_result, first_input, second_input, reference_result, slot_count };

/// Stores the results of these instructions of the body in the table, and has no sink.
ir::Program recording(const ir::Program& program, const std::vector<std::uint32_t>& traced);
/// Takes their results from the table instead, and stores their inputs and its own results there.
ir::Program substituting(const ir::Program& program, const std::vector<std::uint32_t>& traced);
/// That instruction alone, along one axis: from operand 0, which starts at its slots, to the f64 operand 1.
ir::Program alone(const trine_instruction& instruction);

/// Moves a reduction's totals as far as a different order of merging could. It takes one more f64 scalar: the
/// signed bound for each merge, times the number of points in a result.
ir::Program pushed(const ir::Program& program);

bool is_float_product(const ir::Program& program);

/// Whether it is a scatter whose result depends on the order of the points.
bool adds_floats(const trine_instruction& instruction);
/// Adds, to tables of floats, the sizes of its addends or else ones.
ir::Program adding_sizes(const ir::Program& program, bool counts);

}  // namespace trine::validation
