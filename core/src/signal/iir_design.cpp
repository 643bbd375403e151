// The poles of an analog low-pass prototype are moved to the band, then to the digital plane, and then paired
// into sections.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include <trine/creation.hpp>
#include <trine/signal.hpp>

#include "base/fail.hpp"
#include "signal/filters.hpp"
#include "signal/frequencies.hpp"

namespace trine::signal {

using namespace detail;

namespace {

using std::numbers::pi;

constexpr std::int64_t highest_order = 1000;

using Root = std::complex<double>;
using Roots = std::vector<Root>;

struct Factored {
  Roots zeros;
  Roots poles;
  long double gain = 1;  ///< A high power of a frequency, on its way, can be too large for a double.
};

/// A low-pass filter with a cutoff of 1, whose poles lie on an ellipse. Butterworth's is the unit circle.
struct Prototype {
  double real_axis = 1;
  double imaginary_axis = 1;
  double gain_at_zero = 1;
};

Prototype chebyshev_prototype(std::int64_t order, double ripple, const char* operation) {
  const double epsilon = std::sqrt(std::expm1(ripple * std::numbers::ln10 / 10));
  if (!std::isnormal(epsilon)) fail<ValueError>("{}: the ripple cannot be {} decibels", operation, ripple);
  const double spread = std::asinh(1 / epsilon) / static_cast<double>(order);
  return {std::sinh(spread), std::cosh(spread), order % 2 == 0 ? 1 / std::hypot(1, epsilon) : 1};
}

Factored analog_filter(std::int64_t order, Prototype prototype, const std::vector<double>& edges, Band band) {
  const bool inverts = band == Band::highpass || band == Band::bandstop;
  const double width = edges.size() == 1 ? edges[0] : edges[1] - edges[0];
  const double centre = std::sqrt(edges.front() * edges.back());
  Factored filter{.zeros = {}, .poles = {}, .gain = prototype.gain_at_zero};
  for (std::int64_t m = 1 - order; m < order; m += 2) {
    const Root turn = -std::polar(1.0, pi * static_cast<double>(m) / static_cast<double>(2 * order));
    const Root pole(prototype.real_axis * turn.real(), prototype.imaginary_axis * turn.imag());
    filter.poles.push_back(inverts ? width / pole : width * pole);
    if (!inverts) filter.gain *= static_cast<long double>(width) * std::abs(pole);
  }
  if (band != Band::lowpass) filter.zeros.assign(order, band == Band::bandstop ? Root(0, centre) : 0);
  if (band == Band::bandstop) filter.zeros.insert(filter.zeros.end(), order, Root(0, -centre));
  for (std::int64_t i = 0; edges.size() == 2 && i < order; ++i) {
    const Root half = filter.poles[i] / 2.0;
    const Root spread = std::sqrt(half * half - centre * centre);
    filter.poles[i] = half + spread;
    filter.poles.push_back(half - spread);
  }
  return filter;
}

/// The bilinear transform, for a sample rate of 2.
Factored digital_filter(Factored filter) {
  std::complex<long double> gain = filter.gain;
  for (std::size_t i = 0; i < filter.poles.size(); ++i) {
    const auto move = [](Root& root) {
      return std::complex<long double>(4.0 - std::exchange(root, (4.0 + root) / (4.0 - root)));
    };
    if (i < filter.zeros.size()) gain *= move(filter.zeros[i]);
    gain /= move(filter.poles[i]);
  }
  filter.zeros.resize(filter.poles.size(), -1);
  filter.gain = gain.real();
  return filter;
}

/// From the highest power down. The roots are real or in conjugate pairs.
std::vector<double> polynomial(const Roots& roots, double factor) {
  Roots terms{1};
  for (const Root root : roots) {
    terms.emplace_back(0);
    for (std::size_t i = terms.size() - 1; i > 0; --i) terms[i] -= root * terms[i - 1];
  }
  std::vector<double> coefficients;
  for (const Root term : terms) coefficients.push_back(factor * term.real());
  return coefficients;
}

/// The real roots, and one of each conjugate pair.
Roots upper_half(const Roots& roots) {
  Roots upper;
  for (const Root root : roots) {
    if (std::abs(root.imag()) <= 2e-14 * std::abs(root)) {
      upper.emplace_back(root.real());
    } else if (root.imag() > 0) {
      upper.push_back(root);
    }
  }
  std::ranges::sort(upper, {}, [](Root root) { return std::pair(root.imag() == 0, root.real()); });
  return upper;
}

/// Removes the root of the least cost, with its conjugate or else with the next real root.
template <class Cost>
Roots take_pair(Roots& upper, const Cost& cost) {
  Roots pair;
  while (pair.size() < 2 && !upper.empty()) {
    const auto may_follow = [&](Root root) { return pair.empty() || root.imag() == 0; };
    const auto best = std::ranges::min_element(
        upper, {}, [&](Root root) { return may_follow(root) ? cost(root) : HUGE_VAL; });
    if (!may_follow(*best)) break;
    pair.push_back(*best);
    if (best->imag() != 0) pair.push_back(std::conj(*best));
    upper.erase(best);
  }
  return pair;
}

/// The sharpest poles come last, each with the nearest zeros, which keeps the signal between sections small.
std::vector<double> sections_of(Factored filter, bool analog) {
  if (!analog && filter.poles.size() % 2 != 0) {
    filter.poles.emplace_back(0);
    filter.zeros.emplace_back(0);
  }
  std::vector<double> sos((filter.poles.size() + 1) / 2 * 6);
  Roots poles = upper_half(filter.poles);
  Roots zeros = upper_half(filter.zeros);
  for (auto end = sos.end(); end != sos.begin(); end -= 6) {
    const Roots own_poles =
        take_pair(poles, [&](Root pole) { return std::abs(analog ? pole.real() : 1 - std::abs(pole)); });
    const Roots own_zeros = take_pair(zeros, [&](Root zero) { return std::abs(zero - own_poles[0]); });
    std::ranges::copy_backward(polynomial(own_poles, 1), end);
    std::ranges::copy_backward(
        polynomial(own_zeros, end == sos.begin() + 6 ? static_cast<double>(filter.gain) : 1), end - 3);
  }
  return sos;
}

Factored design(std::int64_t order, Prototype prototype, const std::vector<double>& cutoffs,
                const IirOptions& options, const char* operation) {
  if (order < 1 || order > highest_order)
    fail<ValueError>("{}: the order must be from 1 to {}, not {}", operation, highest_order, order);
  const bool is_band = options.btype == Band::bandpass || options.btype == Band::bandstop;
  if (cutoffs.size() != (is_band ? 2 : 1)) {
    fail<ValueError>("{}: a {}, not {}", operation,
                     is_band ? "bandpass or bandstop filter takes two cutoffs"
                             : "lowpass or highpass filter takes one cutoff",
                     cutoffs.size());
  }
  if (options.analog && options.fs) fail<ValueError>("{}: an analog filter has no sample rate", operation);
  const double nyquist = nyquist_of(options.fs, operation);
  require_cutoffs(cutoffs, options.analog ? HUGE_VAL : nyquist, operation);

  std::vector<double> edges = cutoffs;
  for (double& edge : edges) edge = options.analog ? edge : 4 * std::tan(pi * (edge / nyquist) / 2);
  Factored filter = analog_filter(order, prototype, edges, options.btype);
  if (!options.analog) filter = digital_filter(std::move(filter));
  if (!std::isnormal(static_cast<double>(filter.gain)))
    fail<ValueError>("{}: at order {}, the gain for these cutoffs does not fit in float64", operation, order);
  return filter;
}

Filter in_all_forms(const Factored& filter, const IirOptions& options) {
  const auto gain = static_cast<double>(filter.gain);
  const Device device = options.device ? *options.device : default_device();
  const auto upload = [&](const auto& values) { return asarray(values, std::nullopt, device); };
  return {.sos = reshape(upload(sections_of(filter, options.analog)), {-1, 6}),
          .b = upload(polynomial(filter.zeros, gain)),
          .a = upload(polynomial(filter.poles, 1)),
          .z = upload(filter.zeros),
          .p = upload(filter.poles),
          .k = full({}, gain, float64, device)};
}

}  // namespace

Filter butter(std::int64_t order, const std::vector<double>& cutoffs, const IirOptions& options) {
  return in_all_forms(design(order, {}, cutoffs, options, "butter"), options);
}

Filter cheby1(std::int64_t order, double ripple, const std::vector<double>& cutoffs,
              const IirOptions& options) {
  constexpr const char* operation = "cheby1";
  return in_all_forms(
      design(order, chebyshev_prototype(order, ripple, operation), cutoffs, options, operation), options);
}

TransferFunction iirnotch(double frequency, double quality, double fs, Device device) {
  const double nyquist = nyquist_of(fs, "iirnotch");
  if (!(frequency >= 0 && frequency <= nyquist))
    fail<ValueError>("iirnotch: the frequency {} must lie between 0 and {}", frequency, nyquist);
  if (!(quality > 0)) fail<ValueError>("iirnotch: the quality factor cannot be {}", quality);
  const double angle = pi * frequency / nyquist;
  const double gain = 1 / (1 + std::tan(angle / quality / 2));
  const double middle = -2 * gain * std::cos(angle);
  return {asarray({gain, middle, gain}, std::nullopt, device),
          asarray({1.0, middle, 2 * gain - 1}, std::nullopt, device)};
}

}  // namespace trine::signal

namespace trine::detail {

Cascade chebyshev_lowpass(std::int64_t order, double ripple, double cutoff, const char* operation) {
  using namespace signal;
  const std::vector<double> sos = sections_of(
      design(order, chebyshev_prototype(order, ripple, operation), {cutoff}, {}, operation), false);
  return {std::ssize(sos) / 6, 2, {sos.begin(), sos.end()}};
}

}  // namespace trine::detail
