#include <algorithm>
#include <cmath>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/signal.hpp>

#include "array/routine.hpp"
#include "array/transfer.hpp"
#include "base/fail.hpp"
#include "ndimage/filters.hpp"
#include "signal/extension.hpp"
#include "signal/fft_convolution.hpp"

namespace trine::signal {

using namespace detail;

namespace {

constexpr AxisSet all_axes = ~AxisSet{0};

/// Along the axes that are not convolved, the arrays broadcast.
Part part_for(const Shape& first, const Shape& second, Mode mode, AxisSet convolved, const char* operation) {
  if (first.size() != second.size() || element_count(first) == 0 || element_count(second) == 0) {
    fail<ShapeError>("{}: shapes {} and {} must have the same number of axes, and not be empty", operation,
                     to_string(first), to_string(second));
  }
  Part part;
  bool first_sticks_out = false;
  bool second_sticks_out = false;
  for (std::size_t axis = 0; axis < first.size(); ++axis) {
    const auto [shorter, longer] = std::minmax({first[axis], second[axis]});
    const bool slides = contains(convolved, axis);
    if (!slides && shorter != 1 && shorter != longer)
      fail<ShapeError>("{}: shapes {} and {} do not broadcast along axis {}", operation, to_string(first),
                       to_string(second), axis);
    first_sticks_out = first_sticks_out || (slides && first[axis] > shorter);
    second_sticks_out = second_sticks_out || (slides && second[axis] > shorter);
    const std::int64_t partial = slides ? shorter - 1 : 0;
    const std::int64_t full = longer + partial;
    const std::int64_t count =
        mode == Mode::same ? first[axis] : full - (mode == Mode::valid ? 2 * partial : 0);
    part.start.push_back((full - count) / 2);
    part.shape.push_back(count);
  }
  if (mode == Mode::valid && first_sticks_out && second_sticks_out) {
    fail<ShapeError>("{}: in valid mode, one of shapes {} and {} must contain the other", operation,
                     to_string(first), to_string(second));
  }
  return part;
}

/// A view of what each tap meets in each result, with the taps' axes first. Zeros lie beyond the edges.
Array windows_of(const Array& x, const Shape& taps, const Part& part, const char* operation) {
  std::vector<Index> kept;
  std::vector<PadWidth> widths;
  bool is_padded = false;
  for (std::size_t axis = 0; axis < taps.size(); ++axis) {
    const std::int64_t begin = part.start[axis] - (taps[axis] - 1);
    const std::int64_t end = part.start[axis] + part.shape[axis];
    is_padded = is_padded || begin < 0 || end > x.shape()[axis];
    kept.emplace_back(Slice{std::max<std::int64_t>(begin, 0), end});
    widths.emplace_back(std::max<std::int64_t>(-begin, 0), std::max<std::int64_t>(end - x.shape()[axis], 0));
  }
  const Array padded = dense(is_padded ? pad(x[kept], widths) : x[kept], x.dtype(), operation);
  View view = state_of(padded);
  view.shape = joined(taps, part.shape);
  view.strides = joined(view.strides, view.strides);
  return make_view(padded, std::move(view), false);
}

Array convolve_directly(const Array& x, const Array& taps, const Part& part, const char* operation) {
  const std::size_t rank = part.shape.size();
  const bool is_padded = !std::ranges::equal(part.start, taps.shape(),
                                             [](auto start, auto count) { return start == count - 1; });
  const bool spoils_zeros = is_padded && is_inexact(taps.dtype()) && !assume(all(isfinite(taps)));
  Array products =
      windows_of(x, taps.shape(), part, operation) *
      reshape(dense(flip(taps), taps.dtype(), operation), joined(taps.shape(), Shape::filled(rank, 1)));
  if (spoils_zeros)
    products = where(windows_of(ones_like(x, bool_), taps.shape(), part, operation), std::move(products), 0);
  return sum(std::move(products), row_major_order(rank));
}

/// Those of the axes that need a transform. If either array has one element, it is enough to broadcast.
AxisSet axes_to_transform(const Shape& first, const Shape& second, AxisSet among) {
  AxisSet axes = 0;
  for (std::size_t axis = 0; axis < std::min(first.size(), second.size()); ++axis)
    axes |= first[axis] > 1 && second[axis] > 1 ? AxisSet{1} << axis : 0;
  return axes & among;
}

/// The number of elements of the full convolution.
double points_of(const Array& x, const Array& taps) {
  double points = 1;
  for (std::size_t axis = 0; axis < x.shape().size(); ++axis)
    points *= static_cast<double>(x.shape()[axis] + taps.shape()[axis] - 1);
  return points;
}

bool is_fft_quicker(const Array& taps, double points, const Part& part) {
  // Measured, in the multiplications that take as long. On a GPU, the launches count for much more.
  constexpr double cost_per_level = 8;
  const double fixed_cost = taps.device().uses_host_memory() ? 1e5 : 1e8;
  return static_cast<double>(element_count(part.shape)) * static_cast<double>(taps.size()) >
         fixed_cost + cost_per_level * points * std::log2(points);
}

/// An FFT's error is a few roundings of the product of the norms, and its terms are larger than its results.
bool is_fft_safe(const Array& x, const Array& taps, double points) {
  const auto norm = [](const Array& array) {
    return maximum(sqrt(sum(square(abs(astype(array, result_type(array.dtype(), float64)))))), 1.0);
  };
  const Array size = norm(x) * norm(taps);
  if (!is_inexact(x.dtype())) return assume(size * epsilon_of(float64) * std::log2(points) < 0.125);
  return assume(size * points * points < largest_of(component_of(x.dtype())));
}

Array convolution(Array in1, Array in2, ConvolveOptions options, const char* operation) {
  require_same_device(in1, in2, operation);
  const Part part = part_for(in1.shape(), in2.shape(), options.mode, all_axes, operation);
  const DType dtype = result_type(in1.dtype(), in2.dtype());
  if (in1.size() < in2.size()) std::swap(in1, in2);
  const Array x = in_dtype(std::move(in1), totalled_in(dtype));
  const Array taps = in_dtype(std::move(in2), totalled_in(dtype));
  const AxisSet axes = axes_to_transform(x.shape(), taps.shape(), all_axes);
  const double points = points_of(x, taps);
  const bool by_fft = axes != 0 && (options.method == Method::automatic
                                        ? is_fft_quicker(taps, points, part) && is_fft_safe(x, taps, points)
                                        : options.method == Method::fft);
  if (!by_fft) return in_dtype(convolve_directly(x, taps, part, operation), dtype);
  if (is_inexact(dtype)) return in_dtype(convolve_by_fft(x, taps, axes, part), dtype);
  if (options.method == Method::fft && !is_fft_safe(x, taps, points))
    fail<ValueError>("{}: these integers are too large for an FFT to give exactly; use the direct method",
                     operation);
  return in_dtype(astype(round(convolve_by_fft(x, taps, axes, part)), int64), dtype);
}

Array reversed_conjugate(Array x) { return flip(is_complex(x.dtype()) ? conj(consume(x)) : consume(x)); }

Array fft_convolution(Array in1, Array in2, const FftconvolveOptions& options, const char* operation) {
  require_same_device(in1, in2, operation);
  if (in1.ndim() == in2.ndim() && (in1.size() == 0 || in2.size() == 0))
    return zeros(0, float64, in1.device());
  const std::optional<Shape>& listed = options.axes.list();
  if (listed && listed->empty()) fail<ValueError>("{}: there must be at least one axis", operation);
  const AxisSet axes = axes_to_transform(
      in1.shape(), in2.shape(), listed ? checked_axes(*listed, in1.shape().size(), operation) : all_axes);
  const Part part = part_for(in1.shape(), in2.shape(), options.mode, axes, operation);
  if (axes == 0) return copy(cropped(std::move(in1) * std::move(in2), part));
  const DType dtype = computed_in(result_type(average_of(in1.dtype()), average_of(in2.dtype())));
  if (in1.size() < in2.size()) std::swap(in1, in2);
  return convolve_by_fft(in_dtype(std::move(in1), dtype), in_dtype(std::move(in2), dtype), axes, part);
}

/// A filter's kernel maps the indices at the edges, which spares a padded copy. Unlike `ndimage::convolve`,
/// this keeps the taps that are zero, since a NaN must spread through them.
Array convolve_as_filter(Array x, const Array& taps, const Convolve2dOptions& options, bool leans_later,
                         const char* operation) {
  Shape origins;
  for (const std::int64_t side : taps.shape()) origins.push_back(leans_later ? 0 : side % 2 - 1);
  ndimage::Window window = ndimage::box_window(taps.shape(), origins, operation);
  window.weights = ndimage::read_weights(taps);
  const ndimage::Mode mode = options.boundary == Boundary::fill   ? ndimage::Mode::constant
                             : options.boundary == Boundary::wrap ? ndimage::Mode::wrap
                                                                  : ndimage::Mode::reflect;
  const ndimage::Precision precision(x.dtype(), false, std::nullopt, options.fillvalue, operation);
  return ndimage::weighted_sum(std::move(x), window.reflected(), false, {{mode}, options.fillvalue},
                               precision);
}

/// `leans_later` settles which of two middles an even number of taps has in `same` mode.
Array convolution_2d(Array x, Array taps, const Convolve2dOptions& options, bool leans_later,
                     const char* operation) {
  require_same_device(x, taps, operation);
  if (x.ndim() != 2 || taps.ndim() != 2)
    fail<ShapeError>("{}: shapes {} and {} must both have two axes", operation, to_string(x.shape()),
                     to_string(taps.shape()));
  const Part part = part_for(x.shape(), taps.shape(), options.mode, all_axes, operation);
  const DType dtype = result_type(x.dtype(), taps.dtype());
  if (!is_complex(dtype) && options.fillvalue.dtype() == complex128)
    fail<ValueError>("{}: the fill value is complex, but the arrays are not", operation);
  x = in_dtype(std::move(x), dtype);
  // With more taps, the copy costs little beside the sums.
  constexpr std::int64_t few_taps = 25;
  if (options.mode == Mode::same && taps.size() <= few_taps && (dtype == float32 || dtype == float64))
    return convolve_as_filter(std::move(x), taps, options, leans_later, operation);
  const Extension repetition = options.boundary == Boundary::wrap ? Extension::wrap : Extension::symmetric;
  for (std::size_t axis = 0; axis < 2 && options.mode != Mode::valid; ++axis) {
    const std::int64_t reach = taps.shape()[axis] - 1;
    const std::int64_t start = options.mode == Mode::same && leans_later ? (reach + 1) / 2 : part.start[axis];
    x = extended(x, axis, {reach - start, start + part.shape[axis] - x.shape()[axis]},
                 options.boundary == Boundary::fill ? Extension::constant : repetition, options.fillvalue);
  }
  return convolution(std::move(x), std::move(taps), {.mode = Mode::valid, .method = Method::direct},
                     operation);
}

}  // namespace

Array convolve(Array in1, Array in2, ConvolveOptions options) {
  return convolution(std::move(in1), std::move(in2), options, "convolve");
}

Array correlate(Array in1, Array in2, ConvolveOptions options) {
  return convolution(std::move(in1), reversed_conjugate(std::move(in2)), options, "correlate");
}

Array correlation_lags(std::int64_t in1_len, std::int64_t in2_len, Mode mode, Device device) {
  if (std::min(in1_len, in2_len) < 1 || in1_len > INT64_MAX - in2_len)
    fail<ValueError>("correlation_lags: the lengths cannot be {} and {}", in1_len, in2_len);
  const Part part = part_for(in1_len, in2_len, mode, all_axes, "correlation_lags");
  const std::int64_t first = part.start[0] - (in2_len - 1);
  return arange(first, first + part.shape[0], int64, device);
}

Array fftconvolve(Array in1, Array in2, const FftconvolveOptions& options) {
  return fft_convolution(std::move(in1), std::move(in2), options, "fftconvolve");
}

Array oaconvolve(Array in1, Array in2, const FftconvolveOptions& options) {
  return fft_convolution(std::move(in1), std::move(in2), options, "oaconvolve");
}

Array convolve2d(Array in1, Array in2, const Convolve2dOptions& options) {
  return convolution_2d(std::move(in1), std::move(in2), options, false, "convolve2d");
}

Array correlate2d(Array in1, Array in2, const Convolve2dOptions& options) {
  return convolution_2d(std::move(in1), reversed_conjugate(std::move(in2)), options, true, "correlate2d");
}

}  // namespace trine::signal
