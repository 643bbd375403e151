// The geometry and the scale that the short-time transform shares with its inverse.
#pragma once

#include <cstdint>
#include <optional>

#include <trine/spectra.hpp>

namespace trine::detail {

struct Segments {
  /// Throws ValueError unless the three fit together.
  Segments(std::int64_t nperseg, std::optional<std::int64_t> noverlap, std::optional<std::int64_t> nfft,
           const char* operation);

  std::int64_t length;
  std::int64_t step;
  std::int64_t transformed;  ///< The length with the zeros that follow.
};

/// The number by which a segment's transform is divided.
Array window_gain(const Array& window, signal::Scaling scaling, double fs);

}  // namespace trine::detail
