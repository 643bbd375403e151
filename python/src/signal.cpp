#include "python/src/signal.hpp"

namespace trine::python {

template <>
std::vector<std::string_view> words_for<signal::Band>() {
  return {"lowpass", "highpass", "bandpass", "bandstop"};
}
template <>
std::vector<std::string_view> words_for<signal::Window>() {
  return {"hamming",
          "hann",
          "blackman",
          "blackmanharris",
          "nuttall",
          "bartlett",
          "boxcar",
          "kaiser",
          "barthann",
          "bohman",
          "chebwin",
          "cosine",
          "dpss",
          "exponential",
          "flattop",
          "gaussian",
          "general_cosine",
          "general_gaussian",
          "general_hamming",
          "kaiser_bessel_derived",
          "lanczos",
          "parzen",
          "taylor",
          "triang",
          "tukey"};
}
template <>
std::vector<std::string_view> words_for<signal::Padding>() {
  return {"odd", "even", "constant"};
}
template <>
std::vector<std::string_view> words_for<signal::Mode>() {
  return {"full", "same", "valid"};
}
template <>
std::vector<std::string_view> words_for<signal::Method>() {
  return {"auto", "direct", "fft"};
}
template <>
std::vector<std::string_view> words_for<signal::Boundary>() {
  return {"fill", "wrap", "symm"};
}

template <>
signal::WindowSpec Arguments::as<signal::WindowSpec>(nb::handle object) {
  signal::WindowSpec window(as<signal::Window>(object[0]), as<std::vector<double>>(object[1]));
  window.symmetric = as<std::optional<bool>>(object[2]);
  return window;
}

template <>
signal::WindowOrValues Arguments::as<signal::WindowOrValues>(nb::handle object) {
  if (nb::isinstance<nb::tuple>(object)) return as<signal::WindowSpec>(object);
  return as<Array>(object);
}

namespace {

using namespace signal;
using std::int64_t, std::optional;
using Arrays = std::vector<Array>;

Arrays members(const Filtered& result) { return {result.y, result.zf}; }
Arrays members(const Filter& filter) {
  return {filter.sos, filter.b, filter.a, filter.z, filter.p, filter.k};
}
Arrays members(const FrequencyResponse& response) { return {response.w, response.h}; }

template <Array (*function)(Array, Array, ConvolveOptions)>
Array convolution(Array in1, Array in2, Mode mode, Method method) {
  return function(std::move(in1), std::move(in2), {.mode = mode, .method = method});
}

template <Array (*function)(Array, Array, const FftconvolveOptions&)>
Array fft_convolution(Array in1, Array in2, Mode mode, const Axes& axes) {
  return function(std::move(in1), std::move(in2), {.mode = mode, .axes = axes});
}

template <Array (*function)(Array, Array, const Convolve2dOptions&)>
Array convolution_2d(Array in1, Array in2, Mode mode, Boundary boundary, Scalar fillvalue) {
  return function(std::move(in1), std::move(in2),
                  {.mode = mode, .boundary = boundary, .fillvalue = fillvalue});
}

void define_design(nb::module_& module) {
  define(
      module, "butter",
      +[](int64_t order, const std::vector<double>& cutoffs, Band band, bool analog, optional<double> fs,
          Device device) {
        return members(butter(order, cutoffs, {.btype = band, .analog = analog, .fs = fs, .device = device}));
      });
  define(
      module, "cheby1",
      +[](int64_t order, double ripple, const std::vector<double>& cutoffs, Band band, bool analog,
          optional<double> fs, Device device) {
        return members(
            cheby1(order, ripple, cutoffs, {.btype = band, .analog = analog, .fs = fs, .device = device}));
      });
  define(
      module, "iirnotch", +[](double frequency, double quality, double fs, Device device) {
        const TransferFunction filter = iirnotch(frequency, quality, fs, device);
        return Arrays{filter.b, filter.a};
      });
  define(module, "get_window", get_window);
  define(
      module, "firwin",
      +[](int64_t taps, const std::vector<double>& cutoffs, optional<double> width, WindowSpec window,
          bool pass_zero, bool scale, optional<double> fs, Device device) {
        return firwin(taps, cutoffs,
                      {.width = width,
                       .window = std::move(window),
                       .pass_zero = pass_zero,
                       .scale = scale,
                       .fs = fs,
                       .device = device});
      });
  define(
      module, "freqz",
      +[](Array b, Array a, int64_t count, optional<Array> frequencies, bool whole, double fs,
          bool include_nyquist) {
        return members(freqz(std::move(b), std::move(a),
                             {.count = count,
                              .frequencies = std::move(frequencies),
                              .whole = whole,
                              .fs = fs,
                              .include_nyquist = include_nyquist}));
      });
  define(
      module, "freqz_sos", +[](Array sos, int64_t count, optional<Array> frequencies, bool whole, double fs) {
        return members(
            freqz_sos(std::move(sos),
                      {.count = count, .frequencies = std::move(frequencies), .whole = whole, .fs = fs}));
      });
}

}  // namespace

void define_signal(nb::module_& module) {
  define_design(module);
  define_spectra(module);
  define_resampling(module);
  define(
      module, "sosfilt",
      +[](const Array& sos, Array x, int64_t axis) { return sosfilt(sos, std::move(x), {.axis = axis}); });
  define(
      module, "sosfilt_from", +[](const Array& sos, Array x, Array zi, int64_t axis) {
        return members(sosfilt(sos, std::move(x), std::move(zi), {.axis = axis}));
      });
  define(module, "sosfilt_zi", sosfilt_zi);
  define(
      module, "sosfiltfilt",
      +[](const Array& sos, Array x, int64_t axis, optional<Padding> padding, optional<int64_t> count) {
        return sosfiltfilt(sos, std::move(x),
                           {.axis = axis, .padtype = padding.value_or(Padding::none), .padlen = count});
      });
  define(
      module, "lfilter", +[](const Array& b, const Array& a, Array x, int64_t axis) {
        return lfilter(b, a, std::move(x), {.axis = axis});
      });
  define(
      module, "lfilter_from", +[](const Array& b, const Array& a, Array x, Array zi, int64_t axis) {
        return members(lfilter(b, a, std::move(x), std::move(zi), {.axis = axis}));
      });
  define(module, "lfilter_zi", lfilter_zi);
  define(
      module, "filtfilt",
      +[](const Array& b, const Array& a, Array x, int64_t axis, optional<Padding> padding,
          optional<int64_t> count) {
        return filtfilt(b, a, std::move(x),
                        {.axis = axis, .padtype = padding.value_or(Padding::none), .padlen = count});
      });
  define(
      module, "filtfilt_gust",
      +[](const Array& b, const Array& a, Array x, int64_t axis, optional<int64_t> irlen) {
        return filtfilt(b, a, std::move(x), Gustafsson{.irlen = irlen}, {.axis = axis});
      });
  define(module, "convolve", convolution<convolve>);
  define(module, "correlate", convolution<correlate>);
  define(module, "correlation_lags", correlation_lags);
  define(module, "fftconvolve", fft_convolution<fftconvolve>);
  define(module, "oaconvolve", fft_convolution<oaconvolve>);
  define(module, "convolve2d", convolution_2d<convolve2d>);
  define(module, "correlate2d", convolution_2d<correlate2d>);
}

}  // namespace trine::python
