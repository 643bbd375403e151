#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <trine/program.h>

namespace trine::cuda {

/// The values of a body that are worked out four bytes to a word, ahead of the loop over the lanes. One lane
/// at a time, bytes take longer to compute than to read.
class Quads {
 public:
  Quads(const trine_program& program, int width);

  bool has(std::uint32_t value) const { return value < formulas_.size() && !formulas_[value].empty(); }
  /// Whether the operand is to be read with `load_quads`.
  bool loads(std::uint32_t operand) const;
  /// The statements that compute them all. They follow the loads.
  std::string statements() const;
  /// One lane of a value that it has.
  static std::string lane_of(std::uint32_t value);
  /// What a lane hands to an accumulator, if that is the sum of such a value.
  std::optional<std::string> summand(const trine_accumulator& accumulator) const;

 private:
  bool applies() const;
  /// Empty for an instruction that must go lane by lane.
  std::string formula(const trine_instruction& instruction) const;

  const trine_program& program_;
  const int width_;
  std::vector<std::string> formulas_;
};

}  // namespace trine::cuda
