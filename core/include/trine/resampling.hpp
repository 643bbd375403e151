// Changes of the sample rate, with the names and results of scipy.signal. docs/signals.md is the guide.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include <trine/array.hpp>
#include <trine/by_name.hpp>
#include <trine/signal.hpp>

namespace trine::signal {

/// What lies beyond a signal's ends.
enum class Extension : std::uint8_t {
  constant,
  edge,           ///< Before `a b c` come `a a`.
  wrap,           ///< `b c`
  symmetric,      ///< `b a`
  reflect,        ///< `c b`
  antisymmetric,  ///< `-b -a`
  antireflect,    ///< `2a-c 2a-b`
  smooth,         ///< The straight line through the two nearest samples.
  line,           ///< The straight line through the first sample and the last.
};

struct UpfirdnOptions {
  ByName by_name = {};
  std::int64_t axis = -1;
  Extension mode = Extension::constant;
  Scalar cval = 0;
};

/// Puts `up - 1` zeros between the samples, convolves with the taps `h`, and keeps one result in `down`. Only
/// those results are computed.
TRINE_API Array upfirdn(Array h, Array x, std::int64_t up = 1, std::int64_t down = 1,
                        const UpfirdnOptions& options = {});

/// A statistic of each line, which is subtracted before filtering and added again afterward.
enum class Background : std::uint8_t { mean, median, minimum, maximum };

struct ResamplePolyOptions {
  ByName by_name = {};
  std::int64_t axis = 0;
  WindowOrValues window = WindowSpec{Window::kaiser, {5}};  ///< Of the low-pass filter; or else its taps.
  std::variant<Extension, Background> padtype = Extension::constant;
  std::optional<Scalar> cval = std::nullopt;
};

/// Multiplies the sample rate by `up / down`, with a FIR filter that delays nothing.
TRINE_API Array resample_poly(Array x, std::int64_t up, std::int64_t down,
                              const ResamplePolyOptions& options = {});

enum class Domain : std::uint8_t { time, freq };

struct ResampleOptions {
  ByName by_name = {};
  std::int64_t axis = 0;
  /// Weights the spectrum. Values are in the order of `fft::fftfreq`.
  std::optional<WindowOrValues> window = std::nullopt;
  Domain domain = Domain::time;  ///< With `freq`, `x` is a spectrum already.
};

struct Resampled {
  Array x;
  Array t;
};

/// `num` samples of a periodic signal, by cutting or padding its spectrum.
TRINE_API Array resample(Array x, std::int64_t num, const ResampleOptions& options = {});
/// Given the evenly spaced times of the samples, it also gives the new ones.
TRINE_API Resampled resample(Array x, std::int64_t num, const Array& t, const ResampleOptions& options = {});

enum class FilterKind : std::uint8_t { iir, fir };

struct DecimateOptions {
  ByName by_name = {};
  std::optional<std::int64_t> n = std::nullopt;  ///< The filter's order: by default 8, or for `fir` 20 q.
  /// A Chebyshev filter, one from Hamming's window, or your own.
  std::variant<FilterKind, TransferFunction> ftype = FilterKind::iir;
  std::int64_t axis = -1;
  bool zero_phase = true;
};

/// Keeps one sample in `q`, after a low-pass filter.
TRINE_API Array decimate(Array x, std::int64_t q, const DecimateOptions& options = {});

}  // namespace trine::signal
