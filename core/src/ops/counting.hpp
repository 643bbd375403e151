// Counts of equal integers, and runs of them from such counts.
#pragma once

#include <cstdint>
#include <optional>

#include <trine/array.hpp>

namespace trine::detail {

/// Adds each weight, or 1, to its bin. The bins are a vector, and in range.
Array tally(Array bins, std::optional<Array> weights, std::int64_t bin_count);

/// A vector of `total` elements, which has the number k from `bounds[k]` to below `bounds[k + 1]`.
Array run_numbers(const Array& bounds, std::int64_t total, DType dtype);

}  // namespace trine::detail
