// The segments are a view of the signal. One pass detrends, tapers and scales them, one batch of FFTs
// transforms them, and the products of the terms fuse with their average. Here the samples, or the
// frequencies, are along the last axis, and the segments along the one before it.
#include <trine/arrangement.hpp>
#include <trine/calculus.hpp>
#include <trine/elementwise.hpp>
#include <trine/fft.hpp>
#include <trine/reduction.hpp>
#include <trine/runtime.hpp>
#include <trine/spectra.hpp>

#include "array/orders.hpp"
#include "base/fail.hpp"
#include "ops/apply.hpp"
#include "ops/excerpts.hpp"
#include "signal/extension.hpp"
#include "signal/frequencies.hpp"
#include "signal/segments.hpp"
#include "signal/windows.hpp"

namespace trine::signal {

using namespace detail;

namespace {

using std::int64_t;
using Function = std::function<Array(Array)>;

int64_t length_of(const Array& x) { return x.shape()[x.ndim() - 1]; }

int64_t segment_length(const SpectralOptions& options, int64_t samples, const char* operation) {
  const Array* values = options.window ? std::get_if<Array>(&*options.window) : nullptr;
  if (values == nullptr) return std::min(options.nperseg.value_or(256), samples);
  if (values->size() > samples)
    fail<ValueError>("{}: the window has {} samples, but the signal only {}", operation, values->size(),
                     samples);
  return options.nperseg.value_or(values->size());
}

/// The short-time transform for signals like this one, which is not empty.
class Analysis {
 public:
  Analysis(const Array& x, DType dtype, const SpectralOptions& options, const char* operation)
      : segments(segment_length(options, length_of(x), operation), options.noverlap, options.nfft, operation),
        detrending(options.detrend.value_or(Trend::constant)),
        fs_(2 * nyquist_of(options.fs, operation)),
        precision_(component_of(result_type(dtype, complex64))),
        is_onesided_(options.return_onesided && !is_complex(dtype)),
        operation_(operation) {
    const Array window =
        window_values(options.window.value_or(Window::hann), segments.length, x.device(), operation);
    taper_ =
        in_dtype(window / window_gain(window, options.scaling.value_or(Scaling::density), fs_), precision_);
  }

  Array transform(Array x) const {
    const DType dtype = is_complex(x.dtype()) ? result_type(precision_, complex64) : precision_;
    Array cut = sliding_window_view(in_dtype(std::move(x), dtype), segments.length,
                                    -1)[{ellipsis, Slice{.step = segments.step}, Slice{}}];
    if (cut.size() > taper_.size()) eval(taper_);  // Or every segment would compute it.
    Array tapered = row_major(in_dtype(detrended(consume(cut)), dtype) * taper_);
    return (is_onesided_ ? fft::rfft : fft::fft)(std::move(tapered), {.n = segments.transformed});
  }

  /// A one-sided spectrum has the power of each negative frequency at the positive one.
  Array folded(Array power) const {
    if (!is_onesided_) return power;
    const Array k = arange(length_of(power), int64, power.device());
    return std::move(power) * astype(where(k > 0 && 2 * k < segments.transformed, 2.0, 1.0), precision_);
  }

  Array frequencies() const {
    return (is_onesided_ ? fft::rfftfreq : fft::fftfreq)(segments.transformed, 1 / fs_, float64,
                                                         taper_.device());
  }

  /// `first` is the middle of the first segment, in samples.
  Spectrogram over_time(Array values, double first, int64_t axis) const {
    const Array starts = arange(values.shape()[values.ndim() - 2], int64, values.device()) * segments.step;
    return {frequencies(), (starts + first) / fs_,
            moveaxis(std::move(values), -1, axis < 0 ? axis - 1 : axis)};
  }

  Segments segments;
  Detrending detrending;

 private:
  Array detrended(Array cut) const {
    if (const Trend* trend = std::get_if<Trend>(&detrending))
      return *trend == Trend::none ? cut : detrend(std::move(cut), {.type = *trend});
    Array result = std::get<Function>(detrending)(cut);
    if (result.shape() != cut.shape())
      fail<ShapeError>("{}: detrend must keep the shape of what it is given", operation_);
    return result;
  }

  double fs_;
  DType precision_;
  bool is_onesided_;
  const char* operation_;
  Array taper_;
};

/// For an average: a user's function gets one segment at a time.
Analysis for_average(const Array& x, DType dtype, const SpectralOptions& options, const char* operation) {
  Analysis analysis(x, dtype, options, operation);
  if (Function* function = std::get_if<Function>(&analysis.detrending)) {
    *function = [own = *function](const Array& cut) {
      std::vector<Array> each = unstack(cut, -2);
      for (Array& segment : each) segment = own(segment);
      return stack(std::move(each), -2);
    };
  }
  return analysis;
}

/// For a spectrogram: a user's function gets the samples along the signal's axis.
Analysis for_spectrogram(const Array& x, const SpectralOptions& options, const char* operation) {
  Analysis analysis(x, x.dtype(), options, operation);
  if (Function* function = std::get_if<Function>(&analysis.detrending)) {
    *function = [own = *function, axis = options.axis](const Array& cut) {
      return moveaxis(own(moveaxis(cut, -1, axis)), axis, -1);
    };
  }
  return analysis;
}

Array power_of(const Array& terms) { return square(real(terms)) + square(imag(terms)); }

/// The median of this many powers of noise, whose mean is 1.
double median_bias(int64_t count) {
  double bias = 1;
  for (int64_t k = 2; k < count; k += 2) bias -= 1 / (static_cast<double>(k) * static_cast<double>(k + 1));
  return bias;
}

Array averaged(Array products, Average average) {
  const int64_t count = products.shape()[products.ndim() - 2];
  if (count == 1) return squeeze(std::move(products), -2);
  if (average == Average::mean) return mean(std::move(products), -2);
  if (!is_complex(products.dtype())) return median(std::move(products), -2) / median_bias(count);
  return make_complex(median(real(products), -2), median(imag(products), -2)) / median_bias(count);
}

Spectrum power_spectrum(Array signal, const SpectralOptions& options, Average average,
                        const char* operation) {
  if (signal.size() == 0) return {zeros_like(signal, float64), zeros_like(signal, float64)};
  const Array x = with_axis_last(std::move(signal), options.axis, operation);
  const Analysis analysis = for_average(x, x.dtype(), options, operation);
  return {analysis.frequencies(),
          moveaxis(analysis.folded(averaged(power_of(analysis.transform(x)), average)), -1, options.axis)};
}

/// Two signals with their samples last, and with zeros after the shorter.
struct Pair {
  Pair(Array first, Array second, int64_t axis, const char* operation)
      : x(with_axis_last(std::move(first), axis, operation)),
        y(with_axis_last(std::move(second), axis, operation)),
        x_samples(length_of(x)),
        y_samples(length_of(y)),
        dtype(result_type(result_type(x.dtype(), float32), y.dtype())),
        shape(broadcast_pair(leading(x.shape(), 1), leading(y.shape(), 1), operation)) {
    require_same_device(x, y, operation);
    const auto [shorter, longer] = std::minmax(x_samples, y_samples);
    shape.push_back(shorter);
    if (is_empty()) return;
    x = excerpt(x, x.ndim() - 1, 0, longer);
    y = excerpt(y, y.ndim() - 1, 0, longer);
  }

  bool is_empty() const { return element_count(shape) == 0; }
  Spectrum empty_spectrum(int64_t axis) const {
    const Array nothing = moveaxis(zeros(shape, float64, x.device()), -1, axis);
    return {nothing, nothing};
  }

  Array x;
  Array y;
  int64_t x_samples;  ///< Without the zeros.
  int64_t y_samples;
  DType dtype;
  Shape shape;  ///< That of the samples that they have in common.
};

Spectrogram empty_spectrogram(const Array& x) {
  return {zeros_like(x, float64), zeros_like(x, float64), zeros_like(x, float64)};
}

Extension extension_for(Ends ends) {
  switch (ends) {
    case Ends::even: return Extension::reflect;
    case Ends::odd: return Extension::antireflect;
    case Ends::constant: return Extension::edge;
    default: return Extension::constant;
  }
}

}  // namespace

Spectrum periodogram(Array x, SpectralOptions options) {
  constexpr const char* operation = "periodogram";
  if (options.nperseg || options.noverlap)
    fail<ValueError>("{}: there is one segment, so neither nperseg nor noverlap applies", operation);
  if (x.size() > 0) {
    const std::size_t axis = checked_axis(options.axis, x.shape().size(), operation);
    if (options.nfft && *options.nfft < 1)
      fail<ValueError>("{}: nfft cannot be {}", operation, *options.nfft);
    x = along(x, axis, Slice{0, options.nfft});
    options.nperseg = x.shape()[axis];
  }
  options.window = options.window.value_or(Window::boxcar);
  return power_spectrum(std::move(x), options, Average::mean, operation);
}

Spectrum welch(Array x, const SpectralOptions& options, Average average) {
  return power_spectrum(std::move(x), options, average, "welch");
}

Spectrum csd(Array x, Array y, const SpectralOptions& options, Average average) {
  constexpr const char* operation = "csd";
  const Pair pair(std::move(x), std::move(y), options.axis, operation);
  if (pair.is_empty()) return pair.empty_spectrum(options.axis);
  const Analysis analysis = for_average(pair.x, pair.dtype, options, operation);
  Array cross = averaged(conj(analysis.transform(pair.x)) * analysis.transform(pair.y), average);
  return {analysis.frequencies(), moveaxis(analysis.folded(std::move(cross)), -1, options.axis)};
}

Spectrum coherence(Array x, Array y, const SpectralOptions& options) {
  constexpr const char* operation = "coherence";
  const Pair pair(std::move(x), std::move(y), options.axis, operation);
  if (pair.is_empty()) return pair.empty_spectrum(options.axis);
  const Analysis analysis = for_average(pair.x, pair.dtype, options, operation);
  const Array first = analysis.transform(pair.x);
  const Array second = analysis.transform(pair.y);
  // The shorter signal's own power leaves out the segments that reach past its end.
  const auto own_power = [&](const Array& terms, int64_t samples) {
    if (samples < analysis.segments.length)
      fail<ValueError>("{}: a signal of {} samples is shorter than nperseg", operation, samples);
    const int64_t count = (samples - analysis.segments.length) / analysis.segments.step + 1;
    return mean(power_of(terms[{ellipsis, Slice{0, count}, Slice{}}]), -2);
  };
  Array share = power_of(mean(conj(first) * second, -2)) / own_power(first, pair.x_samples) /
                own_power(second, pair.y_samples);
  return {analysis.frequencies(), moveaxis(std::move(share), -1, options.axis)};
}

Spectrogram spectrogram(Array x, SpectralOptions options, SpectrogramMode mode) {
  constexpr const char* operation = "spectrogram";
  if (x.size() == 0) return empty_spectrogram(x);
  x = with_axis_last(std::move(x), options.axis, operation);
  options.window = options.window.value_or(WindowSpec{Window::tukey, {0.25}});
  options.noverlap = options.noverlap.value_or(segment_length(options, length_of(x), operation) / 8);
  const Analysis analysis = for_spectrogram(x, options, operation);
  Array values = analysis.transform(std::move(x));
  switch (mode) {
    case SpectrogramMode::psd: values = analysis.folded(power_of(values)); break;
    case SpectrogramMode::magnitude: values = abs(std::move(values)); break;
    case SpectrogramMode::angle: values = angle(std::move(values)); break;
    case SpectrogramMode::phase: values = unwrap(angle(std::move(values))); break;
    case SpectrogramMode::complex: break;
  }
  return analysis.over_time(std::move(values), static_cast<double>(analysis.segments.length) / 2,
                            options.axis);
}

Spectrogram stft(Array x, SpectralOptions options, StftOptions ends) {
  constexpr const char* operation = "stft";
  if (x.size() == 0) return empty_spectrogram(x);
  const DType dtype = result_type(x.dtype(), float32);
  x = in_dtype(with_axis_last(std::move(x), options.axis, operation), dtype);
  options.detrend = options.detrend.value_or(Trend::none);
  options.scaling = options.scaling.value_or(Scaling::spectrum);
  const Analysis analysis = for_spectrogram(x, options, operation);
  const int64_t length = analysis.segments.length;
  const int64_t step = analysis.segments.step;
  const int64_t half = ends.boundary == Ends::none ? 0 : length / 2;
  const std::size_t last = x.ndim() - 1;
  x = extended(x, last, {half, half}, extension_for(ends.boundary));
  if (ends.padded)
    x = excerpt(x, last, 0, length_of(x) + (step - (length_of(x) - length) % step) % step % length);
  return analysis.over_time(analysis.transform(std::move(x)),
                            ends.boundary == Ends::none ? static_cast<double>(length) / 2 : 0, options.axis);
}

}  // namespace trine::signal
