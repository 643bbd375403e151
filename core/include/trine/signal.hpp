// Windows, filters and convolution, with the names and results of scipy.signal. docs/signals.md is the guide.
//
// Coefficients may be on any device. Filters compute in double precision; the result's dtype is that in which
// the coefficients, the data and the state combine.
#pragma once

#include <cstdint>
#include <numbers>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine::signal {

enum class Band : std::uint8_t { lowpass, highpass, bandpass, bandstop };

struct IirOptions {
  ByName by_name = {};
  Band btype = Band::lowpass;
  bool analog = false;                      ///< The cutoffs are then in radians a second.
  std::optional<double> fs = std::nullopt;  ///< The sample rate. Without one, 1 is half of it.
  std::optional<Device> device = std::nullopt;
};
using ButterOptions = IirOptions;

/// One filter in three forms. Prefer `sos`: the polynomials lose accuracy quickly as the order grows.
struct Filter {
  Array sos;      ///< (sections, 6)
  Array b, a;     ///< The numerator and the denominator.
  Array z, p, k;  ///< The zeros, the poles and the gain.
};

/// A Butterworth filter, with one cutoff, or two for a band.
TRINE_API Filter butter(std::int64_t order, const std::vector<double>& cutoffs,
                        const IirOptions& options = {});
/// A Chebyshev filter of the first kind. In the band that passes, its gain dips by up to `ripple` decibels.
TRINE_API Filter cheby1(std::int64_t order, double ripple, const std::vector<double>& cutoffs,
                        const IirOptions& options = {});

struct TransferFunction {
  Array b, a;
};

/// A filter of order 2 that stops one frequency. Its -3 dB bandwidth is `frequency / quality`.
TRINE_API TransferFunction iirnotch(double frequency, double quality, double fs = 2,
                                    Device device = default_device());

/// The comments list the parameters of those that take some, and their defaults.
enum class Window : std::uint8_t {
  hamming,
  hann,
  blackman,
  blackmanharris,
  nuttall,
  bartlett,
  boxcar,
  kaiser,  ///< Beta.
  barthann,
  bohman,
  chebwin,  ///< The attenuation in decibels.
  cosine,
  dpss,         ///< The half-bandwidth, in cycles over the window.
  exponential,  ///< The centre, or NaN for the middle; and the decay in samples, 1.
  flattop,
  gaussian,               ///< The standard deviation in samples.
  general_cosine,         ///< The weights of the harmonics.
  general_gaussian,       ///< Half the exponent, and the standard deviation.
  general_hamming,        ///< The weight of the constant.
  kaiser_bessel_derived,  ///< Beta.
  lanczos,
  parzen,
  taylor,  ///< The number of level side lobes, 4; their attenuation, 30; and whether the middle is 1, true.
  triang,
  tukey,  ///< The share that is tapered, 0.5.
};

/// A window of any length: `Window::hann`, or `WindowSpec{Window::kaiser, {8.6}}`.
struct WindowSpec {
  WindowSpec(Window given, std::vector<double> values = {}) : kind(given), parameters(std::move(values)) {}

  Window kind;
  std::vector<double> parameters;
  std::optional<bool> symmetric;  ///< Overrides the choice of the function that takes it.
};
using WindowOrValues = std::variant<WindowSpec, Array>;

/// In float64. With `fftbins` it is periodic, as spectra need; otherwise symmetric, as filters do.
TRINE_API Array get_window(const WindowSpec& window, std::int64_t length, bool fftbins = true,
                           Device device = default_device());

struct FirwinOptions {
  ByName by_name = {};
  std::optional<double> width = std::nullopt;  ///< Of a transition. It chooses a Kaiser window.
  WindowSpec window = Window::hamming;
  std::optional<double> beta = std::nullopt;  ///< Another way to give that of `Window::kaiser`.
  bool pass_zero = true;                      ///< Whether the first band passes.
  bool scale = true;                          ///< For a gain of exactly 1 in the first band that passes.
  std::optional<double> fs = std::nullopt;
  std::optional<Device> device = std::nullopt;
};

/// The taps of a filter whose bands pass and stop in turn between the increasing cutoffs.
TRINE_API Array firwin(std::int64_t numtaps, const std::vector<double>& cutoffs,
                       const FirwinOptions& options = {});

struct FreqzOptions {
  ByName by_name = {};
  std::int64_t count = 512;                         ///< Of evenly spaced frequencies from 0.
  std::optional<Array> frequencies = std::nullopt;  ///< To take instead.
  bool whole = false;                               ///< Go up to the sample rate, and not to half of it.
  double fs = 2 * std::numbers::pi;
  bool include_nyquist = false;  ///< Make half the sample rate the last frequency, unless `whole` is set.
};

struct FrequencyResponse {
  Array w;  ///< The frequencies, in the units of `fs`.
  Array h;  ///< The complex gains.
};

/// The coefficients lie along the first axis. Any other axes broadcast with the frequencies.
TRINE_API FrequencyResponse freqz(Array b, Array a, const FreqzOptions& options = {});
TRINE_API FrequencyResponse freqz_sos(Array sos, const FreqzOptions& options = {});

struct FilterOptions {
  ByName by_name = {};
  std::int64_t axis = -1;
};

struct Filtered {
  Array y;
  Array zf;  ///< The `zi` with which to go on.
};

TRINE_API Array sosfilt(const Array& sos, Array x, FilterOptions options = {});
/// `zi` has an axis for the sections, and then the shape of `x` with 2 along the filtered axis.
TRINE_API Filtered sosfilt(const Array& sos, Array x, Array zi, FilterOptions options = {});
/// The state after an endless input of 1, as (sections, 2).
TRINE_API Array sosfilt_zi(const Array& sos);

enum class Padding : std::uint8_t { odd, even, constant, none };

struct FiltfiltOptions {
  ByName by_name = {};
  std::int64_t axis = -1;
  Padding padtype = Padding::odd;
  std::optional<std::int64_t> padlen = std::nullopt;  ///< By default, three times the number of taps.
};

/// Forward and then backward, so that nothing is delayed.
TRINE_API Array sosfiltfilt(const Array& sos, Array x, FiltfiltOptions options = {});

TRINE_API Array lfilter(const Array& b, const Array& a, Array x, FilterOptions options = {});
/// `zi` has the shape of `x`, with the filter's order along the filtered axis. Other axes may be 1.
TRINE_API Filtered lfilter(const Array& b, const Array& a, Array x, Array zi, FilterOptions options = {});
/// The state after an endless input of 1.
TRINE_API Array lfilter_zi(const Array& b, const Array& a);

/// Gustafsson's method pads nothing. It chooses the first states for which the order of the two directions
/// matters least.
struct Gustafsson {
  ByName by_name = {};
  std::optional<std::int64_t> irlen =
      std::nullopt;  ///< How much of the impulse response to take; by default all.
};

/// As `sosfiltfilt`, by two polynomials.
TRINE_API Array filtfilt(const Array& b, const Array& a, Array x, FiltfiltOptions options = {});
TRINE_API Array filtfilt(const Array& b, const Array& a, Array x, Gustafsson method, FilterOptions options);

/// Every overlap; the middle of that, in the first array's shape; or only the complete overlaps.
enum class Mode : std::uint8_t { full, same, valid };
enum class Method : std::uint8_t { automatic, direct, fft };

struct ConvolveOptions {
  ByName by_name = {};
  Mode mode = Mode::full;
  /// `automatic` takes the quicker, but never an FFT that would spread a NaN, overflow or round an integer.
  Method method = Method::automatic;
};

/// Of two arrays with the same number of axes. These may wait for the device.
TRINE_API Array convolve(Array in1, Array in2, ConvolveOptions options = {});
TRINE_API Array correlate(Array in1, Array in2, ConvolveOptions options = {});
/// The lag of each element that `correlate` gives for 1-d arrays of these lengths.
TRINE_API Array correlation_lags(std::int64_t in1_len, std::int64_t in2_len, Mode mode = Mode::full,
                                 Device device = default_device());

struct FftconvolveOptions {
  ByName by_name = {};
  Mode mode = Mode::full;
  Axes axes = {};  ///< By default all. Along the others, the arrays broadcast.
};

/// Always by FFT, in floating point. Both take a long axis in blocks if the other array is short along it.
TRINE_API Array fftconvolve(Array in1, Array in2, const FftconvolveOptions& options = {});
TRINE_API Array oaconvolve(Array in1, Array in2, const FftconvolveOptions& options = {});

/// What lies beyond the first array's edges: a constant, its other side, or its mirror image.
enum class Boundary : std::uint8_t { fill, wrap, symm };

struct Convolve2dOptions {
  ByName by_name = {};
  Mode mode = Mode::full;
  Boundary boundary = Boundary::fill;
  Scalar fillvalue = 0;
};

/// Of two matrices, by direct sums.
TRINE_API Array convolve2d(Array in1, Array in2, const Convolve2dOptions& options = {});
TRINE_API Array correlate2d(Array in1, Array in2, const Convolve2dOptions& options = {});

}  // namespace trine::signal
