#include "python/src/calls.hpp"

namespace trine::python {

template <>
std::vector<std::string_view> words_for<signal::Band>() {
  return {"lowpass", "highpass", "bandpass", "bandstop"};
}
template <>
std::vector<std::string_view> words_for<signal::Window>() {
  return {"hamming", "hann", "blackman", "blackmanharris", "nuttall", "bartlett", "boxcar", "kaiser"};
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

namespace {

using namespace signal;
using std::int64_t, std::optional;
using Arrays = std::vector<Array>;

Arrays members(const Filtered& result) { return {result.y, result.zf}; }

template <Array (*function)(Array, Array, ConvolveOptions)>
Array convolution(Array in1, Array in2, Mode mode, Method method) {
  return function(std::move(in1), std::move(in2), {.mode = mode, .method = method});
}

}  // namespace

void define_signal(nb::module_& module) {
  define(
      module, "butter",
      +[](int64_t order, const std::vector<double>& cutoffs, Band band, bool analog, optional<double> fs,
          Device device) {
        const Filter filter =
            butter(order, cutoffs, {.btype = band, .analog = analog, .fs = fs, .device = device});
        return Arrays{filter.sos, filter.b, filter.a, filter.z, filter.p, filter.k};
      });
  define(
      module, "firwin",
      +[](int64_t taps, const std::vector<double>& cutoffs, optional<double> width, Window window,
          optional<double> beta, bool pass_zero, bool scale, optional<double> fs, Device device) {
        return firwin(taps, cutoffs,
                      {.width = width,
                       .window = window,
                       .beta = beta,
                       .pass_zero = pass_zero,
                       .scale = scale,
                       .fs = fs,
                       .device = device});
      });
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
  define(module, "convolve", convolution<convolve>);
  define(module, "correlate", convolution<correlate>);
}

}  // namespace trine::python
