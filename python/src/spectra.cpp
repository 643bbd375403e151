#include "python/src/signal.hpp"

namespace trine::python {

using namespace signal;
using std::int64_t, std::optional;

template <>
std::vector<std::string_view> words_for<fft::Norm>();
template <>
std::vector<std::string_view> words_for<Trend>() {
  return {"none", "constant", "linear"};
}
template <>
std::vector<std::string_view> words_for<Sweep>() {
  return {"linear", "quadratic", "logarithmic", "hyperbolic"};
}
template <>
std::vector<std::string_view> words_for<Scaling>() {
  return {"density", "spectrum"};
}
template <>
std::vector<std::string_view> words_for<Average>() {
  return {"mean", "median"};
}
template <>
std::vector<std::string_view> words_for<SpectrogramMode>() {
  return {"psd", "complex", "magnitude", "angle", "phase"};
}
template <>
std::vector<std::string_view> words_for<Ends>() {
  return {"zeros", "even", "odd", "constant"};
}

/// The caller keeps a function alive for as long as the call lasts.
template <>
Detrending Arguments::as<Detrending>(nb::handle object) {
  if (PyCallable_Check(object.ptr()) == 0) return as<Trend>(object);
  return [object](const Array& segments) {
    return with_gil([&] {
      const nb::object given = to_python(segments);
      PyObject* const beside = given.ptr();
      return Arguments("detrend", {&beside, 1}).array(object(given));
    });
  };
}

/// From a tuple of the members, in their order.
template <>
SpectralOptions Arguments::as<SpectralOptions>(nb::handle object) {
  return {.fs = as<double>(object[0]),
          .window = as<WindowOrValues>(object[1]),
          .nperseg = as<optional<int64_t>>(object[2]),
          .noverlap = as<optional<int64_t>>(object[3]),
          .nfft = as<optional<int64_t>>(object[4]),
          .detrend = as<Detrending>(object[5]),
          .return_onesided = as<bool>(object[6]),
          .scaling = as<Scaling>(object[7]),
          .axis = as<int64_t>(object[8])};
}

template <>
Interval Arguments::as<Interval>(nb::handle object) {
  return {as<optional<Operand>>(object[0]), as<optional<Operand>>(object[1])};
}

namespace {

using Arrays = std::vector<Array>;

// Results of more than arrays. They are types of this namespace so that `define` finds their conversions.
struct FoundPeaks : Peaks {};
struct FoundSignal : Reconstruction {};

std::string given(As<FoundPeaks> /*type*/) { return "tuple[Array, dict[str, Array]]"; }
nb::object to_python(const FoundPeaks& peaks) {
  const nb::dict properties;
  for (const auto& [name, values] : peaks.properties) properties[name.c_str()] = values;
  return nb::make_tuple(peaks.indices, properties);
}

std::string given(As<FoundSignal> /*type*/) { return "tuple[Array, Array, bool]"; }
nb::object to_python(const FoundSignal& found) { return nb::make_tuple(found.t, found.x, found.is_complete); }

Arrays members(const Spectrum& result) { return {result.f, result.values}; }
Arrays members(const Spectrogram& result) { return {result.f, result.t, result.values}; }

template <Array (*function)(Array, const fft::CosineOptions&)>
Array along_one_axis(Array x, int64_t type, optional<int64_t> n, int64_t axis, optional<fft::Norm> norm,
                     optional<bool> orthogonalize) {
  return function(std::move(x), {.type = type,
                                 .n = n,
                                 .axis = axis,
                                 .norm = norm.value_or(fft::Norm::backward),
                                 .orthogonalize = orthogonalize});
}

template <Array (*function)(Array, const fft::CosineOptionsN&)>
Array along_axes(Array x, int64_t type, const Axes& s, const Axes& axes, optional<fft::Norm> norm,
                 optional<bool> orthogonalize) {
  return function(std::move(x), {.type = type,
                                 .s = s,
                                 .axes = axes,
                                 .norm = norm.value_or(fft::Norm::backward),
                                 .orthogonalize = orthogonalize});
}

void define_cosine_transforms(nb::module_& module) {
  define(module, "dct", along_one_axis<fft::dct>);
  define(module, "idct", along_one_axis<fft::idct>);
  define(module, "dst", along_one_axis<fft::dst>);
  define(module, "idst", along_one_axis<fft::idst>);
  define(module, "dctn", along_axes<fft::dctn>);
  define(module, "idctn", along_axes<fft::idctn>);
  define(
      module, "next_fast_len",
      +[](int64_t target, bool real) { return Shape(fft::next_fast_len(target, real)); });
}

}  // namespace

void define_spectra(nb::module_& module) {
  define_cosine_transforms(module);
  define(
      module, "detrend", +[](Array x, int64_t axis, Trend type, const Shape& bp) {
        return detrend(std::move(x), {.axis = axis, .type = type, .bp = bp});
      });
  define(
      module, "hilbert", +[](Array x, optional<int64_t> n, int64_t axis) {
        return hilbert(std::move(x), {.n = n, .axis = axis});
      });
  define(
      module, "chirp",
      +[](Array t, double f0, double t1, double f1, Sweep method, double phi, bool vertex_zero,
          bool complex) {
        return chirp(std::move(t), f0, t1, f1,
                     {.method = method, .phi = phi, .vertex_zero = vertex_zero, .complex = complex});
      });
  define(
      module, "periodogram", +[](Array x, SpectralOptions options) {
        return members(periodogram(std::move(x), std::move(options)));
      });
  define(
      module, "welch", +[](Array x, const SpectralOptions& options, Average average) {
        return members(welch(std::move(x), options, average));
      });
  define(
      module, "csd", +[](Array x, Array y, const SpectralOptions& options, Average average) {
        return members(csd(std::move(x), std::move(y), options, average));
      });
  define(
      module, "coherence", +[](Array x, Array y, const SpectralOptions& options) {
        return members(coherence(std::move(x), std::move(y), options));
      });
  define(
      module, "spectrogram", +[](Array x, SpectralOptions options, SpectrogramMode mode) {
        return members(spectrogram(std::move(x), std::move(options), mode));
      });
  define(
      module, "stft", +[](Array x, SpectralOptions options, optional<Ends> boundary, bool padded) {
        return members(stft(std::move(x), std::move(options),
                            {.boundary = boundary.value_or(Ends::none), .padded = padded}));
      });
  define(
      module, "istft",
      +[](Array values, double fs, WindowOrValues window, optional<int64_t> nperseg,
          optional<int64_t> noverlap, optional<int64_t> nfft, bool onesided, bool boundary, int64_t time_axis,
          int64_t freq_axis, Scaling scaling) {
        return FoundSignal{istft(std::move(values), {.fs = fs,
                                                     .window = std::move(window),
                                                     .nperseg = nperseg,
                                                     .noverlap = noverlap,
                                                     .nfft = nfft,
                                                     .input_onesided = onesided,
                                                     .boundary = boundary,
                                                     .time_axis = time_axis,
                                                     .freq_axis = freq_axis,
                                                     .scaling = scaling})};
      });
  using Bounds = optional<Interval>;
  define(
      module, "find_peaks",
      +[](Array x, Bounds plateau_size, Bounds height, Bounds threshold, optional<double> distance,
          Bounds prominence, Bounds width, optional<double> wlen, double rel_height) {
        return FoundPeaks{find_peaks(std::move(x), {.plateau_size = std::move(plateau_size),
                                                    .height = std::move(height),
                                                    .threshold = std::move(threshold),
                                                    .distance = distance,
                                                    .prominence = std::move(prominence),
                                                    .width = std::move(width),
                                                    .wlen = wlen,
                                                    .rel_height = rel_height})};
      });
}

}  // namespace trine::python
