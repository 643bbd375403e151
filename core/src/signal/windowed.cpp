// FIR filters by the window method.
#include <cmath>
#include <numbers>

#include <trine/creation.hpp>
#include <trine/signal.hpp>

#include "base/fail.hpp"
#include "signal/frequencies.hpp"

namespace trine::signal {

using namespace detail;
using std::numbers::pi;

namespace {

constexpr const char* operation = "firwin";
constexpr std::int64_t most_taps = std::int64_t{1} << 28;
constexpr double largest_beta = 700;  // past which its Bessel function overflows

/// Kaiser's rule, for a transition's width as a share of half the sample rate.
double beta_for(std::int64_t taps, double width) {
  const double decibels = 2.285 * static_cast<double>(taps - 1) * pi * width + 7.95;
  if (decibels > 50) return 0.1102 * (decibels - 8.7);
  return decibels > 21 ? 0.5842 * std::pow(decibels - 21, 0.4) + 0.07886 * (decibels - 21) : 0;
}

/// At a place from -1 to 1.
double window_at(Window window, double beta, double place) {
  const auto cosines = [&](std::initializer_list<double> weights) {
    double sum = 0;
    for (int k = 0; const double weight : weights) sum += weight * std::cos(pi * place * k++);
    return sum;
  };
  switch (window) {
    case Window::hamming: return cosines({0.54, 0.46});
    case Window::hann: return cosines({0.5, 0.5});
    case Window::blackman: return cosines({0.42, 0.5, 0.08});
    case Window::blackmanharris: return cosines({0.35875, 0.48829, 0.14128, 0.01168});
    case Window::nuttall: return cosines({0.3635819, 0.4891775, 0.1365995, 0.0106411});
    case Window::bartlett: return 1 - std::abs(place);
    case Window::kaiser:
      return std::cyl_bessel_i(0, beta * std::sqrt(1 - place * place)) / std::cyl_bessel_i(0, beta);
    default: return 1;
  }
}

double checked_beta(std::int64_t taps, const FirwinOptions& options, double nyquist) {
  if (options.width && !(*options.width > 0))
    fail<ValueError>("{}: the width cannot be {}", operation, *options.width);
  if (!options.width && options.beta.has_value() != (options.window == Window::kaiser))
    fail<ValueError>("{}: the kaiser window, and no other, takes a beta", operation);
  const double beta =
      options.width ? beta_for(taps, *options.width / nyquist) : std::abs(options.beta.value_or(0));
  if (!(beta <= largest_beta))
    fail<ValueError>("{}: a Kaiser window's beta of {} is over {}", operation, beta, largest_beta);
  return beta;
}

}  // namespace

Array firwin(std::int64_t numtaps, const std::vector<double>& cutoffs, const FirwinOptions& options) {
  if (numtaps < 1 || numtaps > most_taps)
    fail<ValueError>("{}: the number of taps must be from 1 to {}, not {}", operation, most_taps, numtaps);
  const double nyquist = nyquist_of(options.fs, operation);
  require_cutoffs(cutoffs, nyquist, operation);
  const double beta = checked_beta(numtaps, options, nyquist);

  std::vector<double> edges(options.pass_zero ? 1 : 0, 0.0);  // in pairs, around the bands that pass
  for (const double cutoff : cutoffs) edges.push_back(cutoff / nyquist);
  if (edges.size() % 2 != 0) edges.push_back(1);
  if (edges.back() == 1 && numtaps % 2 == 0)
    fail<ValueError>("{}: to pass half the sample rate, the number of taps must be odd, not {}", operation,
                     numtaps);
  const double reference = edges[0] == 0 ? 0 : (edges[1] == 1 ? 1 : (edges[0] + edges[1]) / 2);

  const double middle = static_cast<double>(numtaps - 1) / 2;
  std::vector<double> taps(numtaps);
  double gain = 0;
  for (std::int64_t i = 0; i < numtaps; ++i) {
    const double lag = static_cast<double>(i) - middle;
    const auto lowpass = [&](double edge) {
      return lag == 0 ? edge : std::sin(pi * (edge * lag)) / (pi * lag);
    };
    for (std::size_t band = 0; band < edges.size(); band += 2)
      taps[i] += lowpass(edges[band + 1]) - lowpass(edges[band]);
    taps[i] *= window_at(options.width ? Window::kaiser : options.window, beta, lag == 0 ? 0 : lag / middle);
    gain += taps[i] * std::cos(pi * lag * reference);
  }
  if (options.scale && gain == 0)
    fail<ValueError>("{}: this window leaves nothing of {} taps", operation, numtaps);
  for (double& tap : taps) tap /= options.scale ? gain : 1;
  return asarray(taps, std::nullopt, options.device ? *options.device : default_device());
}

}  // namespace trine::signal
