// The smoothing filters of scipy.signal. docs/ndimage.md is the guide.
#pragma once

#include <cstdint>
#include <optional>

#include <trine/ndimage.hpp>

namespace trine::signal {

/// The median over a box whose sides are odd. Zeros lie beyond the edges.
TRINE_API Array medfilt(Array volume, const ndimage::PerAxis<std::int64_t>& kernel_size = 3);

struct SavgolOptions {
  ByName by_name = {};
  std::int64_t deriv = 0;
  double delta = 1;  ///< The spacing of the samples.
  std::int64_t axis = -1;
  /// Without one, the polynomials of the first and the last whole window also give the ends.
  std::optional<ndimage::Mode> mode = std::nullopt;
  double cval = 0;
};

/// The value, or a derivative, of the polynomial that best fits the window around each sample.
TRINE_API Array savgol_filter(const Array& x, std::int64_t window_length, std::int64_t polyorder,
                              const SavgolOptions& options = {});

}  // namespace trine::signal
