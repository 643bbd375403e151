// A periodic window is the symmetric one that is a sample longer, without its last sample.
#include "signal/windows.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/fft.hpp>
#include <trine/reduction.hpp>
#include <trine/sequences.hpp>

#include "base/dtypes.hpp"
#include "base/fail.hpp"
#include "ops/phasors.hpp"

namespace trine::detail {
namespace {

using signal::Window, signal::WindowSpec;
using std::int64_t, std::numbers::pi;
using Numbers = std::vector<double>;

constexpr double largest_beta = 700;  // past which its Bessel function overflows
constexpr double most_lobes = 400;    // past which the products in Taylor's weights overflow

/// The given parameters, and the defaults of the others.
Numbers parameters_of(const WindowSpec& window, const char* operation) {
  Numbers defaults;
  std::size_t required = 0;
  switch (window.kind) {
    case Window::exponential: defaults = {NAN, 1}; break;
    case Window::taylor: defaults = {4, 30, 1}; break;
    case Window::tukey: defaults = {0.5}; break;
    case Window::general_cosine: required = std::max<std::size_t>(window.parameters.size(), 1); break;
    case Window::general_gaussian: required = 2; break;
    case Window::chebwin:
    case Window::dpss:
    case Window::gaussian:
    case Window::general_hamming:
    case Window::kaiser:
    case Window::kaiser_bessel_derived: required = 1; break;
    default: break;
  }
  Numbers all = window.parameters;
  if (all.size() < required || all.size() > required + defaults.size()) {
    fail<ValueError>("{}: the number of this window's parameters must be {}{}, not {}", operation,
                     defaults.empty() ? "" : "at most ", required + defaults.size(), all.size());
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (std::isnan(all[i]) && !(window.kind == Window::exponential && i == 0))
      fail<ValueError>("{}: parameter {} of the window is not a number", operation, i);
  }
  for (std::size_t i = all.size(); i < defaults.size(); ++i) all.push_back(defaults[i]);
  return all;
}

Array cosine_sum(const Numbers& weights, const Array& angles) {
  Array total = full_like(angles, weights[0]);
  for (std::size_t k = 1; k < weights.size(); ++k) total = std::move(total) + weights[k] * cos(k * angles);
  return total;
}

Array checked_kaiser(int64_t length, double beta, Device device, const char* operation) {
  if (std::abs(beta) > largest_beta)
    fail<ValueError>("{}: a Kaiser window's beta of {} is over {}", operation, std::abs(beta), largest_beta);
  return kaiser(length, beta, device);
}

/// Dolph's window, whose spectrum is a Chebyshev polynomial.
Array dolph_chebyshev(int64_t length, double decibels, Device device) {
  const auto degree = static_cast<double>(length - 1);
  const Array angles = arange(length, int64, device) * (pi / static_cast<double>(length));
  const Array x = std::cosh(std::acosh(std::pow(10, std::abs(decibels) / 20)) / degree) * cos(angles);
  const Array outside = cosh(degree * acosh(abs(x)));
  const Array spectrum =
      where(abs(x) <= 1, cos(degree * acos(x)), length % 2 == 0 ? sign(x) * outside : outside);
  // With an even length, the samples lie halfway between whole offsets.
  const Array right =
      real(fft::fft(length % 2 == 0 ? spectrum * phasors(-angles) : spectrum))[Slice{0, (length + 1) / 2}];
  const Array whole = concat({flip(right[Slice{length % 2}]), right});
  return whole / max(whole);
}

/// Of the harmonics in Taylor's window, which moves the first zeros of a sinc to level the first side lobes.
Numbers taylor_weights(double lobes, double decibels, bool normalise, const char* operation) {
  if (lobes < 1 || lobes > most_lobes || lobes != std::floor(lobes) || decibels < 0) {
    fail<ValueError>("{}: Taylor's window takes 1 to {} side lobes and a positive attenuation, not {} and {}",
                     operation, most_lobes, lobes, decibels);
  }
  const double a = std::acosh(std::pow(10, decibels / 20)) / pi;
  const auto zero_squared = [&](double k) { return a * a + (k - 0.5) * (k - 0.5); };
  const double stretch = lobes * lobes / zero_squared(lobes);
  Numbers weights{1};
  double middle = 1;
  for (int m = 1; m < lobes; ++m) {
    double weight = m % 2 == 0 ? -1 : 1;
    for (int k = 1; k < lobes; ++k)
      weight *=
          (1 - m * m / (stretch * zero_squared(k))) / (k == m ? 1 : 1 - static_cast<double>(m * m) / (k * k));
    middle += weights.emplace_back(weight);
  }
  for (double& weight : weights) weight /= normalise ? middle : 1;
  return weights;
}

/// Of at least two samples.
Array symmetric_window(Window kind, const Numbers& given, int64_t length, Device device,
                       const char* operation) {
  const auto n = static_cast<double>(length);
  const auto offsets = [&] { return centred_offsets(length, device); };
  // From 1 at the first sample to 0 in the middle, and back.
  const auto distances = [&] { return abs(offsets()) / ((n - 1) / 2); };
  const auto cosines = [&](const Numbers& weights) { return cosine_sum(weights, pi * distances()); };
  switch (kind) {
    case Window::hamming: return hamming(length, device);
    case Window::hann: return hanning(length, device);
    case Window::blackman: return blackman(length, device);
    case Window::bartlett: return bartlett(length, device);
    case Window::kaiser: return checked_kaiser(length, given[0], device, operation);
    case Window::blackmanharris: return cosines({0.35875, 0.48829, 0.14128, 0.01168});
    case Window::nuttall: return cosines({0.3635819, 0.4891775, 0.1365995, 0.0106411});
    case Window::flattop: return cosines({0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368});
    case Window::general_cosine: return cosines(given);
    case Window::general_hamming: return cosines({given[0], 1 - given[0]});
    case Window::barthann: return cosines({0.62, 0.38}) - 0.24 * distances();
    case Window::taylor:
      return cosine_sum(taylor_weights(given[0], given[1], given[2] != 0, operation),
                        offsets() * (2 * pi / n));
    case Window::cosine: return cos(offsets() * (pi / n));
    case Window::lanczos: return sinc(distances());
    case Window::triang: return 1 - 2 * abs(offsets()) / (length + length % 2);
    case Window::gaussian: return exp(-0.5 * square(offsets() / given[0]));
    case Window::general_gaussian: return exp(-0.5 * pow(abs(offsets() / given[1]), 2 * given[0]));
    case Window::exponential:
      return exp(-abs(std::isnan(given[0]) ? offsets() : arange(length, int64, device) - given[0]) /
                 given[1]);
    case Window::chebwin: return dolph_chebyshev(length, given[0], device);
    case Window::bohman: {
      const Array rest = 1 - distances();
      return sin(pi * rest) / pi - rest * cos(pi * rest);
    }
    case Window::parzen: {
      const Array x = abs(offsets()) / (n / 2);
      return where(x <= 0.5, 1 - 6 * x * x * (1 - x), 2 * (1 - x) * square(1 - x));
    }
    case Window::tukey: {
      if (given[0] <= 0) break;
      const Array rise = minimum((1 - distances()) / std::min(given[0], 1.0), 1.0);
      return 0.5 - 0.5 * cos(pi * rise);
    }
    case Window::kaiser_bessel_derived: {
      const Array totals = cumulative_sum(checked_kaiser(length / 2 + 1, given[0], device, operation));
      const Array left = sqrt(totals[Slice{0, -1}] / totals[-1]);
      return concat({left, flip(left)});
    }
    case Window::dpss:
      // With an even length the top lies between two samples, whose height this estimates.
      return asarray(slepian_sequence(length, given[0]), std::nullopt, device) *
             (length % 2 == 0 ? n * n / (n * n + given[0]) : 1);
    case Window::boxcar: break;
  }
  return ones(length, float64, device);
}

}  // namespace

Array centred_offsets(int64_t length, Device device) {
  return arange(length, int64, device) - static_cast<double>(length - 1) / 2;
}

Array make_window(const WindowSpec& window, int64_t length, bool symmetric, Device device,
                  const char* operation) {
  if (length < 1 || length == INT64_MAX)
    fail<ValueError>("{}: a window's length cannot be {}", operation, length);
  const Numbers given = parameters_of(window, operation);
  symmetric = window.symmetric.value_or(symmetric);
  if (window.kind == Window::kaiser_bessel_derived && (!symmetric || length % 2 != 0))
    fail<ValueError>("{}: a Kaiser-Bessel derived window must be symmetric, and of even length", operation);
  if (window.kind == Window::exponential && symmetric && !std::isnan(given[0]))
    fail<ValueError>("{}: a symmetric exponential window takes no centre", operation);
  if (length == 1) return ones(1, float64, device);
  if (window.kind == Window::dpss && !(given[0] > 0 && 2 * given[0] < static_cast<double>(length)))
    fail<ValueError>("{}: the half-bandwidth {} must lie strictly between 0 and half of {}", operation,
                     given[0], length);
  return symmetric_window(window.kind, given, length + (symmetric ? 0 : 1), device,
                          operation)[Slice{0, length}];
}

Array window_values(const signal::WindowOrValues& window, int64_t length, Device device,
                    const char* operation) {
  if (const auto* named = std::get_if<WindowSpec>(&window))
    return make_window(*named, length, false, device, operation);
  const auto& values = std::get<Array>(window);
  if (is_complex(values.dtype()))
    fail<TypeError>("{}: the window must be real, not {}", operation, name(values.dtype()));
  if (values.shape() != Shape(length))
    fail<ShapeError>("{}: the window must have shape ({},), not {}", operation, length,
                     to_string(values.shape()));
  return in_dtype(values.to_device(device), float64);
}

}  // namespace trine::detail

namespace trine::signal {

Array get_window(const WindowSpec& window, std::int64_t length, bool fftbins, Device device) {
  return detail::make_window(window, length, !fftbins, device, "get_window");
}

}  // namespace trine::signal
