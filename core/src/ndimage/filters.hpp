// The filters over a given window, on which the public functions are built.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "ndimage/neighbourhood.hpp"

namespace trine::ndimage {

/// The weighted sums over a line of taps, in their order along the axis.
Array correlate_line(Array x, Window line, const Border& border, const Precision& precision);

enum class Extreme : std::uint8_t { least, greatest };

/// The least or the greatest element in the window, to each of which its weight, if any, is first added.
Array extreme_in(Array x, const Window& window, Extreme extreme, const Border& border, DType output);

/// The dtype in which elements are compared with each other, and with the border's constant.
DType compared_in(DType input, const Border& border);

/// The element that has this rank in the window, which has several taps.
Array ranked_in(Array x, const Window& window, std::int64_t rank, const Border& border, DType output);

/// Throws ValueError if several modes are given.
Border uniform_border(const FilterOptions& options, const char* operation);

/// The array, with these borders added.
Array extended(Array x, const std::vector<Span>& spans, Mode mode, const Scalar& cval);

}  // namespace trine::ndimage
