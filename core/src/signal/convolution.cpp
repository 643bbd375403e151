#include <algorithm>
#include <bit>
#include <cmath>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/fft.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/signal.hpp>

#include "array/routine.hpp"
#include "array/transfer.hpp"
#include "base/fail.hpp"

namespace trine::signal {

using namespace detail;

namespace {

/// The part of the full convolution that is wanted.
struct Part {
  Shape start;
  Shape shape;
};

Part part_for(const Shape& first, const Shape& second, Mode mode, const char* operation) {
  if (first.size() != second.size() || element_count(first) == 0 || element_count(second) == 0) {
    fail<ShapeError>("{}: shapes {} and {} must have the same number of axes, and not be empty", operation,
                     to_string(first), to_string(second));
  }
  if (mode == Mode::valid && !std::ranges::equal(first, second, std::greater_equal()) &&
      !std::ranges::equal(first, second, std::less_equal())) {
    fail<ShapeError>("{}: in valid mode, one of shapes {} and {} must contain the other", operation,
                     to_string(first), to_string(second));
  }
  Part part;
  for (std::size_t axis = 0; axis < first.size(); ++axis) {
    const std::int64_t partial = mode == Mode::valid ? std::min(first[axis], second[axis]) - 1 : 0;
    part.start.push_back(mode == Mode::same ? (second[axis] - 1) / 2 : partial);
    part.shape.push_back(mode == Mode::same ? first[axis] : first[axis] + second[axis] - 1 - 2 * partial);
  }
  return part;
}

/// A view of what each tap meets in each result, with the taps' axes first. Zeros lie beyond the edges.
Array windows_of(const Array& x, const Shape& taps, const Part& part, const char* operation) {
  std::vector<Index> kept;
  std::vector<PadWidth> widths;
  for (std::size_t axis = 0; axis < taps.size(); ++axis) {
    const std::int64_t begin = part.start[axis] - (taps[axis] - 1);
    const std::int64_t end = part.start[axis] + part.shape[axis];
    kept.emplace_back(Slice{std::max<std::int64_t>(begin, 0), end});
    widths.emplace_back(std::max<std::int64_t>(-begin, 0), std::max<std::int64_t>(end - x.shape()[axis], 0));
  }
  const Array padded = dense(pad(x[kept], widths), x.dtype(), operation);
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
  Array products = windows_of(x, taps.shape(), part, operation) *
                   reshape(copy(flip(taps)), joined(taps.shape(), Shape::filled(rank, 1)));
  if (spoils_zeros)
    products = where(windows_of(ones_like(x, bool_), taps.shape(), part, operation), std::move(products), 0);
  return sum(std::move(products), row_major_order(rank));
}

/// The first length from this one on whose only factors are 2, 3 and 5, and that is even.
std::int64_t smooth_length(std::int64_t least) {
  std::int64_t best = 2 * least;
  for (std::int64_t fives = 2; fives < best; fives *= 5) {
    for (std::int64_t odd = fives; odd < best; odd *= 3)
      best = std::min(best,
                      odd * static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>((least + odd - 1) / odd)));
  }
  return best;
}

/// Along an axis on which either has one element, it is enough to broadcast.
struct Transform {
  Transform(const Shape& first, const Shape& second) {
    for (std::size_t axis = 0; axis < first.size(); ++axis) {
      const std::int64_t full = first[axis] + second[axis] - 1;
      const bool needed = first[axis] > 1 && second[axis] > 1;
      points *= static_cast<double>(full);
      if (!needed) continue;
      axes.push_back(static_cast<std::int64_t>(axis));
      lengths.push_back(smooth_length(full));
    }
  }

  Shape axes;
  Shape lengths;
  double points = 1;
};

Array convolve_by_fft(const Array& x, const Array& taps, const Transform& transform, const Part& part) {
  const fft::OptionsN options{.s = transform.lengths, .axes = transform.axes};
  const Array all = is_complex(x.dtype())
                        ? fft::ifftn(fft::fftn(x, options) * fft::fftn(taps, options), options)
                        : fft::irfftn(fft::rfftn(x, options) * fft::rfftn(taps, options), options);
  std::vector<Index> kept;
  kept.reserve(part.shape.size());
  for (std::size_t axis = 0; axis < part.shape.size(); ++axis)
    kept.emplace_back(Slice{part.start[axis], part.start[axis] + part.shape[axis]});
  return is_inexact(x.dtype()) ? copy(all[kept]) : astype(round(all[kept]), int64);
}

bool is_fft_quicker(const Array& taps, const Transform& transform, const Part& part) {
  // Measured, in the multiplications that take as long. On a GPU, the launches count for much more.
  constexpr double cost_per_level = 8;
  const double fixed_cost = taps.device().uses_host_memory() ? 1e5 : 1e8;
  return static_cast<double>(element_count(part.shape)) * static_cast<double>(taps.size()) >
         fixed_cost + cost_per_level * transform.points * std::log2(transform.points);
}

/// An FFT's error is a few roundings of the product of the norms, and its terms are larger than its results.
bool is_fft_safe(const Array& x, const Array& taps, const Transform& transform) {
  const auto norm = [](const Array& array) {
    return maximum(sqrt(sum(square(abs(astype(array, result_type(array.dtype(), float64)))))), 1.0);
  };
  const Array size = norm(x) * norm(taps);
  if (!is_inexact(x.dtype())) return assume(size * epsilon_of(float64) * std::log2(transform.points) < 0.125);
  return assume(size * transform.points * transform.points < largest_of(component_of(x.dtype())));
}

Array convolution(Array in1, Array in2, ConvolveOptions options, const char* operation) {
  require_same_device(in1, in2, operation);
  const Part part = part_for(in1.shape(), in2.shape(), options.mode, operation);
  const DType dtype = result_type(in1.dtype(), in2.dtype());
  if (in1.size() < in2.size()) std::swap(in1, in2);
  const Array x = in_dtype(std::move(in1), totalled_in(dtype));
  const Array taps = in_dtype(std::move(in2), totalled_in(dtype));
  const Transform transform(x.shape(), taps.shape());
  const bool by_fft = !transform.axes.empty() &&
                      (options.method == Method::automatic
                           ? is_fft_quicker(taps, transform, part) && is_fft_safe(x, taps, transform)
                           : options.method == Method::fft);
  if (by_fft && options.method == Method::fft && !is_inexact(dtype) && !is_fft_safe(x, taps, transform))
    fail<ValueError>("{}: these integers are too large for an FFT to give exactly; use the direct method",
                     operation);
  return in_dtype(
      by_fft ? convolve_by_fft(x, taps, transform, part) : convolve_directly(x, taps, part, operation),
      dtype);
}

}  // namespace

Array convolve(Array in1, Array in2, ConvolveOptions options) {
  return convolution(std::move(in1), std::move(in2), options, "convolve");
}

Array correlate(Array in1, Array in2, ConvolveOptions options) {
  Array reversed = flip(is_complex(in2.dtype()) ? conj(consume(in2)) : consume(in2));
  return convolution(std::move(in1), std::move(reversed), options, "correlate");
}

}  // namespace trine::signal
