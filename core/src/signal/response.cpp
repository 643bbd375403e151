// Frequency responses. A polynomial in 1/z is summed by Horner's rule, or if it is long and the frequencies
// are evenly spaced, by an FFT.
#include <numbers>

#include <trine/arrangement.hpp>
#include <trine/fft.hpp>
#include <trine/reduction.hpp>

#include "base/fail.hpp"
#include "ops/excerpts.hpp"
#include "ops/phasors.hpp"
#include "signal/filters.hpp"
#include "signal/frequencies.hpp"

namespace trine::signal {

using namespace detail;

namespace {

using std::int64_t, std::numbers::pi;

class Frequencies {
 public:
  Frequencies(const FreqzOptions& options, Device device, const char* operation) {
    const double nyquist = nyquist_of(options.fs, operation);
    if (options.frequencies) {
      if (is_complex(options.frequencies->dtype()))
        fail<TypeError>("{}: the frequencies must be real", operation);
      values_ = astype(atleast_1d(options.frequencies->to_device(device)), float64);
    } else {
      if (options.count < 0 || options.count > INT64_MAX / 2)
        fail<ValueError>("{}: the number of frequencies cannot be {}", operation, options.count);
      const bool has_end = options.include_nyquist && !options.whole;
      period_ = options.whole ? options.count : 2 * (options.count - (has_end ? 1 : 0));
      values_ = linspace(0, options.whole ? options.fs : nyquist, options.count, float64, device, has_end);
    }
    delays_ = phasors(values_ * (-pi / nyquist));
  }

  /// The sum of `p[k] z^-k`.
  Array polynomial(const Array& p) const {
    constexpr int64_t most_by_horner = 32;
    if (p.ndim() > 1 || p.size() <= most_by_horner || period_ < 1) {
      const Array leading_term = broadcast_arrays({p[-1], delays_})[0];
      Array total = in_dtype(leading_term, complex128);
      for (int64_t k = p.shape()[0] - 1; k-- > 0;) total = std::move(total) * delays_ + p[k];
      return total;
    }
    // Terms that lie a whole period apart meet the same powers.
    Array terms = in_dtype(p, result_type(p.dtype(), float64));
    if (const int64_t laps = (p.size() + period_ - 1) / period_; laps > 1)
      terms = sum(reshape(excerpt(terms, 0, 0, laps * period_), {laps, period_}), 0);
    const bool needs_half = !is_complex(p.dtype()) && values_.size() <= period_ / 2 + 1;
    return (needs_half ? fft::rfft : fft::fft)(std::move(terms), {.n = period_})[Slice{0, values_.size()}];
  }

  FrequencyResponse with_gains(Array gains, DType coefficients) const {
    const DType dtype = result_type(coefficients, complex64);
    return {in_dtype(values_, component_of(dtype)), in_dtype(std::move(gains), dtype)};
  }

 private:
  Array values_;
  Array delays_;        ///< 1/z at each frequency.
  int64_t period_ = 0;  ///< The number of evenly spaced frequencies that would go around the circle.
};

}  // namespace

FrequencyResponse freqz(Array b, Array a, const FreqzOptions& options) {
  constexpr const char* operation = "freqz";
  b = atleast_1d(std::move(b));
  a = atleast_1d(a.to_device(b.device()));
  if (b.shape()[0] == 0 || a.shape()[0] == 0) fail<ShapeError>("{}: b and a must not be empty", operation);
  const Frequencies frequencies(options, b.device(), operation);
  return frequencies.with_gains(frequencies.polynomial(b) / frequencies.polynomial(a),
                                result_type(b.dtype(), average_of(a.dtype())));
}

FrequencyResponse freqz_sos(Array sos, const FreqzOptions& options) {
  constexpr const char* operation = "freqz_sos";
  read_sections(sos, operation);
  const DType dtype = average_of(sos.dtype());
  const Frequencies frequencies(options, sos.device(), operation);
  std::optional<Array> gains;
  for (const Array& section : unstack(atleast_2d(std::move(sos)))) {
    Array own = frequencies.polynomial(section[Slice{0, 3}]) / frequencies.polynomial(section[Slice{3}]);
    gains = gains ? *std::move(gains) * std::move(own) : std::move(own);
  }
  return frequencies.with_gains(gains.value(), dtype);
}

}  // namespace trine::signal
