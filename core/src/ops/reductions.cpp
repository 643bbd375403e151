#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <trine/creation.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>

#include "array/early_answers.hpp"
#include "ir/complex_math.hpp"
#include "ops/array_reduction.hpp"
#include "ops/reducing.hpp"

namespace trine {

using namespace detail;
using ir::Expr;
using ir::State;
using ir::Value;

namespace {

Value to_value(const State& state) { return state.size() == 2 ? Value(state[0], state[1]) : Value(state[0]); }

/// The sum or product of input 0, in its accumulator's dtype.
Value accumulate(const Call& call, double identity, ir::Combine combine) {
  const Value x = ir::convert(call[0], call.dtype, accumulator_of(call.dtype));
  const ir::Term real{x.re, ir::bits_in(x.re.type, identity)};
  return to_value(x.is_complex() ? reduce_picked(call, {real, {x.im, 0}}, combine, true)
                                 : reduce_picked(call, {real}, combine, is_inexact(call.dtype)));
}

Value rounded(const Call& call, const Value& total) {
  return ir::convert(total, accumulator_of(call.dtype), call.result);
}

Value lower_sum(const Call& call) {
  return rounded(
      call,
      accumulate(call, 0, call.dtype == bool_ ? combine_each<TRINE_OP_bit_or> : combine_each<TRINE_OP_add>));
}

/// The sum of all the inputs, in turn.
Value lower_unrolled_sum(const Call& call) {
  const DType dtype = accumulator_of(call.dtype);
  Value total = ir::by_component(dtype, [&](unsigned) { return call.builder.bits(ir::type_of(dtype), 0); });
  for (const Value& input : call.inputs) {
    const Value x = ir::convert(input, call.dtype, dtype);
    total = x.is_complex() ? Value(total.re + x.re, total.im + x.im) : Value(total.re + x.re);
  }
  return rounded(call, total);
}

// A product of floats is kept as a significand and a power of this radix, so that no part of it can leave the
// range, in whatever order the factors meet. Two significands can always be multiplied.
constexpr double radix = 0x1p600;
constexpr double largest_significand = 0x1p500;

/// The state (parts of the significand, exponent) of `x` times the radix to the power `exponent`.
State normalised(const Value& x, Expr exponent) {
  const Expr size = x.is_complex() ? maximum(abs(x.re), abs(x.im)) : abs(x.re);
  const Expr large = size > largest_significand;
  const Expr small = size < 1 / largest_significand;
  const Expr factor = select(large, 1 / radix, select(small, radix, constant_like(size, 1)));
  State state{x.re * factor};
  if (x.is_complex()) state.push_back(x.im * factor);
  state.push_back(exponent + select(large, 1, select(small, -1, constant_like(size, 0))));
  return state;
}

Value significand_of(const State& state) { return to_value({state.begin(), state.end() - 1}); }

State combine_products(const State& left, const State& right) {
  const Value a = significand_of(left);
  const Value b = significand_of(right);
  return normalised(a.is_complex() ? ir::complex::multiply(a, b) : a.re * b.re, left.back() + right.back());
}

Value lower_product(const Call& call) {
  if (!is_inexact(call.dtype)) return accumulate(call, 1, combine_each<TRINE_OP_multiply>);
  const Value x = ir::convert(call[0], call.dtype, accumulator_of(call.dtype));
  const Expr zero = constant_like(x.re, 0);
  State state = x.is_complex() ? State{x.re, x.im, zero} : State{x.re, zero};
  if (component_of(call.dtype) == float64) state = normalised(x, zero);
  std::vector<ir::Term> terms;
  for (const Expr member : state)
    terms.push_back({member, terms.empty() ? ir::bits_in(TRINE_TYPE_f64, 1) : 0});
  const State totals = reduce_picked(call, std::move(terms), combine_products, true);
  const Expr exponent = totals.back();
  Value product = significand_of(totals);
  // Three steps take any significand out of the range.
  for (int step = 0; step < 3; ++step) {
    const Expr factor =
        select(exponent > step, radix, select(exponent < -step, 1 / radix, constant_like(exponent, 1)));
    product = product.is_complex() ? ir::complex::multiply(product, factor) : product.re * factor;
  }
  return rounded(call, product);
}

Array total(const ArrayReduction& reduction, Lowering lower, int if_empty, std::optional<DType> wanted) {
  const DType given = reduction.dtype();
  const DType dtype = wanted.value_or(total_of(given));
  require_castable(given, dtype, reduction.name());
  if (lower == lower_sum && dtype != bool_) {
    if (std::optional<Array> unrolled = reduction.run_unrolled(lower_unrolled_sum, dtype))
      return *std::move(unrolled);
  }
  return reduction.run(lower, dtype, dtype, if_empty);
}

/// `any` if one true element decides, and `all` if a false one does.
Array truth_of(bool deciding, Array& x, const Axes& axes, ReduceOptions options) {
  const ArrayReduction reduction(deciding ? "any" : "all", x, axes, options.keepdims, Masked::take_mask);
  const Array& source = reduction.array();
  if (reduction.is_whole() && find_early(source, deciding)) return full({}, deciding, bool_, source.device());
  return total(reduction, deciding ? lower_sum : lower_product, deciding ? 0 : 1, bool_);
}

template <trine_opcode opcode>
Value lower_bits(const Call& call) {
  const std::uint64_t ones = call.dtype == bool_ ? 1 : ~std::uint64_t{0};
  return call.builder.reduce({{call[0].re, opcode == TRINE_OP_bit_and ? ones : 0}}, combine_each<opcode>,
                             false)[0];
}

}  // namespace

Value detail::lower_total(const Call& call) { return lower_sum(call); }

Array detail::reduce_bits(trine_opcode opcode, Array x, const Axes& axes, bool keepdims) {
  const DType dtype = x.dtype();
  const Lowering lower = opcode == TRINE_OP_bit_and  ? lower_bits<TRINE_OP_bit_and>
                         : opcode == TRINE_OP_bit_or ? lower_bits<TRINE_OP_bit_or>
                                                     : lower_bits<TRINE_OP_bit_xor>;
  const Scalar ones = dtype == bool_             ? Scalar(true)
                      : is_signed_integer(dtype) ? Scalar(-1)
                                                 : Scalar(~std::uint64_t{0} >> (64 - 8 * itemsize(dtype)));
  return ArrayReduction("reduce", x, axes, keepdims)
      .run(lower, dtype, dtype, opcode == TRINE_OP_bit_and ? ones : Scalar(0));
}

Array sum(Array x, const Axes& axes, SumOptions options) {
  return total({"sum", x, axes, options.keepdims, Masked::take_mask}, lower_sum, 0, options.dtype);
}

Array prod(Array x, const Axes& axes, SumOptions options) {
  return total({"prod", x, axes, options.keepdims, Masked::take_mask}, lower_product, 1, options.dtype);
}

Array count_nonzero(Array x, const Axes& axes, ReduceOptions options) {
  Array nonzero = astype(std::move(x), bool_);
  return total({"count_nonzero", nonzero, axes, options.keepdims, Masked::take_mask}, lower_sum, 0, int64);
}

Array any(Array x, const Axes& axes, ReduceOptions options) { return truth_of(true, x, axes, options); }
Array all(Array x, const Axes& axes, ReduceOptions options) { return truth_of(false, x, axes, options); }

}  // namespace trine
