// Means and variances.
#include <complex>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>

#include "ops/apply.hpp"
#include "ops/array_reduction.hpp"
#include "ops/axis_views.hpp"
#include "ops/reducing.hpp"
#include "support/program_info.hpp"

namespace trine {

using namespace detail;
using ir::Expr;
using ir::State;
using ir::Value;

namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
/// No sum of finite elements overflows once they are multiplied by this.
constexpr double headroom = 0x1p-64;

enum class Nans : std::uint8_t { propagate, skip };

bool is_double(DType dtype) { return component_of(dtype) == float64; }

/// Input 1 is the count, unless there is a mask. Where the sum may overflow, a scaled sum is kept beside it.
template <bool may_overflow>
Value lower_mean(const Call& call) {
  const DType wide = accumulator_of(call.dtype);
  const Value x = ir::convert(call[0], call.dtype, wide);
  std::vector<ir::Term> terms{{x.re, 0}};
  if (x.is_complex()) terms.push_back({x.im, 0});
  const std::size_t parts = terms.size();
  for (std::size_t part = 0; may_overflow && part < parts; ++part)
    terms.push_back({terms[part].input * headroom, 0});
  if (has_mask(call)) terms.push_back({constant_like(x.re, 1), 0});
  const State totals = reduce_picked(call, std::move(terms), combine_each<TRINE_OP_add>, true);
  const Expr count = has_mask(call) ? totals.back() : call.builder.carry(call[1].re);
  const Value mean = ir::by_component(wide, [&](std::uint32_t part) {
    const Expr plain = totals[part] / count;
    return may_overflow ? select(is_finite(plain), plain, totals[parts + part] / (count * headroom)) : plain;
  });
  return ir::convert(mean, wide, call.result);
}

/// Merges (count, sum of squared deviations, mean of each part) by the update of Chan, Golub and LeVeque.
State combine_moments(const State& left, const State& right) {
  const Expr count = left[0] + right[0];
  const Expr share = right[0] / maximum(count, 1);
  const Expr weight = left[0] * share;
  State result{count, left[1] + right[1]};
  for (std::size_t part = 2; part < left.size(); ++part) {
    const Expr gap = right[part] - left[part];
    result[1] = result[1] + gap * (gap * weight);
    result.push_back(left[part] + gap * share);
  }
  return result;
}

/// `a - b` in float64. Integers are subtracted before they are rounded.
Expr difference(Expr a, Expr b) {
  if (support::is_floating(a.type)) return a - b;
  const Expr size = cast(cast(maximum(a, b) - minimum(a, b), TRINE_TYPE_u64), TRINE_TYPE_f64);
  return select(a < b, -size, size);
}

/// Merges (count, sum of squared deviations, mean, origin), where the mean is measured from the origin, which
/// is one of the elements. Measured from zero, a distant mean would be rounded by much of the spread.
State combine_shifted_moments(const State& left, const State& right) {
  const Expr origin = select(left[0] == 0, right[3], left[3]);
  State result = combine_moments({left[0], left[1], left[2]},
                                 {right[0], right[1], right[2] + difference(right[3], origin)});
  result.push_back(origin);
  return result;
}

/// Input 1 is the correction.
template <bool root, Nans nans>
Value lower_variance(const Call& call) {
  const bool inexact = is_inexact(call.dtype);
  const Expr zero = call.builder.constant(TRINE_TYPE_f64, 0);
  Value x = ir::convert(call[0], call.dtype, accumulator_of(call.dtype));
  Expr count = constant_like(zero, 1);
  if (nans == Nans::skip && inexact) {
    const Expr missing = x.is_complex() ? is_nan(x.re) || is_nan(x.im) : is_nan(x.re);
    count = select(missing, zero, count);
    x = choose(missing, x.is_complex() ? Value(zero, zero) : Value(zero), x);
  }
  // Zero, or NaN for an element that is not finite.
  Expr squares = inexact ? x.re * 0 + 0 : zero;
  if (x.is_complex()) squares = squares + x.im * 0;

  std::vector<ir::Term> terms{{count, 0}, {squares, 0}};
  // Single precision needs no origin: its mean has 29 bits to spare.
  const bool shifted = component_of(call.dtype) != float32;
  if (shifted) terms.push_back({zero, 0});
  // The gaps between quarters of finite elements are finite.
  const bool quartered = call.dtype == float64;
  terms.push_back({quartered ? x.re * 0.25 : x.re, 0});
  if (x.is_complex()) terms.push_back({x.im, 0});
  const State totals =
      reduce_picked(call, std::move(terms), shifted ? combine_shifted_moments : combine_moments, true);

  const Expr freedom = totals[0] - call.builder.carry(call[1].re);
  Expr variance = nans == Nans::skip ? select(freedom > 0, totals[1] / freedom, not_a_number)
                                     : totals[1] / maximum(freedom, 0);
  if (nans == Nans::propagate && has_mask(call)) variance = select(totals[0] > 0, variance, not_a_number);
  if (root) variance = sqrt(variance);
  return cast(quartered ? variance * (root ? 4 : 16) : variance, ir::type_of(call.result));
}

template <bool root, Nans nans>
Array spread_in_one_pass(const char* name, Array x, const Axes& axes, VarianceOptions options,
                         const std::optional<Array>& mask) {
  const ArrayReduction reduction(name, x, axes, options.keepdims, Masked::take_mask, mask);
  const DType given = reduction.dtype();
  return reduction.run(lower_variance<root, nans>, is_long_integer(given) ? given : average_of(given),
                       component_of(average_of(given)), not_a_number,
                       {Input::scalar(options.correction, float64, name)});
}

template <bool root, Nans nans>
Array spread(const char* name, Array x, const Axes& axes, VarianceOptions options,
             const std::optional<Array>& mask = std::nullopt) {
  if (x.dtype() != complex128) return spread_in_one_pass<root, nans>(name, std::move(x), axes, options, mask);
  // A state has no room for the origins of both parts.
  Array z = consume(x);
  if (nans == Nans::skip) z = where(isnan(z), std::complex(not_a_number, not_a_number), z);
  Array variance = spread_in_one_pass<false, nans>(name, real(z), axes, options, mask) +
                   spread_in_one_pass<false, nans>(name, imag(z), axes, options, mask);
  return root ? sqrt(std::move(variance)) : variance;
}

Array mean_of(Array x, const Axes& axes, ReduceOptions options, std::optional<Array> mask) {
  // The state of a complex128 mean has no room for a count.
  const Masked masked = x.dtype() == complex128 ? Masked::compact : Masked::take_mask;
  const ArrayReduction reduction("mean", x, axes, options.keepdims, masked, std::move(mask));
  const DType dtype = average_of(reduction.dtype());
  const Scalar undefined =
      is_complex(dtype) ? Scalar(std::complex(not_a_number, not_a_number)) : not_a_number;
  return reduction.run(is_double(reduction.dtype()) ? lower_mean<true> : lower_mean<false>, dtype, dtype,
                       undefined, {Input::scalar(reduction.count(), float64, "mean")});
}

}  // namespace

Array mean(Array x, const Axes& axes, ReduceOptions options) {
  return mean_of(std::move(x), axes, options, std::nullopt);
}

Array mean(Array x, const Axes& axes, ReduceOptions options, Array mask) {
  if (x.dtype() != complex128) return mean_of(std::move(x), axes, options, std::move(mask));
  return make_complex(mean_of(real(x), axes, options, mask), mean_of(imag(x), axes, options, mask));
}

Array nanmean(Array x, const Axes& axes, ReduceOptions options, Array mask) {
  Array counted = mask_over(x, std::move(mask), "nanmean") && !isnan(x);
  return mean(std::move(x), axes, options, std::move(counted));
}

Array nanmean(Array x, const Axes& axes, ReduceOptions options) {
  const Array source = consume(x);
  if (!is_inexact(source.dtype())) return mean(source, axes, options);
  return mean(source, axes, options, !isnan(source));
}

Array var(Array x, const Axes& axes, VarianceOptions options) {
  return spread<false, Nans::propagate>("var", std::move(x), axes, options);
}

Array std(Array x, const Axes& axes, VarianceOptions options) {
  return spread<true, Nans::propagate>("std", std::move(x), axes, options);
}

Array nanvar(Array x, const Axes& axes, VarianceOptions options) {
  return spread<false, Nans::skip>("nanvar", std::move(x), axes, options);
}

Array nanstd(Array x, const Axes& axes, VarianceOptions options) {
  return spread<true, Nans::skip>("nanstd", std::move(x), axes, options);
}

Array var(Array x, const Axes& axes, VarianceOptions options, Array mask) {
  return spread<false, Nans::propagate>("var", std::move(x), axes, options, std::move(mask));
}

Array std(Array x, const Axes& axes, VarianceOptions options, Array mask) {
  return spread<true, Nans::propagate>("std", std::move(x), axes, options, std::move(mask));
}

Array nanvar(Array x, const Axes& axes, VarianceOptions options, Array mask) {
  return spread<false, Nans::skip>("nanvar", std::move(x), axes, options, std::move(mask));
}

Array nanstd(Array x, const Axes& axes, VarianceOptions options, Array mask) {
  return spread<true, Nans::skip>("nanstd", std::move(x), axes, options, std::move(mask));
}

}  // namespace trine
