// Sums of exponentials, taken relative to the largest so that they stay in range.
#include <cmath>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/reduction.hpp>
#include <trine/special.hpp>

#include "array/state.hpp"

namespace trine::special {

using namespace detail;

namespace {

/// The largest elements, with the axes kept.
Array peaks_of(const Array& x, const Axes& axes) {
  // An empty axis has no largest element, but its sum has the right shape.
  return x.size() == 0 ? sum(x, axes, {.keepdims = true}) : max(x, axes, {.keepdims = true});
}

/// `sum(factors * exp(x))` is `exp(shift) * (leading + rest)`, where the largest terms make up the leading
/// part. Added to them, the rest might be rounded away, and be all that the logarithm has.
struct ShiftedSum {
  ShiftedSum(const Array& x, const std::optional<Array>& factors, const Array& peaks, const Axes& axes)
      : shift(where(isfinite(peaks), peaks, 0)) {
    const Array leads = x == shift;
    const Array terms = factors ? *factors * exp(x - shift) : exp(x - shift);
    leading =
        sum(where(leads, factors.value_or(ones({}, x.dtype(), x.device())), 0), axes, {.keepdims = true});
    rest = sum(where(leads, 0, terms), axes, {.keepdims = true});
  }

  /// Of the sum over `exp(shift)`, or of its size.
  Array logarithm(bool of_size) const {
    const Array total = leading + rest;
    const Array excess = leading - 1 + rest;
    const Array near_one = log1p(excess);
    return where(abs(excess) < 0.5, of_size ? real(near_one) : near_one, log(of_size ? abs(total) : total));
  }

  Array shift;
  Array leading;
  Array rest;
};

SignedLogarithm log_of_sum(Array a, const LogSumExpOptions& options, bool of_size) {
  if (options.b) require_same_device(a, *options.b, "logsumexp");
  const DType dtype = average_of(options.b ? result_type(a.dtype(), options.b->dtype()) : a.dtype());
  Array exponents = in_dtype(std::move(a), computed_in(dtype));
  // A factor of 0 removes its term, even an infinite one.
  if (options.b) exponents = where(*options.b == 0, -INFINITY, std::move(exponents));
  if (exponents.ndim() == 0) exponents = reshape(std::move(exponents), 1);
  const auto factors = options.b ? std::optional(in_dtype(*options.b, exponents.dtype())) : std::nullopt;
  // A real shift leaves the logarithm its principal value.
  const ShiftedSum sums(exponents, factors, peaks_of(real(exponents), options.axis), options.axis);
  const auto finished = [&](Array x, DType type) {
    return in_dtype(options.keepdims ? std::move(x) : squeeze(std::move(x), options.axis), type);
  };
  return {finished(sums.logarithm(of_size) + sums.shift, of_size ? component_of(dtype) : dtype),
          of_size ? finished(sign(sums.leading + sums.rest), dtype) : Array()};
}

}  // namespace

Array logsumexp(Array a, const LogSumExpOptions& options) {
  return log_of_sum(std::move(a), options, false).logarithm;
}

SignedLogarithm logsumexp_with_sign(Array a, const LogSumExpOptions& options) {
  return log_of_sum(std::move(a), options, true);
}

Array softmax(Array x, const Axes& axes) {
  const DType dtype = inexact_of(x.dtype());
  const Array exponents = in_dtype(std::move(x), computed_in(dtype));
  const Array terms = exp(exponents - peaks_of(exponents, axes));
  return in_dtype(terms / sum(terms, axes, {.keepdims = true}), dtype);
}

Array log_softmax(Array x, const Axes& axes) {
  const DType dtype = inexact_of(x.dtype());
  const Array exponents = in_dtype(std::move(x), computed_in(dtype));
  const ShiftedSum sums(exponents, std::nullopt, peaks_of(exponents, axes), axes);
  return in_dtype(exponents - sums.shift - sums.logarithm(false), dtype);
}

}  // namespace trine::special
