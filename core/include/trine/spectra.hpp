// Spectra of signals, with the names and results of scipy.signal. docs/spectra.md is the guide.
//
// Results are in single precision if the samples fit it, as for `result_type(x, complex64)`.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <variant>

#include <trine/array.hpp>
#include <trine/by_name.hpp>
#include <trine/signal.hpp>

namespace trine::signal {

enum class Trend : std::uint8_t { none, constant, linear };

struct DetrendOptions {
  ByName by_name = {};
  std::int64_t axis = -1;
  Trend type = Trend::linear;
  Shape bp = {};  ///< The places at which a new straight line begins.
};

/// Subtracts the mean, or the straight line of least squares.
TRINE_API Array detrend(Array data, const DetrendOptions& options = {});

struct HilbertOptions {
  ByName by_name = {};
  std::optional<std::int64_t> n = std::nullopt;  ///< The length, reached by cutting or by padding with zeros.
  std::int64_t axis = -1;
};

/// The analytic signal: `x`, with its Hilbert transform as the imaginary part.
TRINE_API Array hilbert(Array x, HilbertOptions options = {});

enum class Sweep : std::uint8_t { linear, quadratic, logarithmic, hyperbolic };

struct ChirpOptions {
  ByName by_name = {};
  Sweep method = Sweep::linear;
  double phi = 0;           ///< The phase at time 0, in degrees.
  bool vertex_zero = true;  ///< Whether a quadratic sweep has its vertex at time 0, or else at `t1`.
  bool complex = false;     ///< Gives `exp(i phase)`, and not the cosine.
};

/// A wave at the times `t`, whose frequency is `f0` at time 0 and `f1` at time `t1`.
TRINE_API Array chirp(Array t, double f0, double t1, double f1, ChirpOptions options = {});

/// Power for each unit of frequency; or that of a sine at each frequency.
enum class Scaling : std::uint8_t { density, spectrum };

/// `welch`, `csd`, `coherence` and `periodogram` give a function one segment at a time, with its samples
/// along the last axis. `spectrogram` and `stft` give it all the segments, with their samples along `axis`.
using Detrending = std::variant<Trend, std::function<Array(Array)>>;

/// How a signal is cut into segments and transformed. Where the functions' defaults differ, they say so.
struct SpectralOptions {
  ByName by_name = {};
  double fs = 1;
  std::optional<WindowOrValues> window = std::nullopt;  ///< By default Hann's.
  /// The length of a segment: by default that of the window's values, or else 256, but at most the signal's.
  std::optional<std::int64_t> nperseg = std::nullopt;
  std::optional<std::int64_t> noverlap = std::nullopt;  ///< By default half a segment.
  std::optional<std::int64_t> nfft = std::nullopt;      ///< Zeros bring each segment to this length.
  std::optional<Detrending> detrend = std::nullopt;     ///< By default the mean is removed.
  bool return_onesided = true;                          ///< Complex signals always get both sides.
  std::optional<Scaling> scaling = std::nullopt;        ///< By default `density`.
  std::int64_t axis = -1;
};

struct Spectrum {
  Array f;       ///< The frequencies.
  Array values;  ///< With the frequencies in place of the signal's axis.
};

enum class Average : std::uint8_t { mean, median };

/// The power spectrum of the whole signal, by default with no taper. A shorter `nfft` cuts the signal.
TRINE_API Spectrum periodogram(Array x, SpectralOptions options = {});
/// The average of the segments' power spectra.
TRINE_API Spectrum welch(Array x, const SpectralOptions& options = {}, Average average = Average::mean);
/// The average of `conj(X) Y`. The other axes broadcast, and zeros lengthen the shorter signal.
TRINE_API Spectrum csd(Array x, Array y, const SpectralOptions& options = {},
                       Average average = Average::mean);
/// From 0 to 1: at each frequency, the share of one signal's power that the other explains.
TRINE_API Spectrum coherence(Array x, Array y, const SpectralOptions& options = {});

struct Spectrogram {
  Array f;
  Array t;       ///< The middle of each segment.
  Array values;  ///< With the frequencies in place of the signal's axis, and the segments last.
};

/// `phase` is `angle`, unwrapped along the frequencies.
enum class SpectrogramMode : std::uint8_t { psd, complex, magnitude, angle, phase };

/// By default, a quarter of each segment is tapered by Tukey's window, and segments overlap by an eighth.
TRINE_API Spectrogram spectrogram(Array x, SpectralOptions options = {},
                                  SpectrogramMode mode = SpectrogramMode::psd);

/// What fills half a segment beyond each end, so that the first segment is centred on the first sample.
enum class Ends : std::uint8_t { zeros, even, odd, constant, none };

struct StftOptions {
  ByName by_name = {};
  Ends boundary = Ends::zeros;
  bool padded = true;  ///< Zeros fill up the last segment.
};

/// The short-time Fourier transform. By default no trend is removed, and the scaling is `spectrum`.
TRINE_API Spectrogram stft(Array x, SpectralOptions options = {}, StftOptions ends = {});

struct IstftOptions {
  ByName by_name = {};
  double fs = 1;
  WindowOrValues window = Window::hann;
  std::optional<std::int64_t> nperseg = std::nullopt;  ///< By default what the frequencies suggest.
  std::optional<std::int64_t> noverlap = std::nullopt;
  std::optional<std::int64_t> nfft = std::nullopt;
  bool input_onesided = true;
  bool boundary = true;  ///< Whether `stft` extended the ends.
  std::int64_t time_axis = -1;
  std::int64_t freq_axis = -2;
  Scaling scaling = Scaling::spectrum;
};

struct Reconstruction {
  Array t;
  Array x;
  bool is_complete;  ///< False if all the windows vanish at some sample, which is then lost.
};

/// The signal whose `stft` is nearest to these values. It waits for the device, to check the window.
TRINE_API Reconstruction istft(Array values, const IstftOptions& options = {});

}  // namespace trine::signal
