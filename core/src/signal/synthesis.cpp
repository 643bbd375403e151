// The inverse of the short-time transform, after Griffin and Lim: each sample is the sum of the tapered
// segments that cover it, over the sum of the squared windows there.
#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/fft.hpp>
#include <trine/kernel.hpp>
#include <trine/reduction.hpp>

#include "array/orders.hpp"
#include "array/transfer.hpp"
#include "signal/frequencies.hpp"
#include "signal/segments.hpp"
#include "signal/windows.hpp"

namespace trine::signal {

using namespace detail;

namespace {

using std::int64_t;

constexpr const char* operation = "istft";
/// Where the squared windows sum to no more than this, a sample is lost.
constexpr double least_weight = 1e-10;

/// From (lines, segments, samples) to (lines, samples). Each point gathers one sample, so that no two write
/// to the same place, and the order of the sum is fixed. `trimmed` samples are dropped at each end.
Array overlap_added(const Array& frames, const Array& window, const Array& gain, int64_t step,
                    int64_t trimmed) {
  static const auto gather =
      kernel(operation,
             [](auto line, auto hop, auto offset, auto stride, auto segments, auto taper, auto scale) {
               Traced total = var(0, segments.dtype());
               Traced weight = var(0, taper.dtype());
               const Traced covering = floor_divide(taper.shape(0) + stride - 1, stride);
               for_(max(hop - covering + 1, 0), min(hop + 1, segments.shape(1)), [&](auto segment) {
                 const Traced place = (hop - segment) * stride + offset;
                 if_(place < taper.shape(0), [&] {
                   total += segments(line, segment, place) * taper(place);
                   weight += taper(place) * taper(place);
                 });
               });
               return total * (scale() / where(weight > least_weight, weight, 1));
             },
             {.checks = false, .frozen = true});
  const int64_t lines = frames.shape()[0];
  const int64_t length = window.size() + (frames.shape()[1] - 1) * step;
  const int64_t hops = (length + step - 1) / step;
  const Array samples = gather({lines, hops, step}, step, frames, window, gain);
  return reshape(samples, {lines, hops * step})[{ellipsis, Slice{trimmed, length - trimmed}}];
}

/// Whether no sample is lost. Segments of ones then give ones. The weights repeat, so a few segments tell.
bool covers_all(const Array& window, int64_t count, int64_t step, int64_t trimmed) {
  count = std::min(count, 2 * (window.size() / step + 1));
  const Array frames = broadcast_to(window, {1, count, window.size()});
  return assume(
      all(overlap_added(frames, window, ones({}, window.dtype(), window.device()), step, trimmed) > 0.5));
}

}  // namespace

Reconstruction istft(Array values, const IstftOptions& options) {
  const double fs = 2 * nyquist_of(options.fs, operation);
  if (values.ndim() < 2)
    fail<ShapeError>("{}: shape {} lacks an axis for the frequencies or the times", operation,
                     to_string(values.shape()));
  checked_axes({options.time_axis, options.freq_axis}, values.shape().size(), operation);
  const std::size_t time_axis = checked_axis(options.time_axis, values.shape().size(), operation);
  const std::size_t freq_axis = checked_axis(options.freq_axis, values.shape().size(), operation);
  const int64_t count = values.shape()[time_axis];
  const int64_t terms = values.shape()[freq_axis];
  if (count == 0) fail<ShapeError>("{}: there must be a segment", operation);
  const int64_t usual = options.input_onesided ? 2 * (terms - 1) : terms;
  const int64_t nperseg = options.nperseg.value_or(usual);
  // One-sided spectra of an odd length, and of the even one below it, have the same number of terms.
  const Segments segments(
      nperseg, options.noverlap,
      options.nfft.value_or(options.input_onesided && nperseg == usual + 1 ? nperseg : usual), operation);
  const Array window = window_values(options.window, nperseg, values.device(), operation);
  const int64_t trimmed = options.boundary ? nperseg / 2 : 0;
  const bool is_complete = covers_all(window, count, segments.step, trimmed);

  Shape shape = leading(moveaxis(values, {time_axis, freq_axis}, {-2, -1}).shape(), 2);
  const Array frames = (options.input_onesided ? fft::irfft : fft::ifft)(
      row_major(moveaxis(std::move(values), {time_axis, freq_axis}, {-2, -1})),
      {.n = segments.transformed, .norm = fft::Norm::forward});
  const DType precision = component_of(frames.dtype());
  Array x = overlap_added(
      reshape(frames, {element_count(shape), count, segments.transformed}), in_dtype(window, precision),
      in_dtype(window_gain(window, options.scaling, fs) / segments.transformed, precision), segments.step,
      trimmed);
  shape.push_back(x.shape()[1]);
  return {arange(x.shape()[1], int64, x.device()) / fs,
          moveaxis(reshape(x, shape), -1, time_axis - (freq_axis < time_axis ? 1 : 0)), is_complete};
}

}  // namespace trine::signal
