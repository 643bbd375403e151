// Trends, analytic signals and chirps.
#include <algorithm>
#include <cmath>
#include <numbers>

#include <trine/fft.hpp>
#include <trine/reduction.hpp>
#include <trine/spectra.hpp>

#include "base/fail.hpp"
#include "ops/excerpts.hpp"
#include "ops/phasors.hpp"
#include "signal/windows.hpp"

namespace trine::signal {

using namespace detail;

namespace {

/// Times that are counted from the middle make the slope independent of the mean.
Array without_line(const Array& x, std::size_t axis) {
  const auto n = static_cast<double>(x.shape()[axis]);
  const Array times = laid_along(centred_offsets(x.shape()[axis], x.device()), x, axis);
  const Array wide = in_dtype(x, result_type(x.dtype(), float64));
  const Array level = mean(wide, axis, {.keepdims = true});
  const Array moment = sum(wide * times, axis, {.keepdims = true});
  const double inverse_spread = n > 1 ? 12 / (n * (n * n - 1)) : 0;
  return in_dtype(wide - level - moment * inverse_spread * times, x.dtype());
}

/// The integral of the frequency from time 0.
Array cycles_until(const Array& t, double f0, double t1, double f1, const ChirpOptions& options) {
  if (options.method == Sweep::logarithmic && !(f0 * f1 > 0))
    fail<ValueError>("chirp: in a logarithmic sweep, f0 and f1 must have one sign, but are {} and {}", f0,
                     f1);
  if (options.method == Sweep::hyperbolic && (f0 == 0 || f1 == 0))
    throw ValueError("chirp: in a hyperbolic sweep, neither f0 nor f1 can be 0");
  if (t1 == 0) throw ValueError("chirp: t1 cannot be 0");
  if (f0 == f1) return f0 * t;
  const double slope = (f1 - f0) / t1;
  switch (options.method) {
    case Sweep::quadratic:
      return t * (f0 + t * (options.vertex_zero ? t * (slope / (3 * t1)) : slope - t * (slope / (3 * t1))));
    case Sweep::logarithmic: {
      const double rate = std::log(f1 / f0) / t1;
      return f0 / rate * expm1(rate * t);
    }
    case Sweep::hyperbolic: {
      const double rate = -slope / f1;
      return f0 / rate * log(abs(1 + rate * t));
    }
    default: return t * (f0 + slope / 2 * t);
  }
}

}  // namespace

Array detrend(Array data, const DetrendOptions& options) {
  const std::size_t axis = checked_axis(options.axis, data.shape().size(), "detrend");
  const bool is_widened = data.dtype() == float16 && options.type == Trend::linear;
  const DType dtype = is_widened ? float64 : average_of(data.dtype());
  const Array x = in_dtype(std::move(data), dtype);
  if (options.type == Trend::none || x.size() == 0) return copy(x);
  if (options.type == Trend::constant) return x - mean(x, axis, {.keepdims = true});
  const std::int64_t length = x.shape()[axis];
  Shape breaks = joined(options.bp, {0, length});
  std::ranges::sort(breaks);
  if (breaks[0] < 0 || breaks[breaks.size() - 1] > length)
    fail<ValueError>("detrend: the break points {} must be from 0 to {}", to_string(options.bp), length);
  std::vector<Array> pieces;
  for (std::size_t i = 1; i < breaks.size(); ++i) {
    if (breaks[i - 1] < breaks[i])
      pieces.push_back(without_line(along(x, axis, Slice{breaks[i - 1], breaks[i]}), axis));
  }
  return pieces.size() == 1 ? std::move(pieces[0]) : concat(std::move(pieces), axis);
}

Array hilbert(Array x, HilbertOptions options) {
  const std::size_t axis = checked_axis(options.axis, x.shape().size(), "hilbert");
  if (is_complex(x.dtype())) fail<ValueError>("hilbert: x must be real, not {}", name(x.dtype()));
  const std::int64_t length = options.n.value_or(x.shape()[axis]);
  if (length < 1) fail<ValueError>("hilbert: the length cannot be {}", length);
  const DType dtype = computed_in(average_of(x.dtype()));
  const Array samples = excerpt(in_dtype(std::move(x), dtype), axis, 0, length);
  const fft::Options along_axis{.n = length, .axis = options.axis};
  // Each term turns back by a right angle. The inverse drops those at 0 and at half the sample rate, which
  // have become imaginary.
  const auto turned = [](const Array& terms) { return make_complex(imag(terms), -real(terms)); };
  return make_complex(samples, fft::irfft(turned(fft::rfft(samples, along_axis)), along_axis));
}

Array chirp(Array t, double f0, double t1, double f1, ChirpOptions options) {
  using std::numbers::pi;
  if (is_complex(t.dtype())) fail<TypeError>("chirp: the times must be real, not {}", name(t.dtype()));
  Array phase =
      2 * pi * cycles_until(in_dtype(std::move(t), float64), f0, t1, f1, options) + options.phi * pi / 180;
  return options.complex ? phasors(phase) : cos(std::move(phase));
}

}  // namespace trine::signal
