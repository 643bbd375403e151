// Convolution between two changes of the sample rate.
#pragma once

#include <cstdint>

#include <trine/resampling.hpp>

namespace trine::detail {

struct Rates {
  /// Throws ValueError unless both are positive, and small enough for places at the higher rate to fit in 64
  /// bits.
  Rates(std::int64_t given_up, std::int64_t given_down, const char* operation);

  std::int64_t up;
  std::int64_t down;
};

/// Of the convolution at the higher rate, `count` results from place `first` on, which are `down` apart.
Array polyphase(const Array& taps, const Array& samples, Rates rates, std::int64_t first, std::int64_t count,
                const signal::UpfirdnOptions& options, const char* operation);

}  // namespace trine::detail
