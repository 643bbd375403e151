// Value numbering of a program that is being built: which values are sure to be equal at one point, and which
// are sure to differ between points.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ir/simplifier.hpp"

namespace trine::detail {

class Numbering {
 public:
  Numbering(const ir::Program& program, ir::Simplifier& builder) : program_(program), builder_(builder) {}

  /// Values of one number are equal wherever both can be used.
  std::uint32_t number(ir::Expr x) { return facts_of(x).number; }
  /// The launch's axis of whose coordinate the integer is a one-to-one function, such as `2 * i + n`.
  std::optional<std::size_t> axis(ir::Expr x) { return facts_of(x).among_points.axis; }
  /// The same for an axis of the lanes, within one run of their loop.
  std::optional<std::size_t> lane_axis(ir::Expr x) { return facts_of(x).among_lanes.axis; }
  /// A bit for each of the launch's axes, of whose coordinate the integer adds a multiple, as `i * n + j`
  /// does.
  unsigned linear_axes(ir::Expr x) { return facts_of(x).linear_axes; }

  /// A value that counts the points along one axis of the kernel's shape, from 0.
  void note_coordinate(ir::Expr x, std::size_t axis) { coordinates_.emplace(x.id, axis); }
  /// The same for the lanes.
  void note_lane(ir::Expr x, std::size_t axis) { lanes_.emplace(x.id, axis); }
  std::optional<std::size_t> coordinate(std::uint32_t value) const;

  /// The values that give the range of a loop's counter.
  struct Counter {
    std::uint32_t first, end, step;
  };
  void note_counter(ir::Expr x, Counter counter) { counters_.emplace(x.id, counter); }
  std::optional<Counter> counter(std::uint32_t value) const;

 private:
  /// How a value differs among the points of a launch, or among the lanes in one run of their loop.
  struct Variation {
    bool uniform = false;  ///< It is the same in all of them, and at all times.
    std::optional<std::size_t> axis = std::nullopt;
  };
  struct Facts {
    std::uint32_t number = 0;
    Variation among_points;
    Variation among_lanes;
    unsigned linear_axes = 0;
  };

  Facts facts_of(ir::Expr x);
  std::uint32_t next_number(trine_instruction instruction);
  std::optional<std::size_t> next_axis(const trine_instruction& instruction, Variation Facts::*among) const;
  Variation next_variation(const trine_instruction& instruction, Variation Facts::*among) const;
  Variation next_among_lanes(const trine_instruction& instruction) const;
  unsigned next_linear_axes(const trine_instruction& instruction) const;
  ir::Range range_of(std::uint32_t value) const { return builder_.range_of({&builder_, value}); }

  const ir::Program& program_;
  ir::Simplifier& builder_;
  std::vector<Facts> facts_;  ///< For the instructions that have been looked at.
  std::map<std::array<std::uint32_t, 7>, std::uint32_t> numbers_;
  std::map<std::uint32_t, Counter> counters_;
  std::map<std::uint32_t, std::size_t> coordinates_, lanes_;
  /// The latest instruction that wrote each operand, and each variable.
  std::map<std::uint32_t, std::uint32_t> scattered_, assigned_;
  /// Those that are open. What a loop reads may have been written later in its previous iteration.
  std::vector<std::uint32_t> loops_{0};
};

}  // namespace trine::detail
