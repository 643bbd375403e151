// The marks by which a backend can run a point as a group of threads.
//
// A loop over a group's lanes is an ordinary loop, and an array that they share is an ordinary operand, so a
// backend that ignores the marks is right. They lie in the fields of `begin_loop`, which are otherwise 0:
//
//   b  The loop runs over one axis of lanes, of this extent. Its counter is the i32 variable just before it,
//      and its only exit is the test of that. Further axes are loops directly inside it, and all that it
//      holds.
//   a  The lanes in each iteration: the product of the further axes' extents.
//   c  One more than an operand, if the loop only zeroes that. The point then has b elements of it to itself,
//      at offsets from 0, and nothing outside the point reads them.
//
// In any other loop, `a` may give the most iterations that it can have, if those are few.
//
// The lanes may run side by side. They assign no variable from outside, other than the counters.
#pragma once

#include <cstdint>
#include <vector>

#include "support/program_info.hpp"

namespace trine::support {

constexpr std::int64_t most_lanes = 1024;
constexpr std::int64_t most_shared_bytes = std::int64_t{48} << 10;

inline bool begins_lanes(const trine_instruction& instruction) {
  return instruction.opcode == TRINE_OP_begin_loop && instruction.b != 0;
}

inline bool has_groups(const trine_program& program) {
  return std::ranges::any_of(body_of(program), begins_lanes);
}

/// For each operand, the elements that a group's lanes share; 0 if it is no such array.
inline std::vector<std::uint32_t> shared_sizes(const trine_program& program) {
  std::vector<std::uint32_t> sizes(program.operand_count);
  for (const trine_instruction& step : body_of(program)) {
    if (begins_lanes(step) && step.c != 0) sizes[step.c - 1] = step.b;
  }
  return sizes;
}

constexpr std::size_t shared_alignment = 16;

/// The `shared_sizes` of the arrays that fit in so many bytes of quick memory, each rounded up to the
/// alignment. The others stay in their operands.
inline std::vector<std::uint32_t> fitting_sizes(const trine_program& program, std::size_t capacity) {
  std::vector<std::uint32_t> sizes = shared_sizes(program);
  for (std::size_t operand = 0; operand < sizes.size(); ++operand) {
    if (sizes[operand] == 0) continue;
    const std::size_t item = element_size(program.operands[operand]);
    const std::size_t bytes =
        (sizes[operand] * item + shared_alignment - 1) / shared_alignment * shared_alignment;
    sizes[operand] = bytes <= capacity ? static_cast<std::uint32_t>(bytes / item) : 0;
    capacity -= sizes[operand] * item;
  }
  return sizes;
}

}  // namespace trine::support
