#include "signal/frequencies.hpp"

#include <cmath>

#include "base/fail.hpp"

namespace trine::detail {

void require_cutoffs(const std::vector<double>& cutoffs, double limit, const char* operation) {
  if (cutoffs.empty()) fail<ValueError>("{}: there must be a cutoff", operation);
  double previous = 0;
  for (const double cutoff : cutoffs) {
    if (!(cutoff > 0 && cutoff < limit))
      fail<ValueError>("{}: the cutoff {} must lie strictly between 0 and {}", operation, cutoff, limit);
    if (cutoff <= previous)
      fail<ValueError>("{}: the cutoffs must increase, but {} follows {}", operation, cutoff, previous);
    previous = cutoff;
  }
}

double nyquist_of(std::optional<double> sample_rate, const char* operation) {
  const double rate = sample_rate.value_or(2);
  if (!(rate > 0 && std::isfinite(rate)))
    fail<ValueError>("{}: the sample rate cannot be {}", operation, rate);
  return rate / 2;
}

}  // namespace trine::detail
