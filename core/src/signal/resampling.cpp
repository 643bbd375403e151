#include <numeric>

#include <trine/elementwise.hpp>
#include <trine/fft.hpp>
#include <trine/reduction.hpp>
#include <trine/resampling.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"
#include "ops/excerpts.hpp"
#include "signal/filters.hpp"
#include "signal/polyphase.hpp"
#include "signal/windows.hpp"
#include "support/program_info.hpp"

namespace trine::signal {

using namespace detail;

namespace {

using std::int64_t, support::divide_up;

/// With a gain of 1 at frequency 0, in the precision of the signal.
Array lowpass_taps(int64_t count, int64_t factor, const WindowSpec& window, const Array& x,
                   const char* operation) {
  const Array taps = windowed_taps({0, 1 / static_cast<double>(factor)},
                                   make_window(window, count, true, x.device(), operation));
  return in_dtype(taps / sum(taps), component_of(computed_in(average_of(x.dtype()))));
}

Array background_of(const Array& x, Background background, int64_t axis) {
  const ReduceOptions options{.keepdims = true};
  switch (background) {
    case Background::median: return median(x, axis, options);
    case Background::minimum: return min(x, axis, options);
    case Background::maximum: return max(x, axis, options);
    default: return mean(x, axis, options);
  }
}

/// The weights of `resample`, in the order of the frequencies.
Array spectral_weights(const WindowOrValues& window, int64_t length, Device device) {
  Array values = window_values(window, length, device, "resample");
  return std::holds_alternative<Array>(window) ? values : fft::fftshift(std::move(values));
}

/// The term at half the lower sample rate, if there is one, stands for both signs of that frequency. So it is
/// the sum of two terms at the higher rate, or is split between them.
Array resample_real(Array terms, int64_t length, int64_t num) {
  const int64_t shared = std::min(length, num);
  terms = terms[{ellipsis, Slice{0, shared / 2 + 1}}];
  if (shared % 2 == 0 && num != length)
    terms =
        where(places_along(terms, terms.ndim() - 1) == shared / 2, terms * (num < length ? 2 : 0.5), terms);
  return fft::irfft(std::move(terms) * (1 / static_cast<double>(length)),
                    {.n = num, .norm = fft::Norm::forward});
}

Array resample_complex(const Array& terms, int64_t length, int64_t num) {
  const int64_t shared = std::min(length, num);
  const auto part = [&](int64_t begin, int64_t end) { return terms[{ellipsis, Slice{begin, end}}]; };
  const auto gap = [&](int64_t count) {
    return zeros(joined(leading(terms.shape(), 1), count), terms.dtype(), terms.device());
  };
  const int64_t half = shared / 2;
  std::vector<Array> pieces{part(0, shared - half)};
  if (shared % 2 != 0) {
    pieces.push_back(gap(num - shared));
  } else if (num > length) {
    pieces.insert(pieces.end(),
                  {part(half, half + 1) * 0.5, gap(num - shared - 1), part(half, half + 1) * 0.5});
  } else {
    pieces.push_back(num == length ? part(half, half + 1)
                                   : part(half, half + 1) + part(length - half, length - half + 1));
  }
  pieces.push_back(part(length - (shared - 1) / 2, length));
  return fft::ifft(concat(std::move(pieces), -1) * (1 / static_cast<double>(length)),
                   {.norm = fft::Norm::forward});
}

}  // namespace

Array upfirdn(Array h, Array x, int64_t up, int64_t down, const UpfirdnOptions& options) {
  constexpr const char* operation = "upfirdn";
  const Rates rates(up, down, operation);
  const int64_t length = x.shape()[checked_axis(options.axis, x.shape().size(), operation)];
  const int64_t count = divide_up(std::max<int64_t>((length - 1) * up + h.size(), 0), down);
  return polyphase(consume(h), consume(x), rates, 0, count, options, operation);
}

Array resample_poly(Array x, int64_t up, int64_t down, const ResamplePolyOptions& options) {
  constexpr const char* operation = "resample_poly";
  const int64_t common = std::min(up, down) > 0 ? std::gcd(up, down) : 1;
  const Rates rates(up / common, down / common, operation);
  const int64_t length = x.shape()[checked_axis(options.axis, x.shape().size(), operation)];
  const Extension* extension = std::get_if<Extension>(&options.padtype);
  if (options.cval && (extension == nullptr || *extension != Extension::constant))
    fail<ValueError>("{}: only the padtype constant takes a cval", operation);
  if (up == down) return copy(std::move(x));

  const int64_t factor = std::max(rates.up, rates.down);
  const WindowSpec* window = std::get_if<WindowSpec>(&options.window);
  const Array taps = window != nullptr ? lowpass_taps(20 * factor + 1, factor, *window, x, operation)
                                       : std::get<Array>(options.window);
  const auto filtered = [&](const Array& samples) {
    return polyphase(in_dtype(taps, result_type(taps.dtype(), float32)) * rates.up, samples, rates,
                     (taps.size() - 1) / 2, divide_up(length * rates.up, rates.down),
                     {.axis = options.axis,
                      .mode = extension != nullptr ? *extension : Extension::constant,
                      .cval = options.cval.value_or(0)},
                     operation);
  };
  if (extension != nullptr || x.size() == 0) return filtered(consume(x));
  x = in_dtype(x, computed_in(average_of(x.dtype())));
  const Array background = background_of(x, std::get<Background>(options.padtype), options.axis);
  return filtered(std::move(x) - background) + background;
}

Array resample(Array x, int64_t num, const ResampleOptions& options) {
  const int64_t length = x.shape()[checked_axis(options.axis, x.shape().size(), "resample")];
  if (std::min(length, num) < 1) fail<ValueError>("resample: {} samples cannot become {}", length, num);
  const bool is_real = options.domain == Domain::time && !is_complex(x.dtype());
  const DType dtype = result_type(average_of(x.dtype()), complex64);
  x = moveaxis(std::move(x), options.axis, -1);
  Array terms = options.domain == Domain::freq ? in_dtype(std::move(x), dtype)
                                               : (is_real ? fft::rfft : fft::fft)(std::move(x), {});
  if (options.window) {
    Array weights = spectral_weights(*options.window, length, terms.device());
    // A real result gives a frequency and its negative the mean of their weights.
    if (is_real) weights = ((weights + roll(flip(weights), 1)) / 2)[Slice{0, length / 2 + 1}];
    terms = std::move(terms) * in_dtype(std::move(weights), component_of(dtype));
  }
  return moveaxis(
      is_real ? resample_real(std::move(terms), length, num) : resample_complex(terms, length, num), -1,
      options.axis);
}

Resampled resample(Array x, int64_t num, const Array& t, const ResampleOptions& options) {
  if (t.ndim() != 1 || t.size() < 2)
    fail<ShapeError>("resample: t must be 1-d with at least two times, but has shape {}",
                     to_string(t.shape()));
  const auto length =
      static_cast<double>(x.shape()[checked_axis(options.axis, x.shape().size(), "resample")]);
  Array samples = resample(std::move(x), num, options);
  return {std::move(samples),
          t[0] + (t[1] - t[0]) * (length / static_cast<double>(num)) * arange(num, int64, t.device())};
}

Array decimate(Array x, int64_t q, const DecimateOptions& options) {
  constexpr const char* operation = "decimate";
  const Rates rates(1, q, operation);
  const std::size_t axis = checked_axis(options.axis, x.shape().size(), operation);
  x = in_dtype(x, totalled_in(average_of(x.dtype())));
  const auto by_taps = [&](const Array& taps) {
    return polyphase(taps, x, rates, options.zero_phase ? (taps.size() - 1) / 2 : 0,
                     divide_up(x.shape()[axis], q), {.axis = options.axis}, operation);
  };
  const auto thinned = [&](const Array& filtered) { return copy(along(filtered, axis, Slice{.step = q})); };
  if (const auto* own = std::get_if<TransferFunction>(&options.ftype)) {
    if (own->a.size() == 1) return by_taps(own->b / own->a);
    return thinned(options.zero_phase ? filtfilt(own->b, own->a, x, {.axis = options.axis})
                                      : lfilter(own->b, own->a, x, {.axis = options.axis}));
  }
  if (std::get<FilterKind>(options.ftype) == FilterKind::fir) {
    const int64_t order = options.n.value_or(20 * q);
    if (order < 0 || order == INT64_MAX) fail<ValueError>("{}: the order cannot be {}", operation, order);
    return by_taps(lowpass_taps(order + 1, q, Window::hamming, x, operation));
  }
  // The band that passes ends at four fifths of half the new sample rate, and has a ripple of 0.05 dB.
  const Cascade cascade =
      chebyshev_lowpass(options.n.value_or(8), 0.05, 0.8 / static_cast<double>(q), operation);
  return thinned(options.zero_phase
                     ? run_both_ways(cascade, consume(x), {.axis = options.axis}, operation)
                     : run_cascade(cascade, {consume(x), std::nullopt}, axis, operation).values);
}

}  // namespace trine::signal
