// Stockham's mixed-radix transform of a group of lines. Each pass goes from one buffer to the other, and the
// last leaves the terms in order.
#pragma once

#include <cstdint>
#include <vector>

#include "backends/cpu/line_groups.hpp"

namespace trine::cpu {

/// exp(-2 pi i k / n)
Number root_of_unity(std::int64_t k, std::int64_t n);

/// The radices of the passes: eights, a four or a two, and then odd primes, ascending.
std::vector<std::int64_t> radices_of(std::int64_t length);

class Stockham {
 public:
  /// A radix costs about as many operations for each element, so beyond this a convolution is quicker.
  static constexpr std::int64_t largest_radix = 127;

  explicit Stockham(std::int64_t length);

  /// Returns the buffer that has the terms.
  Numbers* run(Numbers* values, Numbers* spare) const;

  struct Pass {
    std::int64_t radix;
    std::int64_t before;  ///< The product of the earlier radices.
    std::int64_t after;
    std::vector<Number> twiddles;
    std::vector<Number> rotations;  ///< For an odd radix: a quarter of its own transform's matrix.
  };

 private:
  std::vector<Pass> passes_;
};

}  // namespace trine::cpu
