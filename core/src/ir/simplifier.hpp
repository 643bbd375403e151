#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/builder.hpp"
#include "ir/ranges.hpp"

namespace trine::ir {

/// A Builder for users' code, whose integers are all 64 bits wide. It computes in 32 bits where the ranges
/// show that the result is the same: a GPU has no wider instructions, and a vector holds twice as many.
class Simplifier : public Builder {
 public:
  /// With `contracts`, a product that is added becomes an fma.
  Simplifier(Program& program, bool contracts) : Builder(program), contracts_(contracts) {}

  Expr append(trine_instruction instruction) override;

  Range range_of(Expr x) const { return ranges_[x.id]; }
  Expr assume(Expr x, Range range);
  /// For an index whose extent is small: the same if it is in range, and out of range if not. Nothing if that
  /// would take a test.
  std::optional<Expr> narrow_index(Expr x);
  /// These two keep the constant part of an offset apart, so that it can become part of an address.
  std::pair<std::optional<Expr>, std::int64_t> split_constant(Expr x);
  Expr widened_offset(Expr x, std::int64_t constant);

 private:
  const trine_instruction& at(std::uint32_t value) const { return program().instructions[value]; }
  Expr expr(std::uint32_t value) { return {this, value, static_cast<trine_type>(at(value).type)}; }
  Expr plain(trine_instruction instruction);
  Range derive_range(const trine_instruction& instruction) const;
  bool is_narrow(std::uint32_t value) const { return ranges_[value].within(Range::of(TRINE_TYPE_i32)); }

  std::optional<Expr> simpler_cast(const trine_instruction& instruction);
  std::optional<Expr> narrowed(const trine_instruction& instruction);
  std::optional<Expr> simpler_division(const trine_instruction& instruction);
  std::optional<Expr> contracted(const trine_instruction& instruction);

  const bool contracts_;
  std::vector<Range> ranges_;  ///< For each value.
};

}  // namespace trine::ir
