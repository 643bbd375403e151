#include <cmath>
#include <numbers>

#include <trine/peaks.hpp>
#include <trine/resampling.hpp>
#include <trine/spectra.hpp>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

using namespace signal;
using std::numbers::pi;

TEST_SUITE_BEGIN("spectra");

bool agree(const Array& actual, const Array& expected) {
  return actual.shape() == expected.shape() && allclose(actual, expected, {.rtol = 0, .atol = 1e-12});
}

/// It has `cycles` in 64 samples.
Array angles(std::int64_t count, double cycles) { return arange(count) * (2 * pi * cycles / 64); }

TEST_CASE("windows") {
  CHECK(agree(get_window(Window::hann, 4), asarray({0.0, 0.5, 1.0, 0.5})));
  CHECK(agree(get_window({Window::tukey, {0.5}}, 5, false), asarray({0.0, 1.0, 1.0, 1.0, 0.0})));
  CHECK(agree(firwin(9, {0.3}, {.window = Window::kaiser, .beta = 5}),
              firwin(9, {0.3}, {.window = WindowSpec{Window::kaiser, {5}}})));
  CHECK_THROWS_AS(firwin(9, {0.3}, {.window = Window::hann, .beta = 5}), ValueError);
  CHECK_THROWS_AS(get_window(Window::gaussian, 8), ValueError);
}

TEST_CASE("the gains of designed filters") {
  const auto [b, a] = iirnotch(60, 30, 360);
  CHECK(agree(abs(freqz(b, a, {.frequencies = asarray({0, 60}), .fs = 360}).h), asarray({1.0, 0.0})));
  const Array at_cutoff = freqz_sos(cheby1(5, 2, {0.25}).sos, {.count = 4}).h[1];
  CHECK(agree(20 * log10(abs(at_cutoff)), full({}, -2.0)));
  const Array level = full(40, 3.0);
  CHECK(agree(filtfilt(b, a, level), level));
  CHECK(agree(filtfilt(ones(1), full(1, 2.0), level, Gustafsson{}, {}), level / 4));
}

TEST_CASE("the spectra of a sine") {
  const Array x = 2 * sin(angles(512, 8));
  const auto [f, power] = welch(x, {.fs = 64, .nperseg = 64, .scaling = Scaling::spectrum});
  CHECK(agree(f, arange(33.0)));
  CHECK(agree(power[Slice{6, 11}], asarray({0.0, 0.5, 2.0, 0.5, 0.0})));
  CHECK(agree(sum(periodogram(x, {.scaling = Scaling::spectrum}).values), full({}, 2.0)));
  CHECK(agree(coherence(x, cos(angles(512, 8)), {.nperseg = 64}).values[8], ones({})));
  CHECK(spectrogram(x, {.nperseg = 64}).values.shape() == Shape{33, 9});
  const Reconstruction back = istft(stft(x, {.nperseg = 64}).values);
  CHECK(back.is_complete);
  CHECK(agree(back.x, x));
  CHECK(agree(imag(hilbert(x)), -2 * cos(angles(512, 8))));
  CHECK_THROWS_AS(periodogram(x, {.nperseg = 64}), ValueError);
}

TEST_CASE("resampling and convolution") {
  CHECK(agree(upfirdn(asarray({0.5, 1.0, 0.5}), asarray({2, 4}), 2), asarray({1.0, 2.0, 3.0, 4.0, 2.0})));
  CHECK(agree(resample(sin(angles(64, 3)), 128), sin(angles(128, 1.5))));
  CHECK(agree(resample_poly(full(9, 5.0), 2, 3, {.padtype = Background::mean}), full(6, 5.0)));
  CHECK(decimate(ones(100), 3, {.ftype = FilterKind::fir}).size() == 34);
  CHECK(agree(fftconvolve(arange(2000.0) / 2000, asarray({1, -1}), {.mode = Mode::valid}), full(1999, 5e-4)));
  CHECK(agree(convolve2d(eye(2), ones({2, 2}), {.mode = Mode::same, .boundary = Boundary::wrap}),
              full({2, 2}, 2.0)));
}

TEST_CASE("cosine transforms") {
  const Array wave = cos((arange(8) + 0.5) * (3 * pi / 8));
  CHECK(agree(fft::dct(wave), 8 * eye(8)[3]));
  CHECK(agree(fft::idst(fft::dst(wave, {.type = 4}), {.type = 4}), wave));
  CHECK(fft::next_fast_len(1021, true) == 1024);
}

TEST_CASE("peaks") {
  const Array x = asarray({0, 3, 1, 4, 4, 4, 2, 5, 0});
  const Peaks peaks = find_peaks(x, {.prominence = Interval{.max = 2}});
  CHECK_ARRAY(peaks.indices, int64, {2}, {1, 4});
  CHECK_ARRAY(peaks.properties.at("right_bases"), int64, {2}, {2, 6});
  CHECK_ARRAY(find_peaks(x, {.distance = 4}).indices, int64, {2}, {1, 7});
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
