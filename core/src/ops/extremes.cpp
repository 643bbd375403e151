// The least and the greatest elements, and their positions.
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>

#include "array/early_answers.hpp"
#include "array/orders.hpp"
#include "array/transfer.hpp"
#include "ir/complex_math.hpp"
#include "ops/array_reduction.hpp"
#include "ops/offsets.hpp"
#include "ops/reducing.hpp"
#include "support/program_info.hpp"

namespace trine {

using namespace detail;
using ir::Expr;
using ir::State;
using ir::Value;

namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <bool largest>
constexpr ir::Combine keep_extreme =
    largest ? combine_each<TRINE_OP_maximum> : combine_each<TRINE_OP_minimum>;

template <bool largest>
Value lower_extreme(const Call& call) {
  const State totals =
      reduce_picked(call, {{call[0].re, weakest(call.dtype, largest)}}, keep_extreme<largest>, false);
  return cast(totals[0], ir::type_of(call.result));
}

/// The second member stays infinite only if every element is NaN.
template <bool largest>
Value lower_extreme_number(const Call& call) {
  const Expr x = call[0].re;
  const std::uint64_t loser = weakest(call.dtype, largest);
  const Expr infinite = call.builder.bits(x.type, loser);
  const State totals =
      call.builder.reduce({{select(is_nan(x), infinite, x), loser}, {select(is_nan(x), infinite, 0), loser}},
                          keep_extreme<largest>, false);
  return cast(select(totals[1] == 0, totals[0], not_a_number), ir::type_of(call.result));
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

/// A state is (real part, imaginary part, position). Which NaN comes first matters, since they can differ.
template <bool largest>
State combine_complex(const State& left, const State& right) {
  const Value held(left[0], left[1]);
  const Value other(right[0], right[1]);
  const Expr earlier = right[2] < left[2];
  const Expr wins = (largest ? ir::complex::less(held, other) : ir::complex::less(other, held)) ||
                    (other.re == held.re && other.im == held.im && earlier) ||
                    (ir::complex::has_nan(other) && (earlier || !ir::complex::has_nan(held)));
  const Value winner = choose(wins, other, held);
  return {winner.re, winner.im, select(wins, right[2], left[2])};
}

template <bool largest>
Value lower_complex_extreme(const Call& call) {
  const std::uint64_t loser = weakest(call.dtype, largest);
  const State best = call.builder.reduce({{call[0].re, loser}, {call[0].im, loser}, {call[1].re, INT64_MAX}},
                                         combine_complex<largest>, false);
  return is_complex(call.result) ? Value(best[0], best[1]) : Value(best[2]);
}

/// A NaN counts as the weakest value, at a position past all others.
template <bool largest>
Value lower_position_of_number(const Call& call) {
  const std::uint64_t loser = weakest(call.dtype, largest);
  const Expr missing = is_nan(call[0].re);
  return call.builder.reduce(
      {{select(missing, call.builder.bits(call[0].re.type, loser), call[0].re), loser},
       {select(missing, call.builder.bits(TRINE_TYPE_i64, INT64_MAX), call[1].re), INT64_MAX}},
      combine_positions<largest>, false)[1];
}

/// The inputs are an element, its position, and the value that is sought. Any NaN matches, since it would
/// have been the extreme.
Value lower_first_match(const Call& call) {
  const Expr x = call[0].re;
  const Expr matches = support::is_floating(x.type) ? x == call[2].re || is_nan(x) : x == call[2].re;
  const Expr position = select(matches, cast(call[1].re, TRINE_TYPE_i32), INT32_MAX);
  return cast(call.builder.reduce({{position, INT32_MAX}}, keep_extreme<false>, false)[0], TRINE_TYPE_i64);
}

template <bool largest>
Array extreme(const char* name, Array& x, const Axes& axes, ReduceOptions options) {
  const DType dtype = x.dtype();
  const ArrayReduction reduction(name, x, axes, options.keepdims,
                                 is_complex(dtype) ? Masked::compact : Masked::take_mask);
  if (is_complex(dtype))
    return reduction.run(lower_complex_extreme<largest>, dtype, dtype, std::nullopt, {reduction.positions()});
  Array result = reduction.run(lower_extreme<largest>, dtype, dtype, std::nullopt);
  reduction.require_a_pick(result, weakest(computed_in(dtype), largest));
  return result;
}

template <bool largest>
Array extreme_of(Array x, const Axes& axes, ReduceOptions options) {
  return extreme<largest>(largest ? "max" : "min", x, axes, options);
}

/// A CPU's vectors find an extreme far sooner than they carry its position along, so the position is sought
/// afterwards.
template <bool largest>
Array position_in_two_passes(const char* name, const Array& x, const Axes& axes, bool keepdims) {
  Array source = x;
  const ArrayReduction reduction(name, source, axes, keepdims);
  const Array best = extreme_of<largest>(x, axes, {.keepdims = true});
  const DType dtype = x.dtype();
  return row_major(reduction.run(lower_first_match, dtype, int64, std::nullopt,
                                 {reduction.positions(), broadcast_input(best, x.shape(), dtype, name)}));
}

/// Only the block that has the extreme is read twice. The last block may overlap the one before it.
template <bool largest>
Array position_by_blocks(const char* name, const Array& vector, std::int64_t block) {
  const std::int64_t last = vector.size() - block;
  const std::int64_t whole = vector.size() / block;
  const Array bests =
      concat({extreme_of<largest>(reshape(vector[Slice{0, whole * block}], {whole, block}), 1, {}),
              extreme_of<largest>(vector[Slice{last}], {}, {.keepdims = true})});
  const Array start = minimum(position_in_two_passes<largest>(name, bests, {}, false) * block, last);
  const Array found = gather_at(vector, start + arange(block, int64, vector.device()), name);
  return start + position_in_two_passes<largest>(name, copy(found), {}, false);
}

template <bool largest>
Array position_of_extreme(const char* name, Array& x, const Axes& axes, bool keepdims) {
  constexpr std::int64_t least_for_two_passes = 64;
  constexpr std::int64_t block = 4096;
  const ArrayReduction reduction(name, x, axes, keepdims);
  const Array& source = reduction.array();
  const DType dtype = reduction.dtype();
  const std::int64_t count = reduction.count();
  const bool is_whole = reduction.is_whole();
  if (is_whole) {
    if (const std::optional<std::int64_t> found = find_early(source, largest))
      return full({}, *found, int64, source.device());
  }
  if (!is_complex(dtype) && dtype != float16 && count >= least_for_two_passes && is_current_on_host(source)) {
    if (is_whole && count >= 16 * block && is_row_major(source.shape(), source.strides()))
      return position_by_blocks<largest>(name, ravel(source), block);
    if (count < INT32_MAX) return position_in_two_passes<largest>(name, source, axes, keepdims);
  }
  const Lowering lower = is_complex(dtype) ? lower_complex_extreme<largest> : lower_position<largest>;
  return row_major(reduction.run(lower, dtype, int64, std::nullopt, {reduction.positions()}));
}

template <bool largest>
Array extreme_number(const char* name, Array& x, const Axes& axes, ReduceOptions options) {
  const DType dtype = x.dtype();
  if (!is_inexact(dtype)) return extreme<largest>(name, x, axes, options);
  if (!is_complex(dtype)) {
    return ArrayReduction(name, x, axes, options.keepdims)
        .run(lower_extreme_number<largest>, dtype, dtype, std::nullopt);
  }
  const Array missing = isnan(x);
  constexpr double loser = (largest ? -1 : 1) * std::numeric_limits<double>::infinity();
  Array numbers = where(missing, std::complex(loser, loser), consume(x));
  return where(all(missing, axes, options), not_a_number, extreme<largest>(name, numbers, axes, options));
}

template <bool largest>
Array position_of_number(const char* name, Array& x, const Axes& axes, ReduceOptions options) {
  const DType dtype = x.dtype();
  if (!is_inexact(dtype)) return position_of_extreme<largest>(name, x, axes, options.keepdims);
  const std::string reason = fmt::format("a slice of shape {} is all NaN", to_string(x.shape()));
  if (is_complex(dtype)) {
    Array source = x;
    const Array best = extreme_number<largest>(name, source, axes, {.keepdims = true});
    refuse_if<ValueError>(any(isnan(best)), name, reason);
    return argmax(consume(x) == best, axes, options);
  }
  const ArrayReduction reduction(name, x, axes, options.keepdims);
  Array found = row_major(
      reduction.run(lower_position_of_number<largest>, dtype, int64, std::nullopt, {reduction.positions()}));
  const auto judge = [name, reason](const Scalar& last) {
    if (last.integer_bits() == INT64_MAX) fail<ValueError>("{}: {}", name, reason);
  };
  if (found.size() > 0) check_on_host(found.ndim() == 0 ? found : max(found), judge, name);
  return found;
}

}  // namespace

Array min(Array x, const Axes& axes, ReduceOptions options) {
  return extreme<false>("min", x, axes, options);
}
Array max(Array x, const Axes& axes, ReduceOptions options) { return extreme<true>("max", x, axes, options); }

Array argmin(Array x, const Axes& axes, ReduceOptions options) {
  return position_of_extreme<false>("argmin", x, axes, options.keepdims);
}
Array argmax(Array x, const Axes& axes, ReduceOptions options) {
  return position_of_extreme<true>("argmax", x, axes, options.keepdims);
}

Array nanmin(Array x, const Axes& axes, ReduceOptions options) {
  return extreme_number<false>("nanmin", x, axes, options);
}
Array nanmax(Array x, const Axes& axes, ReduceOptions options) {
  return extreme_number<true>("nanmax", x, axes, options);
}

Array nanargmin(Array x, const Axes& axes, ReduceOptions options) {
  return position_of_number<false>("nanargmin", x, axes, options);
}
Array nanargmax(Array x, const Axes& axes, ReduceOptions options) {
  return position_of_number<true>("nanargmax", x, axes, options);
}

}  // namespace trine
