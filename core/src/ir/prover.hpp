// Finds the checks of a program that cannot fail in one launch.
//
// It is an abstract interpretation over intervals. With 100 points and an array of 101, the index `i + 1`
// lies in [1, 100], and so its check holds. A branch narrows the values in its condition, and a loop is
// repeated until the ranges of its variables have stopped growing.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "ir/program.hpp"
#include "support/regions.hpp"

namespace trine::ir {

class Prover {
 public:
  explicit Prover(const Program& program);

  /// The scalar arguments on which the checks depend.
  const std::vector<std::uint32_t>& scalars() const { return scalars_; }

  /// For each of so many sites, whether its check may fail. `bits` has the values of `scalars()`, where they
  /// are known.
  std::vector<bool> may_fail(std::size_t sites, std::span<const std::int64_t> extents,
                             std::span<const std::optional<std::uint64_t>> bits) const;

 private:
  class Run;

  /// The integer arithmetic and the control flow on which the checks depend.
  const std::vector<trine_instruction> slice_;
  const support::Regions regions_;
  std::vector<std::uint32_t> scalars_;
  /// For each region, the variables from outside that it assigns.
  std::map<std::uint32_t, std::vector<std::uint32_t>> assigned_;
};

/// The program with only the checks that may fail.
Program with_checks(Program program, const std::vector<bool>& may_fail);

}  // namespace trine::ir
