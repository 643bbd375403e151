// Weighted sums. A filter that is separable runs axis by axis, and rounds to the output's dtype after each.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>

#include "array/state.hpp"
#include "ndimage/filters.hpp"

namespace trine::ndimage {

using namespace detail;
using std::int64_t;

namespace {

Array cast_copy(Array x, DType dtype) { return copy(in_dtype(std::move(x), dtype)); }

/// Applies `pass(x, i)` for each i below `count` that `is_wanted`.
Array in_passes(Array x, std::size_t count, DType output, const std::function<bool(std::size_t)>& is_wanted,
                const std::function<Array(Array, std::size_t)>& pass) {
  bool is_new = false;
  for (std::size_t i = 0; i < count; ++i) {
    if (!is_wanted(i)) continue;
    x = pass(std::move(x), i);
    is_new = true;
  }
  return is_new ? x : cast_copy(std::move(x), output);
}

Window weighted(Window window, Weights weights, bool convolves) {
  window.weights = std::move(weights);
  if (convolves) return window.reflected();
  for (std::complex<double>& weight : window.weights) weight = std::conj(weight);
  return window;
}

Array filter_by_array(Array x, const Array& weights, bool convolves, const FilterOptions& options,
                      const char* operation) {
  const Precision precision(x.dtype(), is_complex(weights.dtype()), options.output, options.cval, operation);
  const Border border = uniform_border(options, operation);
  const Shape axes = chosen_axes(options.axes, x, operation);
  const Window box = weighted(window_of(weights, "weights", x, axes, options.origin, operation),
                              read_weights(weights), convolves);
  const Window window = box.masked(box.weights);
  if (window.offsets.empty()) return zeros(x.shape(), precision.output, x.device());
  return weighted_sum(std::move(x), window, false, border, precision);
}

Array filter_by_vector(Array x, const Array& weights, bool convolves, const LineOptions& options,
                       const char* operation) {
  const Precision precision(x.dtype(), is_complex(weights.dtype()), options.output, options.cval, operation);
  const Shape axis = chosen_axes(options.axis, x, operation);
  Window line = weighted(window_of(weights, "weights", x, axis, options.origin, operation),
                         read_weights(weights), convolves);
  return correlate_line(std::move(x), std::move(line), {{options.mode}, options.cval}, precision);
}

Array correlate_centred(Array x, int64_t axis, Weights weights, const Border& border,
                        const Precision& precision, const char* operation) {
  Window line = line_window(x, axis, std::ssize(weights), 0, operation);
  line.weights = std::move(weights);
  return correlate_line(std::move(x), std::move(line), border, precision);
}

Array mean_along(Array x, std::size_t axis, int64_t size, int64_t origin, const Border& border,
                 const Precision& precision, const char* operation) {
  const Window line = line_window(x, axis, size, origin, operation);
  if (line.offsets.size() >= shortest_long_window)
    return fold_long_window(std::move(x), axis, line.span(axis), std::nullopt, border, precision.working,
                            precision.output);
  Neighbourhood around("uniform_filter", std::move(x), line, border, precision.working);
  around.launch().specialise(precision.output);
  const Parameter count = around.launch().pass(static_cast<double>(line.offsets.size()));
  return around.map(
      [&](const Neighbours& near) {
        return near.fold(near.value({}),
                         [&](const Traced& total, const Tap& tap) { return total + near.value(tap); });
      },
      [&](const Traced& total) { return wrapped_to(total / *count, precision.output); });
}

Array box_mean(Array x, const PerAxis<int64_t>& size, const FilterOptions& options, const char* operation) {
  const Precision precision(x.dtype(), false, options.output, options.cval, operation);
  const Shape axes = chosen_axes(options.axes, x, operation);
  const auto sizes = each_of(size, axes.size(), "size", operation);
  const auto origins = each_of(options.origin, axes.size(), "origin", operation);
  const auto modes = each_of(options.mode, axes.size(), "mode", operation);
  // SciPy's users write 0 as well as 1 for an axis that is to be left alone.
  return in_passes(
      std::move(x), axes.size(), precision.output,
      [&](std::size_t i) { return sizes[i] < 0 || sizes[i] > 1; },
      [&](Array values, std::size_t i) {
        return mean_along(std::move(values), axes[i], sizes[i], origins[i], {{modes[i]}, options.cval},
                          precision, operation);
      });
}

/// In eight interleaved parts, as NumPy adds. Whether a flat image of integers keeps its value, or drops to
/// the one below, hangs on the last bit of the weights.
double interleaved_sum(const std::vector<double>& terms) {
  std::array<double, 8> parts{};
  const std::size_t whole = terms.size() / parts.size() * parts.size();
  for (std::size_t i = 0; i < whole; ++i) parts.at(i % parts.size()) += terms[i];
  const double sum =
      ((parts[0] + parts[1]) + (parts[2] + parts[3])) + ((parts[4] + parts[5]) + (parts[6] + parts[7]));
  return std::accumulate(terms.begin() + static_cast<int64_t>(whole), terms.end(), sum);
}

Weights gaussian_weights(double sigma, int64_t order, std::optional<int64_t> radius, double truncate,
                         const char* operation) {
  constexpr double largest_radius = 1 << 22;
  const double reach = radius ? static_cast<double>(*radius) : std::trunc(truncate * sigma + 0.5);
  if (!(sigma > 0 && std::isfinite(sigma))) fail<ValueError>("{}: sigma cannot be {}", operation, sigma);
  if (order < 0) fail<ValueError>("{}: the order cannot be {}", operation, order);
  if (!(reach >= 0 && reach <= largest_radius))
    fail<ValueError>("{}: the radius must be from 0 to {}, not {}", operation, largest_radius, reach);
  const double variance = sigma * sigma;
  std::vector<double> bell;
  for (double lag = -reach; lag <= reach; ++lag) bell.push_back(std::exp(-0.5 / variance * (lag * lag)));
  const double total = interleaved_sum(bell);
  Weights weights;
  for (double lag = -reach; const double height : bell) {
    // A derivative is the bell times a Hermite polynomial. A correlation meets it backward.
    double previous = 0;
    double factor = 1;
    for (int64_t k = 0; k < order && std::isfinite(factor); ++k)
      previous = std::exchange(factor, (lag * factor - static_cast<double>(k) * previous) / variance);
    weights.emplace_back(height / total * factor);
    ++lag;
  }
  return weights;
}

Array gaussian(Array x, const PerAxis<double>& sigma, const GaussianOptions& options, const char* operation) {
  const Precision precision(x.dtype(), false, options.output, options.cval, operation);
  const Shape axes = chosen_axes(options.axes, x, operation);
  const auto sigmas = each_of(sigma, axes.size(), "sigma", operation);
  const auto orders = each_of(options.order, axes.size(), "order", operation);
  const auto modes = each_of(options.mode, axes.size(), "mode", operation);
  const auto radii = each_of(options.radius, axes.size(), "radius", operation);
  constexpr double negligible = 1e-15;
  return in_passes(
      std::move(x), axes.size(), precision.output,
      [&](std::size_t i) { return !(sigmas[i] >= 0 && sigmas[i] <= negligible); },
      [&](Array values, std::size_t i) {
        return correlate_centred(
            std::move(values), axes[i],
            gaussian_weights(sigmas[i], orders[i], radii[i], options.truncate, operation),
            {{modes[i]}, options.cval}, precision, operation);
      });
}

/// The sum of a Gaussian derivative, or of its square, along each of the chosen axes. Without any, it is `x`.
Array summed_derivatives(const Array& x, const PerAxis<double>& sigma, int64_t order, bool is_norm,
                         const GaussianOptions& options, const char* operation) {
  const Shape axes = chosen_axes(options.axes, x, operation);
  const auto modes = each_of(options.mode, axes.size(), "mode", operation);
  const DType dtype = options.output.value_or(x.dtype());
  if (axes.empty()) return cast_copy(x, dtype);
  Array total;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    GaussianOptions one = options;
    one.order = each_of(options.order, x.shape().size(), "order", operation);
    one.order.values[axes[i]] += order;
    one.mode = modes[i];
    one.axes = {};
    Array term = gaussian(x, sigma, one, operation);
    if (is_norm) term = term * term;
    total = i == 0 ? std::move(term) : std::move(total) + std::move(term);
  }
  return is_norm ? in_dtype(sqrt(std::move(total)), dtype) : total;
}

Array smoothed_difference(Array x, int64_t axis, double middle, const DerivativeOptions& options,
                          const char* operation) {
  const Precision precision(x.dtype(), false, options.output, options.cval, operation);
  const Shape axes = chosen_axes(options.axes, x, operation);
  const auto modes = spread(options.mode, axes, x, Mode::reflect, "mode", operation);
  const int64_t first = chosen_axes(axis, x, operation)[0];
  x = correlate_centred(std::move(x), first, {-1, 0, 1}, {modes, options.cval}, precision, operation);
  for (const int64_t other : axes) {
    if (other != first)
      x = correlate_centred(std::move(x), other, {1, middle, 1}, {modes, options.cval}, precision, operation);
  }
  return x;
}

}  // namespace

Border uniform_border(const FilterOptions& options, const char* operation) {
  if (options.mode.values.size() != 1)
    fail<ValueError>("{}: this filter takes one mode, and not a sequence of them", operation);
  return {options.mode.values, options.cval};
}

Array weighted_sum(Array x, const Window& window, bool subtracts, const Border& border,
                   const Precision& precision) {
  Neighbourhood around("correlate", std::move(x), window, border, precision.working);
  around.launch().specialise(subtracts, precision.output);
  return around.map(
      [&](const Neighbours& near) {
        return near.fold(near.value({}) * near.weight({}), [&](const Traced& total, const Tap& tap) {
          const Traced value = near.value(tap);
          if (!window.is_paired) return total + value * near.weight(tap);
          return total +
                 (subtracts ? value - near.opposite(tap) : value + near.opposite(tap)) * near.weight(tap);
        });
      },
      [&](const Traced& total) { return wrapped_to(total, precision.output); });
}

// The terms come in SciPy's order, so that a result that is cut to an integer is the same.
Array correlate_line(Array x, Window line, const Border& border, const Precision& precision) {
  const std::size_t count = line.weights.size();
  const std::size_t half = count / 2;
  const auto is_mirrored = [&](double sign) {
    return count % 2 == 1 &&
           std::equal(line.weights.begin(), line.weights.begin() + static_cast<int64_t>(half),
                      line.weights.rbegin(), [&](auto left, auto right) { return left == sign * right; });
  };
  const bool subtracts = !is_mirrored(1) && is_mirrored(-1);
  line.is_paired = subtracts || is_mirrored(1);
  const auto last_goes_first = [&](auto& taps) {
    taps.resize(line.is_paired ? half + 1 : count);
    std::rotate(taps.begin(), taps.end() - 1, taps.end());
  };
  last_goes_first(line.offsets);
  last_goes_first(line.weights);
  return weighted_sum(std::move(x), line, subtracts, border, precision);
}

Array correlate(Array input, const Array& weights, const FilterOptions& options) {
  return filter_by_array(std::move(input), weights, false, options, "correlate");
}

Array convolve(Array input, const Array& weights, const FilterOptions& options) {
  return filter_by_array(std::move(input), weights, true, options, "convolve");
}

Array correlate1d(Array input, const Array& weights, const LineOptions& options) {
  return filter_by_vector(std::move(input), weights, false, options, "correlate1d");
}

Array convolve1d(Array input, const Array& weights, const LineOptions& options) {
  return filter_by_vector(std::move(input), weights, true, options, "convolve1d");
}

Array uniform_filter(Array input, const PerAxis<int64_t>& size, const FilterOptions& options) {
  return box_mean(std::move(input), size, options, "uniform_filter");
}

Array uniform_filter1d(Array input, int64_t size, const LineOptions& options) {
  constexpr const char* operation = "uniform_filter1d";
  const Precision precision(input.dtype(), false, options.output, options.cval, operation);
  const int64_t axis = chosen_axes(options.axis, input, operation)[0];
  return mean_along(std::move(input), axis, size, options.origin, {{options.mode}, options.cval}, precision,
                    operation);
}

Array gaussian_filter(Array input, const PerAxis<double>& sigma, const GaussianOptions& options) {
  return gaussian(std::move(input), sigma, options, "gaussian_filter");
}

Array gaussian_filter1d(Array input, double sigma, const GaussianOptions& options) {
  GaussianOptions along_one = options;
  along_one.axes = options.axes.list().value_or(Shape(-1));
  if (along_one.axes.list()->size() != 1)
    fail<AxisError>("gaussian_filter1d: it takes one axis, not {}", to_string(*along_one.axes.list()));
  return gaussian(std::move(input), sigma, along_one, "gaussian_filter1d");
}

Array gaussian_laplace(const Array& input, const PerAxis<double>& sigma, const GaussianOptions& options) {
  constexpr const char* operation = "gaussian_laplace";
  const auto sigmas =
      spread(sigma, chosen_axes(options.axes, input, operation), input, 0.0, "sigma", operation);
  return summed_derivatives(input, sigmas, 2, false, options, operation);
}

Array gaussian_gradient_magnitude(const Array& input, const PerAxis<double>& sigma,
                                  const GaussianOptions& options) {
  return summed_derivatives(input, sigma, 1, true, options, "gaussian_gradient_magnitude");
}

Array sobel(Array input, int64_t axis, const DerivativeOptions& options) {
  return smoothed_difference(std::move(input), axis, 2, options, "sobel");
}

Array prewitt(Array input, int64_t axis, const DerivativeOptions& options) {
  return smoothed_difference(std::move(input), axis, 1, options, "prewitt");
}

// All the terms are taken in one pass, but each is rounded by itself.
Array laplace(const Array& input, const DerivativeOptions& options) {
  constexpr const char* operation = "laplace";
  const Precision precision(input.dtype(), false, options.output, options.cval, operation);
  const Shape axes = chosen_axes(options.axes, input, operation);
  const Border border{spread(options.mode, axes, input, Mode::reflect, "mode", operation), options.cval};
  if (axes.empty()) return cast_copy(input, precision.output);
  const Window cross = cross_window(input, axes);
  Neighbourhood around(operation, input, cross, border, precision.working);
  around.launch().specialise(precision.output);
  return around.map([&](const Position& at) {
    const Values near = around.gather_all(at);
    std::optional<Traced> total;
    for (std::size_t tap = 1; tap < near.size(); tap += 2) {
      const Traced term = wrapped_to(near[0] * -2 + (near[tap] + near[tap + 1]), precision.output);
      total = total ? add(*total, term) : term;
    }
    return *total;
  });
}

}  // namespace trine::ndimage
