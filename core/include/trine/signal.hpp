// Filters and convolution, with the names and results of scipy.signal. docs/signals.md is the guide.
//
// Coefficients may be on any device. Filters compute in double precision; the result's dtype is that in which
// the coefficients, the data and the state combine.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine::signal {

enum class Band : std::uint8_t { lowpass, highpass, bandpass, bandstop };

struct ButterOptions {
  ByName by_name = {};
  Band btype = Band::lowpass;
  bool analog = false;                      ///< The cutoffs are then in radians a second.
  std::optional<double> fs = std::nullopt;  ///< The sample rate. Without one, 1 is half of it.
  std::optional<Device> device = std::nullopt;
};

/// One filter in three forms. Prefer `sos`: the polynomials lose accuracy quickly as the order grows.
struct Filter {
  Array sos;      ///< (sections, 6)
  Array b, a;     ///< The numerator and the denominator.
  Array z, p, k;  ///< The zeros, the poles and the gain.
};

/// A Butterworth filter, with one cutoff, or two for a band.
TRINE_API Filter butter(std::int64_t order, const std::vector<double>& cutoffs,
                        const ButterOptions& options = {});

enum class Window : std::uint8_t {
  hamming,
  hann,
  blackman,
  blackmanharris,
  nuttall,
  bartlett,
  boxcar,
  kaiser
};

struct FirwinOptions {
  ByName by_name = {};
  std::optional<double> width = std::nullopt;  ///< Of a transition. It chooses a Kaiser window.
  Window window = Window::hamming;
  std::optional<double> beta = std::nullopt;  ///< Of `Window::kaiser`.
  bool pass_zero = true;                      ///< Whether the first band passes.
  bool scale = true;                          ///< For a gain of exactly 1 in the first band that passes.
  std::optional<double> fs = std::nullopt;
  std::optional<Device> device = std::nullopt;
};

/// The taps of a filter whose bands pass and stop in turn between the increasing cutoffs.
TRINE_API Array firwin(std::int64_t numtaps, const std::vector<double>& cutoffs,
                       const FirwinOptions& options = {});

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

}  // namespace trine::signal
