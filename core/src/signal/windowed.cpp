// FIR filters by the window method.
#include <cmath>
#include <numbers>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/reduction.hpp>
#include <trine/signal.hpp>

#include "array/transfer.hpp"
#include "base/fail.hpp"
#include "signal/frequencies.hpp"
#include "signal/windows.hpp"

namespace trine::detail {

Array windowed_taps(const std::vector<double>& edges, Array window) {
  const Array lags = centred_offsets(window.size(), window.device());
  Array ideal = zeros_like(lags);
  for (std::size_t i = 0; i < edges.size(); ++i) {
    if (edges[i] > 0) ideal = std::move(ideal) + (i % 2 == 0 ? -edges[i] : edges[i]) * sinc(edges[i] * lags);
  }
  return std::move(ideal) * std::move(window);
}

}  // namespace trine::detail

namespace trine::signal {

using namespace detail;
using std::numbers::pi;

namespace {

constexpr const char* operation = "firwin";
constexpr std::int64_t most_taps = std::int64_t{1} << 28;

/// Kaiser's rule, for a transition's width as a share of half the sample rate.
double beta_for(std::int64_t taps, double width) {
  const double decibels = 2.285 * static_cast<double>(taps - 1) * pi * width + 7.95;
  if (decibels > 50) return 0.1102 * (decibels - 8.7);
  return decibels > 21 ? 0.5842 * std::pow(decibels - 21, 0.4) + 0.07886 * (decibels - 21) : 0;
}

WindowSpec chosen_window(std::int64_t taps, const FirwinOptions& options, double nyquist) {
  if (options.width) {
    if (!(*options.width > 0)) fail<ValueError>("{}: the width cannot be {}", operation, *options.width);
    return {Window::kaiser, {beta_for(taps, *options.width / nyquist)}};
  }
  WindowSpec window = options.window;
  if (options.beta && window.kind != Window::kaiser)
    fail<ValueError>("{}: only the kaiser window takes a beta", operation);
  if (options.beta) window.parameters.push_back(*options.beta);
  return window;
}

}  // namespace

Array firwin(std::int64_t numtaps, const std::vector<double>& cutoffs, const FirwinOptions& options) {
  if (numtaps < 1 || numtaps > most_taps)
    fail<ValueError>("{}: the number of taps must be from 1 to {}, not {}", operation, most_taps, numtaps);
  const double nyquist = nyquist_of(options.fs, operation);
  require_cutoffs(cutoffs, nyquist, operation);

  std::vector<double> edges(options.pass_zero ? 1 : 0, 0.0);  // in pairs, around the bands that pass
  for (const double cutoff : cutoffs) edges.push_back(cutoff / nyquist);
  if (edges.size() % 2 != 0) edges.push_back(1);
  if (edges.back() == 1 && numtaps % 2 == 0)
    fail<ValueError>("{}: to pass half the sample rate, the number of taps must be odd, not {}", operation,
                     numtaps);

  const Device device = options.device ? *options.device : default_device();
  Array taps = windowed_taps(
      edges, make_window(chosen_window(numtaps, options, nyquist), numtaps, true, device, operation));
  if (!options.scale) return taps;
  const double reference = edges[0] == 0 ? 0 : (edges[1] == 1 ? 1 : (edges[0] + edges[1]) / 2);
  const Array gain =
      sum(reference == 0 ? taps : taps * cos(pi * reference * centred_offsets(numtaps, device)));
  refuse_if<ValueError>(gain == 0, operation, fmt::format("this window leaves nothing of {} taps", numtaps));
  return std::move(taps) / gain;
}

}  // namespace trine::signal
