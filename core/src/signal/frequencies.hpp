#pragma once

#include <optional>
#include <vector>

namespace trine::detail {

/// Throws ValueError unless there are some, and they increase strictly from above 0 to below `limit`.
void require_cutoffs(const std::vector<double>& cutoffs, double limit, const char* operation);

/// Half the sample rate, or 1 without one. Throws ValueError.
double nyquist_of(std::optional<double> sample_rate, const char* operation);

}  // namespace trine::detail
