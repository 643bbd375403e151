#include <algorithm>
#include <cmath>

#include <trine/creation.hpp>
#include <trine/image.hpp>
#include <trine/kernel.hpp>
#include <trine/manipulation.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"

namespace trine::image {

using namespace detail;

namespace {

constexpr const char* operation = "sample";
/// The channels that share one point's arithmetic. A loop over them all would make a GPU wait for its
/// compiler.
constexpr std::int64_t bundle = 4;

/// One index along one axis.
struct Tap {
  Traced index;  ///< Always inside the data.
  Traced is_inside;
};

/// The two taps around a coordinate, and the second's weight.
struct Span {
  Tap low, high;
  Traced weight;
};

template <Sampling sampling, Outside outside>
Span span_around(const Traced& coordinate, const Traced& extent) {
  const Traced below = floor(coordinate);
  const Traced fraction = where(isfinite(coordinate), coordinate - below, 0);
  // Double precision holds every extent, and the cast saturates, so no coordinate gives a wild index.
  const Traced whole = astype(below, float64);
  const Traced near = outside == Outside::wrap ? whole % extent : clip(whole, -2, extent);
  const auto tap = [&](const Traced& index) {
    return Tap{outside == Outside::wrap ? where(index < extent, index, 0) : clip(index, 0, extent - 1),
               index >= 0 && index < extent};
  };
  const Traced first = astype(near, int64);
  // A tap of no weight is not read, since it could be NaN.
  const Tap high = tap(first + astype(sampling == Sampling::nearest ? fraction >= 0.5 : fraction > 0, int64));
  return {sampling == Sampling::nearest ? high : tap(first), high, fraction};
}

template <Sampling sampling, Outside outside>
struct Sampler {
  void operator()(const Traced& group, const Traced& point, const TracedArray& data,
                  const TracedArray& coordinates, const TracedArray& border,
                  const TracedArray& results) const {
    std::vector<Span> spans;
    Traced is_lost = astype(false, bool_);
    for (std::int64_t axis = 0; axis + 1 < data.ndim(); ++axis) {
      const Traced coordinate =
          astype(coordinates(point, axis), result_type(average_of(coordinates.dtype()), float32));
      spans.push_back(span_around<sampling, outside>(coordinate, data.shape(axis)));
      is_lost = is_lost || (outside == Outside::wrap ? !isfinite(coordinate) : isnan(coordinate));
    }
    const DType dtype = results.dtype();
    for (std::int64_t place = 0; place < bundle; ++place) {
      const Traced channel = group * bundle + place;
      if_(channel < results.shape(1), [&] {
        const Traced value = blend(
            spans, {}, [&](const std::vector<Tap>& taps) { return element(data, taps, channel, border); });
        results(point, channel) =
            is_inexact(dtype) ? where(is_lost, std::nan(""), value) : where(is_lost, border(), value);
      });
    }
  }

  static Traced element(const TracedArray& data, const std::vector<Tap>& taps, const Traced& channel,
                        const TracedArray& border) {
    const Traced stored = taps.size() == 1   ? data(taps[0].index, channel)
                          : taps.size() == 2 ? data(taps[0].index, taps[1].index, channel)
                                             : data(taps[0].index, taps[1].index, taps[2].index, channel);
    Traced chosen = astype(stored, computed_in(border.dtype()));
    if constexpr (outside == Outside::border) {
      for (const Tap& tap : taps) chosen = where(tap.is_inside, chosen, border());
    }
    return chosen;
  }

  /// Blends along the axes that have no tap yet.
  template <class Read>
  // NOLINTNEXTLINE(misc-no-recursion): once for each axis
  static Traced blend(const std::vector<Span>& spans, const std::vector<Tap>& taps, const Read& read) {
    if (taps.size() == spans.size()) return read(taps);
    const Span& span = spans[taps.size()];
    std::vector<Tap> with_low = taps;
    std::vector<Tap> with_high = taps;
    with_low.push_back(span.low);
    with_high.push_back(span.high);
    const Traced low = blend(spans, with_low, read);
    if constexpr (sampling == Sampling::nearest) return low;
    const Traced high = blend(spans, with_high, read);
    const Traced weight = astype(span.weight, component_of(low.dtype()));
    return where(low == high, low, low * (1 - weight) + high * weight);
  }
};

template <Sampling sampling, Outside outside>
Array run_sampler(const Array& data, const Array& points, const Array& border) {
  static const auto sampler =
      kernel(operation, Sampler<sampling, outside>(), {.checks = false, .frozen = true});
  const Shape shape{points.shape()[0], data.shape()[data.ndim() - 1]};
  Array results = empty(shape, border.dtype(), data.device());
  sampler({(shape[1] + bundle - 1) / bundle, shape[0]}, data, points, border, results);
  return results;
}

template <Sampling sampling>
auto sampler_for(Outside outside) {
  if (outside == Outside::clamp) return run_sampler<sampling, Outside::clamp>;
  return outside == Outside::wrap ? run_sampler<sampling, Outside::wrap>
                                  : run_sampler<sampling, Outside::border>;
}

}  // namespace

Array sample(Array data, Array coordinates, const SampleOptions& options) {
  require_same_device(data, coordinates, operation);
  const std::int64_t rank = coordinates.ndim() > 0 ? coordinates.shape()[coordinates.ndim() - 1] : 0;
  if (rank < 1 || rank > 3 || (data.ndim() != rank && data.ndim() != rank + 1)) {
    fail<ShapeError>(
        "{}: coordinates (..., n), for n from 1 to 3, need data of n axes and perhaps channels, but the "
        "shapes are {} and {}",
        operation, to_string(coordinates.shape()), to_string(data.shape()));
  }
  if (data.size() == 0)
    fail<ShapeError>("{}: the data of shape {} is empty", operation, to_string(data.shape()));
  if (is_complex(coordinates.dtype()))
    fail<TypeError>("{}: coordinates cannot be {}", operation, name(coordinates.dtype()));

  Shape shape = leading(coordinates.shape(), 1);
  if (data.ndim() > rank) shape.push_back(data.shape()[rank]);
  if (data.ndim() == rank) data = expand_dims(std::move(data), -1);
  const bool blends = options.interpolation == Sampling::linear;
  const DType dtype = blends ? inexact_of(data.dtype()) : data.dtype();
  bits_of(options.border, dtype, operation);
  const auto run =
      blends ? sampler_for<Sampling::linear>(options.mode) : sampler_for<Sampling::nearest>(options.mode);
  return reshape(
      run(data, reshape(std::move(coordinates), {-1, rank}), full({}, options.border, dtype, data.device())),
      shape);
}

}  // namespace trine::image
