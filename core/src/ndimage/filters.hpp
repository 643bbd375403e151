// The filters over a given window, on which the public functions are built.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/dtypes.hpp"
#include "ndimage/neighbourhood.hpp"

namespace trine::ndimage {

/// The weighted sums over a window. If it is paired and `subtracts`, a pair's second weight is the negative.
Array weighted_sum(Array x, const Window& window, bool subtracts, const Border& border,
                   const Precision& precision);
/// The weighted sums over a line of taps, in their order along the axis.
Array correlate_line(Array x, Window line, const Border& border, const Precision& precision);

enum class Extreme : std::uint8_t { least, greatest };

inline Traced pick(Extreme extreme, const Traced& a, const Traced& b) {
  if (!detail::is_inexact(a.dtype())) return extreme == Extreme::least ? minimum(a, b) : maximum(a, b);
  // Those two would also order the two zeros, at twice the cost.
  return where((extreme == Extreme::least ? b < a : b > a) || isnan(b), b, a);
}

/// From this length on, a line of equal weights goes to `fold_long_window`. It is the same on every device,
/// since it decides the order of a sum.
inline constexpr std::size_t shortest_long_window = 40;

/// The extreme of a line of taps, or without one their mean, at a cost that does not grow with their number.
Array fold_long_window(Array x, std::size_t axis, Span span, std::optional<Extreme> extreme,
                       const Border& border, DType working, DType output);

/// The least or the greatest element in the window, to each of which its weight, if any, is first added.
Array extreme_in(Array x, const Window& window, Extreme extreme, const Border& border, DType output);

/// The dtype in which elements are compared with each other, and with the border's constant.
DType compared_in(DType input, const Border& border);

/// The element that has this rank in the window, which has several taps.
Array ranked_in(Array x, const Window& window, std::int64_t rank, const Border& border, DType output);

/// Throws ValueError if several modes are given.
Border uniform_border(const FilterOptions& options, const char* operation);

/// The array, with these borders added.
Array with_borders(Array x, const std::vector<Span>& spans, Mode mode, const Scalar& cval);

}  // namespace trine::ndimage
