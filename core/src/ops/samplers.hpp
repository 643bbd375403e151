// The distributions that need a loop. Each element has a stream of its own, whose seed is one word of the
// generator, so the number of tries that one element needs changes no other.
#pragma once

#include <cstdint>
#include <vector>

#include <trine/random.hpp>

namespace trine::detail {

/// Ten deviations below the largest int64, so that a count fits.
inline constexpr double largest_poisson_mean = 0x1p63 - 10 * 3037000499.97605;

enum class Sampler : std::uint8_t {
  gamma,              ///< Of a shape.
  scaled_log_gamma,   ///< Of a shape and a factor: the factor times the logarithm of a gamma draw.
  beta,               ///< Of two shapes.
  gamma_ratio,        ///< Of two shapes: a gamma draw of the first over one of the second.
  student,            ///< Of half the degrees of freedom.
  von_mises,          ///< Of a concentration, around 0.
  poisson,            ///< Of a mean.
  binomial,           ///< Of an int64 count and a probability.
  negative_binomial,  ///< Of a shape and the odds of a failure.
};

/// The parameters are valid, and float64 unless noted. They broadcast to the shape.
Array sample(Sampler sampler, random::Generator& generator, const Shape& shape,
             std::vector<Array> parameters);

}  // namespace trine::detail
