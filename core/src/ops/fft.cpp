#include <algorithm>
#include <cmath>
#include <vector>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/fft.hpp>
#include <trine/manipulation.hpp>

#include "array/orders.hpp"
#include "array/routine.hpp"
#include "base/fail.hpp"
#include "ops/axis_views.hpp"
#include "ops/excerpts.hpp"

namespace trine::fft {

using namespace detail;

namespace {

struct Axis {
  std::int64_t number;
  std::int64_t length;
};

/// Cut, or padded with zeros.
Array resized(const Array& x, std::size_t axis, std::int64_t extent) {
  return x.shape()[axis] == extent ? x : excerpt(x, axis, 0, extent);
}

/// The terms that are their own mirror images along the last axis must be symmetric along the others. NumPy
/// drops what is not, and libraries differ, so it is dropped here.
void make_symmetric(const Array& terms, std::size_t rank, std::int64_t length) {
  Array planes = terms[{ellipsis, Slice{.step = length % 2 == 0 ? length / 2 : length}}];
  if (rank == 1) return imag(planes).assign(0);
  Shape others;
  for (std::size_t back = 2; back <= rank; ++back) others.push_back(-static_cast<std::int64_t>(back));
  planes.assign(planes * 0.5 + conj(roll(flip(planes, others), 1, others)) * 0.5);
}

/// One call of the routine, not scaled.
Array transform_together(Array x, const std::vector<Axis>& axes, trine_fft_kind kind, DType complex,
                         const char* operation) {
  trine_routine_call call = routine_call(TRINE_ROUTINE_FFT, complex);
  call.fft = {0, {}, static_cast<std::uint32_t>(axes.size()), kind};
  const std::int64_t length = axes.back().length;
  Shape given;
  Shape last;
  for (const Axis& axis : axes) {
    const bool halved = kind == TRINE_FFT_TO_REAL && &axis == &axes.back();
    x = resized(x, axis.number, halved ? length / 2 + 1 : axis.length);
    call.fft.lengths[given.size()] = axis.length;
    last.push_back(std::ssize(given) - std::ssize(axes));
    given.push_back(axis.number);
  }
  x = moveaxis(std::move(x), given, last);
  Shape shape = x.shape();
  shape[shape.size() - 1] = kind == TRINE_FFT_FROM_REAL ? length / 2 + 1 : length;
  const Array result =
      fresh(shape, kind == TRINE_FFT_TO_REAL ? component_of(complex) : complex, x, operation);
  call.fft.batch = element_count(leading(shape, axes.size()));
  if (call.fft.batch > 0 && kind == TRINE_FFT_TO_REAL) {
    const Array terms = convert(consume(x), complex, row_major_order(shape.size()), operation);
    make_symmetric(terms, axes.size(), length);
    run_routine(call, {}, {terms, result}, operation);
  } else if (call.fft.batch > 0) {
    run_routine(
        call, {dense(std::move(x), kind == TRINE_FFT_FROM_REAL ? component_of(complex) : complex, operation)},
        {result}, operation);
  }
  return moveaxis(result, last, given);
}

std::vector<Axis> checked_axes_of(const Array& x, const OptionsN& options, trine_fft_kind kind,
                                  const char* operation) {
  const std::optional<Shape>& lengths = options.s.list();
  Shape numbers = options.axes.list().value_or(row_major_order(lengths ? lengths->size() : x.shape().size()));
  if (!options.axes.list()) {
    for (std::int64_t& number : numbers) number -= std::ssize(numbers);
  }
  checked_axes(numbers, x.shape().size(), operation);
  if (lengths && lengths->size() != numbers.size())
    fail<ValueError>("{}: lengths {} do not match axes {}", operation, to_string(*lengths),
                     to_string(numbers));
  std::vector<Axis> axes;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const auto number = static_cast<std::int64_t>(checked_axis(numbers[i], x.shape().size(), operation));
    const std::int64_t extent = x.shape()[number];
    const std::int64_t usual =
        kind == TRINE_FFT_TO_REAL && i + 1 == numbers.size() ? 2 * (extent - 1) : extent;
    const std::int64_t length = !lengths ? usual : ((*lengths)[i] == -1 ? extent : (*lengths)[i]);
    if (length < 1) fail<ValueError>("{}: the length along axis {} cannot be {}", operation, number, length);
    axes.push_back({number, length});
  }
  return axes;
}

Array transform(Array x, const OptionsN& options, trine_fft_kind kind, const char* operation) {
  const bool is_real = kind == TRINE_FFT_FROM_REAL || kind == TRINE_FFT_TO_REAL;
  const bool inverse = kind == TRINE_FFT_INVERSE || kind == TRINE_FFT_TO_REAL;
  if (kind == TRINE_FFT_FROM_REAL && is_complex(x.dtype()))
    fail<TypeError>("{}: not defined for {}", operation, name(x.dtype()));
  const DType complex = result_type(average_of(x.dtype()), complex64);
  std::vector<Axis> axes = checked_axes_of(x, options, kind, operation);
  if (axes.empty() && is_real) fail<AxisError>("{}: there must be at least one axis", operation);
  if (axes.empty()) return astype(std::move(x), complex);
  const Shape order = order_of(x);
  double count = 1;
  for (const Axis& axis : axes) count *= static_cast<double>(axis.length);
  // In their own order, the axes of a row-major array need no transposition.
  std::sort(axes.begin(), axes.end() - (is_real ? 1 : 0), [](Axis a, Axis b) { return a.number < b.number; });

  // The group with the last axis meets the real array, so it comes first going forward, and last going back.
  std::vector<std::vector<Axis>> groups;
  for (std::ptrdiff_t end = std::ssize(axes); end > 0; end -= TRINE_MAX_FFT_RANK)
    groups.emplace_back(axes.begin() + std::max<std::ptrdiff_t>(end - TRINE_MAX_FFT_RANK, 0),
                        axes.begin() + end);
  const trine_fft_kind plain = inverse ? TRINE_FFT_INVERSE : TRINE_FFT_FORWARD;
  for (std::size_t step = 0; step < groups.size(); ++step) {
    const std::size_t group = inverse ? groups.size() - 1 - step : step;
    x = transform_together(std::move(x), groups[group], group == 0 ? kind : plain, complex, operation);
  }
  x = with_order(std::move(x), order);
  if (options.norm == (inverse ? Norm::forward : Norm::backward)) return consume(x);
  return std::move(x) * (1 / (options.norm == Norm::ortho ? std::sqrt(count) : count));
}

Array transform(Array x, const Options& options, trine_fft_kind kind, const char* operation) {
  if (options.n && *options.n < 1) fail<ValueError>("{}: the length cannot be {}", operation, *options.n);
  const OptionalShape lengths = options.n ? *options.n : OptionalShape();
  return transform(std::move(x), OptionsN{.s = lengths, .axes = options.axis, .norm = options.norm}, kind,
                   operation);
}

OptionsN over_planes(OptionsN options) {
  if (!options.axes.list()) options.axes = {-2, -1};
  return options;
}

Options reversed(Options options) {
  if (options.norm != Norm::ortho)
    options.norm = options.norm == Norm::forward ? Norm::backward : Norm::forward;
  return options;
}

Array frequencies(Array terms, std::int64_t n, double spacing, DType dtype, const char* operation) {
  if (kind_of(dtype) != Kind::real) fail<TypeError>("{}: not defined for {}", operation, name(dtype));
  if (n < 1 || spacing == 0)
    fail<ValueError>("{}: there cannot be {} samples {} apart", operation, n, spacing);
  return in_dtype(std::move(terms) * (1 / (static_cast<double>(n) * spacing)), dtype);
}

Array shift(Array x, const Axes& axes, std::int64_t direction, const char* operation) {
  const Shape listed = axes.list().value_or(row_major_order(x.shape().size()));
  Shape shifts;
  for (const std::int64_t axis : listed)
    shifts.push_back(direction * (x.shape()[checked_axis(axis, x.shape().size(), operation)] / 2));
  return roll(std::move(x), shifts, listed);
}

}  // namespace

Array fft(Array x, Options options) { return transform(std::move(x), options, TRINE_FFT_FORWARD, "fft"); }
Array ifft(Array x, Options options) { return transform(std::move(x), options, TRINE_FFT_INVERSE, "ifft"); }
Array rfft(Array x, Options options) { return transform(std::move(x), options, TRINE_FFT_FROM_REAL, "rfft"); }
Array irfft(Array x, Options options) { return transform(std::move(x), options, TRINE_FFT_TO_REAL, "irfft"); }

Array hfft(Array x, Options options) {
  if (is_complex(x.dtype())) x = conj(std::move(x));
  return transform(std::move(x), reversed(options), TRINE_FFT_TO_REAL, "hfft");
}

Array ihfft(Array x, Options options) {
  return conj(transform(std::move(x), reversed(options), TRINE_FFT_FROM_REAL, "ihfft"));
}

Array fftn(Array x, const OptionsN& options) {
  return transform(std::move(x), options, TRINE_FFT_FORWARD, "fftn");
}
Array ifftn(Array x, const OptionsN& options) {
  return transform(std::move(x), options, TRINE_FFT_INVERSE, "ifftn");
}
Array rfftn(Array x, const OptionsN& options) {
  return transform(std::move(x), options, TRINE_FFT_FROM_REAL, "rfftn");
}
Array irfftn(Array x, const OptionsN& options) {
  return transform(std::move(x), options, TRINE_FFT_TO_REAL, "irfftn");
}

Array fft2(Array x, const OptionsN& options) { return fftn(std::move(x), over_planes(options)); }
Array ifft2(Array x, const OptionsN& options) { return ifftn(std::move(x), over_planes(options)); }
Array rfft2(Array x, const OptionsN& options) { return rfftn(std::move(x), over_planes(options)); }
Array irfft2(Array x, const OptionsN& options) { return irfftn(std::move(x), over_planes(options)); }

Array fftfreq(std::int64_t n, double spacing, DType dtype, Device device) {
  const Array terms = arange(n, int64, device);
  return frequencies(where(terms < n - n / 2, terms, terms - n), n, spacing, dtype, "fftfreq");
}

Array rfftfreq(std::int64_t n, double spacing, DType dtype, Device device) {
  return frequencies(arange(n / 2 + 1, int64, device), n, spacing, dtype, "rfftfreq");
}

Array fftshift(Array x, const Axes& axes) { return shift(std::move(x), axes, 1, "fftshift"); }
Array ifftshift(Array x, const Axes& axes) { return shift(std::move(x), axes, -1, "ifftshift"); }

}  // namespace trine::fft
