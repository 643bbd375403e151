// Checks the filters' arguments, and brings them from SciPy's forms to that of `run_cascade`.
#include "signal/filters.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/signal.hpp>

#include "array/state.hpp"
#include "array/transfer.hpp"
#include "base/fail.hpp"
#include "ops/excerpts.hpp"
#include "signal/extension.hpp"

namespace trine::signal {

using namespace detail;

namespace {

std::string text_of(std::complex<double> value) {
  return value.imag() == 0 ? fmt::format("{}", value.real())
                           : fmt::format("{}{:+}j", value.real(), value.imag());
}

Coefficients read_coefficients(const Array& array, const char* what, const char* operation) {
  const Assuming assuming;
  Coefficients coefficients;
  // A cast would be a launch, which takes longer than a short filter does.
  if (array.dtype() == float64) {
    const std::vector<double> values = array.to_vector<double>();
    coefficients.assign(values.begin(), values.end());
  } else {
    coefficients = array.to_vector<std::complex<double>>();
  }
  const auto bad = std::ranges::find_if(coefficients, [](std::complex<double> c) {
    return !std::isfinite(c.real()) || !std::isfinite(c.imag());
  });
  if (bad != coefficients.end())
    fail<ValueError>("{}: coefficient {} of {} is not finite", operation, bad - coefficients.begin(), what);
  return coefficients;
}

Cascade read_polynomials(const Array& b, const Array& a, const char* operation) {
  Cascade cascade{1, std::max(b.size(), a.size()) - 1, {}};
  for (const auto& [array, what] : {std::pair(b, "b"), std::pair(a, "a")}) {
    if (array.ndim() > 1 || array.size() == 0)
      fail<ShapeError>("{}: {} must be 1-d and not empty, but has shape {}", operation, what,
                       to_string(array.shape()));
    Coefficients padded = read_coefficients(array, what, operation);
    padded.resize(cascade.order + 1);
    cascade.coefficients.insert(cascade.coefficients.end(), padded.begin(), padded.end());
  }
  const std::complex<double> first = cascade.coefficients[cascade.order + 1];
  for (std::complex<double>& coefficient : cascade.coefficients) {
    coefficient = first.imag() == 0 ? coefficient / first.real() : coefficient / first;
    if (!std::isfinite(std::abs(coefficient)))
      fail<ValueError>("{}: cannot divide the coefficients by a[0], which is {}", operation, text_of(first));
  }
  return cascade;
}

/// In double precision, complex only if the dtype is.
Array uploaded(const Coefficients& values, DType dtype, Device device) {
  const Array array = asarray(values, std::nullopt, device);
  return is_complex(dtype) ? array : real(array);
}

/// As (sections, order).
Array steady_state(const Cascade& cascade, DType dtype, Device device, const char* operation) {
  const std::int64_t order = cascade.order;
  Coefficients states(cascade.sections * order);
  std::complex<double> x = 1;
  for (std::int64_t section = 0; section < cascade.sections && order > 0; ++section) {
    const std::complex<double>* b = &cascade.coefficients[2 * (order + 1) * section];
    const std::complex<double>* a = b + order + 1;
    const std::complex<double> denominator = std::accumulate(a, a + order + 1, std::complex<double>());
    if (denominator == 0.0)
      fail<ValueError>("{}: section {} has a pole at 1, and so no steady state", operation, section);
    const std::complex<double> y = x * std::accumulate(b, a, std::complex<double>()) / denominator;
    std::complex<double> tail = 0;
    for (std::int64_t k = order; k > 1; --k) states[section * order + k - 1] = tail += b[k] * x - a[k] * y;
    states[section * order] = y - b[0] * x;
    x = y;
  }
  return reshape(uploaded(states, dtype, device), {cascade.sections, order});
}

Filtered filter_sections(const Array& sos, Array x, const std::optional<Array>& zi, std::int64_t given_axis) {
  constexpr const char* operation = "sosfilt";
  const Cascade cascade = read_sections(sos, operation);
  const std::size_t axis = checked_axis(given_axis, x.shape().size(), operation);
  const DType dtype = filtered_dtype({sos.dtype()}, x, zi, operation);
  Shape wanted = joined({cascade.sections}, x.shape());
  wanted[axis + 1] = 2;
  if (zi && zi->shape() != wanted) {
    fail<ShapeError>("{}: for x of shape {}, zi must have shape {}, not {}", operation, to_string(x.shape()),
                     to_string(wanted), to_string(zi->shape()));
  }
  Filtering flow{in_dtype(std::move(x), dtype), std::nullopt};
  if (zi) flow.state = moveaxis(*zi, {0, axis + 1}, {-2, -1});
  flow = run_cascade(cascade, std::move(flow), axis, operation);
  return {flow.values,
          flow.state ? in_dtype(moveaxis(*flow.state, {-2, -1}, {0, axis + 1}), dtype) : Array()};
}

/// The numerator, as an array that broadcasts along this axis of `x`.
Array taps_along(const Cascade& cascade, const Array& x, std::size_t axis) {
  const Coefficients taps(cascade.coefficients.begin(), cascade.coefficients.begin() + cascade.order + 1);
  return laid_along(uploaded(taps, x.dtype(), x.device()), x, axis);
}

/// A filter without feedback is a convolution, whose tail is the last state.
Filtered convolve_along(const Cascade& cascade, const Array& x, const std::optional<Array>& zi,
                        std::size_t axis) {
  // An FFT would spread the rounding of a large sample to the results before it.
  const Array all = convolve(x, taps_along(cascade, x, axis), {.method = Method::direct});
  if (zi) along(all, axis, Slice{0, cascade.order}) += *zi;
  const std::int64_t length = x.shape()[axis];
  return {in_dtype(along(all, axis, Slice{0, length}), x.dtype()),
          zi ? astype(along(all, axis, Slice{length}), x.dtype()) : Array()};
}

Filtered filter_polynomials(const Array& b, const Array& a, Array x, std::optional<Array> zi,
                            std::int64_t given_axis) {
  constexpr const char* operation = "lfilter";
  const Cascade cascade = read_polynomials(b, a, operation);
  const std::size_t axis = checked_axis(given_axis, x.shape().size(), operation);
  const DType dtype = filtered_dtype({b.dtype(), a.dtype()}, x, zi, operation);
  if (zi) {
    Shape wanted = x.shape();
    wanted[axis] = cascade.order;
    const auto fits = [](std::int64_t given, std::int64_t extent) { return given == extent || given == 1; };
    if (!std::ranges::equal(zi->shape(), wanted, fits) || zi->shape()[axis] != cascade.order) {
      fail<ShapeError>("{}: for x of shape {}, zi must have shape {}, not {}", operation,
                       to_string(x.shape()), to_string(wanted), to_string(zi->shape()));
    }
    zi = broadcast_to(*zi, wanted);
  }
  if (a.size() == 1 && x.size() > 0) return convolve_along(cascade, in_dtype(std::move(x), dtype), zi, axis);
  Filtering flow{in_dtype(std::move(x), dtype), std::nullopt};
  if (zi) flow.state = moveaxis(*zi, axis, -1);
  flow = run_cascade(cascade, std::move(flow), axis, operation);
  return {flow.values, flow.state ? in_dtype(moveaxis(*flow.state, -1, axis), dtype) : Array()};
}

std::int64_t default_padding(const Cascade& cascade) {
  std::int64_t short_numerators = 0;
  std::int64_t short_denominators = 0;
  for (std::int64_t section = 0; section < cascade.sections; ++section) {
    short_numerators += cascade.coefficients[6 * section + 2] == 0.0;
    short_denominators += cascade.coefficients[6 * section + 5] == 0.0;
  }
  return 3 * (2 * cascade.sections + 1 - std::min(short_numerators, short_denominators));
}

/// `run` filters along the axis, from the state after an endless input of the first sample.
template <class Run>
Array both_ways(const Run& run, Array x, const FiltfiltOptions& options, std::int64_t usual_padding,
                const char* operation) {
  const std::size_t axis = checked_axis(options.axis, x.shape().size(), operation);
  const std::int64_t length = x.shape()[axis];
  const std::int64_t count = options.padtype == Padding::none ? 0 : options.padlen.value_or(usual_padding);
  if (count < 0 || count >= length) {
    fail<ValueError>("{}: padlen must be from 0 to below the {} samples along the axis, but is {}", operation,
                     length, count);
  }
  const Extension mirror = options.padtype == Padding::odd ? Extension::antireflect : Extension::reflect;
  x = extended(x, axis, {count, count}, options.padtype == Padding::constant ? Extension::edge : mirror);
  for (int direction = 0; direction < 2; ++direction) x = flip(run(consume(x), axis), axis);
  return copy(along(consume(x), axis, Slice{count, count + length}));
}

Array cascade_both_ways(const Cascade& cascade, Array x, const FiltfiltOptions& options,
                        std::int64_t usual_padding, const char* operation) {
  const Array steady = steady_state(cascade, x.dtype(), x.device(), operation);
  const auto run = [&](Array values, std::size_t axis) {
    Array state = along(values, axis, 0)[{ellipsis, newaxis, newaxis}] * steady;
    return run_cascade(cascade, {std::move(values), std::move(state)}, axis, operation).values;
  };
  return both_ways(run, std::move(x), options, usual_padding, operation);
}

}  // namespace

Array sosfilt(const Array& sos, Array x, FilterOptions options) {
  return filter_sections(sos, std::move(x), std::nullopt, options.axis).y;
}

Filtered sosfilt(const Array& sos, Array x, Array zi, FilterOptions options) {
  return filter_sections(sos, std::move(x), std::move(zi), options.axis);
}

Array sosfilt_zi(const Array& sos) {
  constexpr const char* operation = "sosfilt_zi";
  return astype(steady_state(read_sections(sos, operation), sos.dtype(), sos.device(), operation),
                computed_in(average_of(sos.dtype())));
}

Array sosfiltfilt(const Array& sos, Array x, FiltfiltOptions options) {
  constexpr const char* operation = "sosfiltfilt";
  const Cascade cascade = read_sections(sos, operation);
  const DType dtype = filtered_dtype({sos.dtype()}, x, std::nullopt, operation);
  return run_both_ways(cascade, in_dtype(std::move(x), dtype), options, operation);
}

Array lfilter(const Array& b, const Array& a, Array x, FilterOptions options) {
  return filter_polynomials(b, a, std::move(x), std::nullopt, options.axis).y;
}

Filtered lfilter(const Array& b, const Array& a, Array x, Array zi, FilterOptions options) {
  return filter_polynomials(b, a, std::move(x), std::move(zi), options.axis);
}

Array lfilter_zi(const Array& b, const Array& a) {
  constexpr const char* operation = "lfilter_zi";
  const DType dtype = filtered_dtype({a.dtype()}, b, std::nullopt, operation);
  return astype(steady_state(read_polynomials(b, a, operation), dtype, b.device(), operation)[0], dtype);
}

Array filtfilt(const Array& b, const Array& a, Array x, FiltfiltOptions options) {
  constexpr const char* operation = "filtfilt";
  const Cascade cascade = read_polynomials(b, a, operation);
  x = in_dtype(x, filtered_dtype({b.dtype(), a.dtype()}, x, std::nullopt, operation));
  const std::int64_t padding = 3 * (cascade.order + 1);
  if (a.size() > 1) return cascade_both_ways(cascade, std::move(x), options, padding, operation);
  const auto run = [&](const Array& values, std::size_t axis) {
    if (values.size() == 0) return values;
    const Array primed = extended(values, axis, {cascade.order, 0}, Extension::edge);
    return convolve(primed, taps_along(cascade, primed, axis),
                    {.mode = Mode::valid, .method = Method::direct});
  };
  const DType dtype = x.dtype();
  return in_dtype(both_ways(run, std::move(x), options, padding, operation), dtype);
}

}  // namespace trine::signal

namespace trine::detail {

Cascade read_sections(const Array& sos, const char* operation) {
  if (sos.size() == 0 || sos.ndim() < 1 || sos.ndim() > 2 || sos.shape()[sos.ndim() - 1] != 6)
    fail<ShapeError>("{}: sos must have shape (sections, 6), not {}", operation, to_string(sos.shape()));
  Cascade cascade{sos.size() / 6, 2, signal::read_coefficients(sos, "sos", operation)};
  for (std::int64_t section = 0; section < cascade.sections; ++section) {
    if (const std::complex<double> first = cascade.coefficients[6 * section + 3]; first != 1.0)
      fail<ValueError>("{}: sos[{}, 3] must be 1, not {}", operation, section, signal::text_of(first));
  }
  return cascade;
}

DType filtered_dtype(std::vector<DType> dtypes, const Array& x, const std::optional<Array>& zi,
                     const char* operation) {
  if (zi) require_same_device(x, *zi, operation);
  dtypes.push_back(x.dtype());
  if (zi) dtypes.push_back(zi->dtype());
  return computed_in(average_of(common_dtype(dtypes)));
}

Array run_both_ways(const Cascade& cascade, Array x, const signal::FiltfiltOptions& options,
                    const char* operation) {
  return signal::cascade_both_ways(cascade, std::move(x), options, signal::default_padding(cascade),
                                   operation);
}

}  // namespace trine::detail
