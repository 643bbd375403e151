#include <cmath>
#include <limits>

#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>

#include "base/fail.hpp"
#include "ir/complex_math.hpp"
#include "ops/apply.hpp"
#include "ops/reducing.hpp"
#include "support/program_info.hpp"

namespace trine {

using namespace detail;
using ir::Expr;
using ir::State;
using ir::Value;

namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// An array and the axes along which it is reduced.
class Reduction {
 public:
  Reduction(const char* name, Array& x, const Axes& axes, bool keepdims)
      : name_(name), array_(consume(x)), keepdims_(keepdims) {
    const std::size_t rank = array_.shape().size();
    axes_ = checked_axes(axes.list().value_or(row_major_order(rank)), rank, name);
    for (std::size_t axis = 0; axis < rank; ++axis)
      count_ *= contains(axes_, axis) ? array_.shape()[axis] : 1;
  }

  const char* name() const { return name_; }
  DType dtype() const { return array_.dtype(); }
  /// The number of elements behind each result.
  std::int64_t count() const { return count_; }

  /// Numbers the elements behind a result in row-major order.
  Input positions() const {
    return Input::position(dense_strides(array_.shape(), row_major_order(array_.shape().size()), ~axes_));
  }

  /// Input 0 of `lower` is the array in `dtype`, and input 1 is `extra`.
  Array run(Lowering lower, DType dtype, DType result, std::optional<Scalar> if_empty,
            std::optional<Input> extra = std::nullopt) const {
    const View& view = state_of(array_);
    if (count_ == 0) {
      if (!if_empty)
        fail<ValueError>("{}: an empty axis of shape {} has no such element", name_, to_string(view.shape));
      return make_filled(reduced_list(view.shape, axes_, keepdims_), *if_empty, result, view.storage->device,
                         name_);
    }
    Node node(name_, lower, computed_in(dtype), {view.shape, order_of(array_), axes_});
    node.result = computed_in(result);
    node.reduces = true;
    const Array source = dtype == float16 ? in_dtype(array_, dtype) : array_;
    node.inputs.push_back(read_input(state_of(source), source.strides(), node.dtype));
    if (extra) node.inputs.push_back(std::move(*extra));
    return in_dtype(make_pending(std::move(node), view.storage->device, keepdims_), result);
  }

 private:
  const char* name_;
  Array array_;
  bool keepdims_;
  AxisSet axes_ = 0;
  std::int64_t count_ = 1;
};

Value to_value(const State& state) { return state.size() == 2 ? Value(state[0], state[1]) : Value(state[0]); }

State combine_complex_product(const State& left, const State& right) {
  const Value product = ir::complex::multiply({left[0], left[1]}, {right[0], right[1]});
  return {product.re, product.im, left[2] * right[2]};
}

/// The sum or product of input 0, in its accumulator's dtype.
Value accumulate(const Call& call, double identity, ir::Combine combine) {
  const Value x = ir::convert(call[0], call.dtype, accumulator_of(call.dtype));
  const ir::Term real{x.re, ir::bits_in(x.re.type, identity)};
  return to_value(x.is_complex() ? call.builder.reduce({real, {x.im, 0}}, combine, true)
                                 : call.builder.reduce({real}, combine, is_inexact(call.dtype)));
}

Value rounded(const Call& call, const Value& total) {
  return ir::convert(total, accumulator_of(call.dtype), call.result);
}

Value lower_sum(const Call& call) {
  return rounded(
      call,
      accumulate(call, 0, call.dtype == bool_ ? combine_each<TRINE_OP_bit_or> : combine_each<TRINE_OP_add>));
}

Value lower_product(const Call& call) {
  if (!is_inexact(call.dtype)) return accumulate(call, 1, combine_each<TRINE_OP_multiply>);
  // A part of the product may overflow before it meets a zero, and make NaN of it. The product of the
  // elements' signs cannot, and tells when the result is 0.
  const Value x = ir::convert(call[0], call.dtype, accumulator_of(call.dtype));
  const std::uint64_t one = ir::bits_in(TRINE_TYPE_f64, 1);
  if (!x.is_complex()) {
    const Expr sign = select(x.re == 0 || !is_finite(x.re), x.re, copysign(1, x.re));
    const State totals =
        call.builder.reduce({{x.re, one}, {sign, one}}, combine_each<TRINE_OP_multiply>, true);
    return rounded(call, select(totals[1] == 0, totals[1], totals[0]));
  }
  const Expr sign = cast(x.re != 0 || x.im != 0, TRINE_TYPE_f64) + x.re * 0 + x.im * 0;
  const State totals =
      call.builder.reduce({{x.re, one}, {x.im, 0}, {sign, one}}, combine_complex_product, true);
  return rounded(call, choose(totals[2] == 0, {totals[2], totals[2]}, {totals[0], totals[1]}));
}

Value lower_mean(const Call& call) {
  const Value total = accumulate(call, 0, combine_each<TRINE_OP_add>);
  const Expr count = call.builder.carry(call[1].re);
  return rounded(call, total.is_complex() ? ir::complex::divide(total, count) : total.re / count);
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

template <bool root>
Value lower_variance(const Call& call) {
  const Value x = call[0];
  const ir::Term count{constant_like(x.re, 1), 0};
  // Zero, or NaN for an element that is not finite.
  const ir::Term squares{x.is_complex() ? x.re * 0 + x.im * 0 + 0 : x.re * 0 + 0, 0};
  const State totals =
      x.is_complex() ? call.builder.reduce({count, squares, {x.re, 0}, {x.im, 0}}, combine_moments, true)
                     : call.builder.reduce({count, squares, {x.re, 0}}, combine_moments, true);
  const Expr variance = totals[1] / call.builder.carry(call[1].re);
  return cast(root ? sqrt(variance) : variance, ir::type_of(call.result));
}

template <bool largest>
Value lower_extreme(const Call& call) {
  const ir::Combine combine = largest ? combine_each<TRINE_OP_maximum> : combine_each<TRINE_OP_minimum>;
  return call.builder.reduce({{call[0].re, weakest(call.dtype, largest)}}, combine, false)[0];
}

/// Of two (value, position) pairs: NaN beats any number, and the earlier position breaks a tie.
template <bool largest>
State combine_positions(const State& left, const State& right) {
  const Expr earlier = right[1] < left[1];
  Expr wins = (largest ? right[0] > left[0] : right[0] < left[0]) || (right[0] == left[0] && earlier);
  if (support::is_floating(left[0].type)) wins = wins || (is_nan(right[0]) && (earlier || !is_nan(left[0])));
  return {select(wins, right[0], left[0]), select(wins, right[1], left[1])};
}

template <bool largest>
Value lower_position(const Call& call) {
  return call.builder.reduce({{call[0].re, weakest(call.dtype, largest)}, {call[1].re, INT64_MAX}},
                             combine_positions<largest>, false)[1];
}

Array total(const Reduction& reduction, Lowering lower, int if_empty, std::optional<DType> wanted) {
  const DType given = reduction.dtype();
  const DType dtype = wanted.value_or(total_of(given));
  require_castable(given, dtype, reduction.name());
  return reduction.run(lower, dtype, dtype, if_empty);
}

Array spread(const Reduction& reduction, Lowering lower, double correction) {
  const DType dtype = average_of(reduction.dtype());
  const double divisor = std::max(static_cast<double>(reduction.count()) - correction, 0.0);
  return reduction.run(lower, accumulator_of(dtype), component_of(dtype), not_a_number,
                       Input::scalar(divisor, float64, reduction.name()));
}

Array extreme(const Reduction& reduction, Lowering lower) {
  const DType dtype = working_dtype(Takes::ordered, reduction.dtype(), reduction.name());
  return reduction.run(lower, dtype, dtype, std::nullopt);
}

Array position_of_extreme(const Reduction& reduction, Lowering lower) {
  const DType dtype = working_dtype(Takes::ordered, reduction.dtype(), reduction.name());
  return reduction.run(lower, dtype, int64, std::nullopt, reduction.positions());
}

}  // namespace

Array sum(Array x, const Axes& axes, SumOptions options) {
  return total({"sum", x, axes, options.keepdims}, lower_sum, 0, options.dtype);
}

Array prod(Array x, const Axes& axes, SumOptions options) {
  return total({"prod", x, axes, options.keepdims}, lower_product, 1, options.dtype);
}

Array mean(Array x, const Axes& axes, ReduceOptions options) {
  const Reduction reduction("mean", x, axes, options.keepdims);
  const DType dtype = average_of(reduction.dtype());
  const Scalar undefined =
      is_complex(dtype) ? Scalar(std::complex(not_a_number, not_a_number)) : not_a_number;
  return reduction.run(lower_mean, dtype, dtype, undefined,
                       Input::scalar(reduction.count(), float64, "mean"));
}

Array var(Array x, const Axes& axes, VarianceOptions options) {
  return spread({"var", x, axes, options.keepdims}, lower_variance<false>, options.correction);
}

Array std(Array x, const Axes& axes, VarianceOptions options) {
  return spread({"std", x, axes, options.keepdims}, lower_variance<true>, options.correction);
}

Array min(Array x, const Axes& axes, ReduceOptions options) {
  return extreme({"min", x, axes, options.keepdims}, lower_extreme<false>);
}

Array max(Array x, const Axes& axes, ReduceOptions options) {
  return extreme({"max", x, axes, options.keepdims}, lower_extreme<true>);
}

Array argmin(Array x, const Axes& axes, ReduceOptions options) {
  return position_of_extreme({"argmin", x, axes, options.keepdims}, lower_position<false>);
}

Array argmax(Array x, const Axes& axes, ReduceOptions options) {
  return position_of_extreme({"argmax", x, axes, options.keepdims}, lower_position<true>);
}

Array count_nonzero(Array x, const Axes& axes, ReduceOptions options) {
  Array nonzero = astype(std::move(x), bool_);
  return total({"count_nonzero", nonzero, axes, options.keepdims}, lower_sum, 0, int64);
}

Array any(Array x, const Axes& axes, ReduceOptions options) {
  return total({"any", x, axes, options.keepdims}, lower_sum, 0, bool_);
}

Array all(Array x, const Axes& axes, ReduceOptions options) {
  return total({"all", x, axes, options.keepdims}, lower_product, 1, bool_);
}

}  // namespace trine
