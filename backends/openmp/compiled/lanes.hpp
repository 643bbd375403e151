#pragma once

#include <cstdint>
#include <vector>

#include <trine/program.h>

#include "support/regions.hpp"

namespace trine::openmp {

/// How a value differs between the active lanes of a vector, which are neighbours along the innermost axis.
enum class Spread : std::uint8_t {
  uniform,
  linear,  ///< An integer that rises by 1 from each lane to the next.
  varying,
};

/// Finds the values and branches that all lanes share: those need no vector, no gather and no mask.
class LaneAnalysis {
 public:
  explicit LaneAnalysis(const trine_program& program);

  const support::Regions& regions() const { return regions_; }
  /// That of a region is uniform if all lanes that reach it enter it, and leave it together.
  Spread spread(std::uint32_t value) const { return spreads_[value]; }
  bool is_uniform(std::uint32_t value) const { return spreads_[value] == Spread::uniform; }
  /// Whether it is certain to be 0 or 1.
  bool is_truth(std::uint32_t value) const { return truths_[value]; }
  /// That of the operand's offset at each point, plus a value's.
  Spread address_spread(std::uint32_t operand, Spread further) const;

  /// The innermost region around the instruction that some lanes may be outside of, or none.
  std::uint32_t mask_at(std::uint32_t value) const;
  /// Whether an assignment must spare lanes that are not active, since they may still be read.
  bool needs_mask(std::uint32_t assignment) const;

 private:
  const trine_instruction& at(std::uint32_t value) const { return program_.instructions[value]; }
  Spread derive_spread(std::uint32_t value) const;
  bool derive_truth(std::uint32_t value) const;
  /// These two only ever move one way, and say whether they did.
  bool widen(std::uint32_t value, Spread spread);
  bool doubt(std::uint32_t value, bool is_truth);

  const trine_program& program_;
  support::Regions regions_;
  std::vector<Spread> spreads_;
  std::vector<bool> truths_;
};

}  // namespace trine::openmp
