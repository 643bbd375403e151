// Differences, integrals and convolutions of sampled functions.
#pragma once

#include <cstdint>
#include <numbers>
#include <optional>
#include <utility>
#include <vector>

#include <trine/array.hpp>
#include <trine/by_name.hpp>
#include <trine/signal.hpp>

namespace trine {

struct GradientOptions {
  ByName by_name = {};
  /// One step for all the axes, or for each axis a step or a 1-d array of coordinates. The default step is 1.
  std::vector<Operand> spacing = {};
  Axes axis = {};
  std::int64_t edge_order = 1;  ///< Of the one-sided differences at the ends: 1 or 2.
};

/// The derivative along each axis, by central differences.
TRINE_API std::vector<Array> gradient(Array f, GradientOptions options = {});

struct TrapezoidOptions {
  ByName by_name = {};
  std::optional<Array> x = std::nullopt;  ///< The coordinates of the samples, which replace `dx`.
  Operand dx = 1.0;
  std::int64_t axis = -1;
};

/// The integral by the trapezoidal rule.
TRINE_API Array trapezoid(Array y, TrapezoidOptions options = {});

/// The differences between neighbours in the flattened array, with other values after and before them.
TRINE_API Array ediff1d(Array x, std::optional<Array> to_end = std::nullopt,
                        std::optional<Array> to_begin = std::nullopt);

struct UnwrapOptions {
  ByName by_name = {};
  std::optional<double> discont = std::nullopt;  ///< Smaller jumps stay. The default is half the period.
  std::int64_t axis = -1;
  Operand period = 2 * std::numbers::pi;
};

/// Adds multiples of the period, so that neighbours differ by no more than half of it.
TRINE_API Array unwrap(Array phase, UnwrapOptions options = {});

/// Of 1-d arrays, and never by an FFT. Unlike in `signal`, `same` gives the length of the longer array.
TRINE_API Array convolve(Array a, Array v, signal::Mode mode);
TRINE_API Array correlate(Array a, Array v, signal::Mode mode);

// Being templates makes these lose to the functions in `signal`, where a program uses that namespace.
template <class = void>
Array convolve(Array a, Array v) {
  return convolve(std::move(a), std::move(v), signal::Mode::full);
}
template <class = void>
Array correlate(Array a, Array v) {
  return correlate(std::move(a), std::move(v), signal::Mode::valid);
}

}  // namespace trine
