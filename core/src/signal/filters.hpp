// What other functions take from the recursive filters and their design.
#pragma once

#include <cstddef>
#include <cstdint>

#include <trine/signal.hpp>

#include "signal/recursion.hpp"

namespace trine::detail {

/// Reads second-order sections on the host. Throws ValueError unless they are well formed.
Cascade read_sections(const Array& sos, const char* operation);

/// The sections of `cheby1`, for a digital low-pass filter.
Cascade chebyshev_lowpass(std::int64_t order, double ripple, double cutoff, const char* operation);

/// `sosfiltfilt`. The values are as for `run_cascade`, and keep their dtype.
Array run_both_ways(const Cascade& cascade, Array x, const signal::FiltfiltOptions& options,
                    const char* operation);

/// The dtype of the result of filtering `x` by coefficients of these dtypes.
DType filtered_dtype(std::vector<DType> dtypes, const Array& x, const std::optional<Array>& zi,
                     const char* operation);

}  // namespace trine::detail
