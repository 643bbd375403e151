#include "signal/segments.hpp"

#include <trine/elementwise.hpp>
#include <trine/reduction.hpp>

#include "base/fail.hpp"

namespace trine::detail {

Segments::Segments(std::int64_t nperseg, std::optional<std::int64_t> noverlap,
                   std::optional<std::int64_t> nfft, const char* operation)
    : length(nperseg), transformed(nfft.value_or(nperseg)) {
  if (length < 1) fail<ValueError>("{}: nperseg must be positive, not {}", operation, length);
  if (transformed < length)
    fail<ValueError>("{}: nfft must be at least nperseg, which is {}, but is {}", operation, length,
                     transformed);
  const std::int64_t overlap = noverlap.value_or(length / 2);
  if (overlap >= length)
    fail<ValueError>("{}: noverlap must be below nperseg, which is {}, but is {}", operation, length,
                     overlap);
  if (overlap < INT32_MIN) fail<ValueError>("{}: noverlap of {} leaves too wide a gap", operation, overlap);
  step = length - overlap;
}

Array window_gain(const Array& window, signal::Scaling scaling, double fs) {
  return scaling == signal::Scaling::spectrum ? abs(sum(window)) : sqrt(fs * sum(square(window)));
}

}  // namespace trine::detail
