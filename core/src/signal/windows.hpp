#pragma once

#include <cstdint>

#include <trine/signal.hpp>

namespace trine::detail {

/// `get_window`, with errors in the name of this operation. The window's own choice of symmetry comes first.
Array make_window(const signal::WindowSpec& window, std::int64_t length, bool symmetric, Device device,
                  const char* operation);

/// A periodic window on this device, or the given values, which must be real and of this length.
Array window_values(const signal::WindowOrValues& window, std::int64_t length, Device device,
                    const char* operation);

/// The offsets of `length` samples from their middle. They are exactly symmetric.
Array centred_offsets(std::int64_t length, Device device);

/// The taps of a filter that passes what lies between each pair of edges, which are shares of half the sample
/// rate. They are not scaled.
Array windowed_taps(const std::vector<double>& edges, Array window);

/// The first discrete prolate spheroidal sequence, with a largest value of 1.
std::vector<double> slepian_sequence(std::int64_t length, double half_bandwidth);

}  // namespace trine::detail
