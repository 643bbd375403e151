// Interval arithmetic on a Program's integers.
#pragma once

#include <algorithm>
#include <cstdint>

#include <trine/program.h>

#include "base/dtypes.hpp"

namespace trine::ir {

/// The values that an integer can take.
struct Range {
  detail::Wide low;
  detail::Wide high;

  static Range of(trine_type type);
  /// The one value that has these bits in its low bytes.
  static Range of_bits(trine_type type, std::uint64_t bits);
  bool within(const Range& other) const { return low >= other.low && high <= other.high; }
  Range joined(const Range& other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
};

/// Of an instruction's value, given those of its inputs. `input_type` is that of the first.
Range result_range(const trine_instruction& instruction, unsigned input_type, const Range& a, const Range& b,
                   const Range& c);

}  // namespace trine::ir
