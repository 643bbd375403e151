// Binary search, written out as gathers so that it fuses with its neighbours, and interpolation with it.
#include <bit>
#include <cfloat>
#include <cmath>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/sorting.hpp>

#include "array/orders.hpp"
#include "array/routine.hpp"
#include "array/transfer.hpp"
#include "base/fail.hpp"
#include "ops/apply.hpp"
#include "ops/offsets.hpp"
#include "support/program_info.hpp"

namespace trine {

using namespace detail;
using ir::Expr;
using ir::Value;

namespace {

constexpr int steps_per_node = 4;

Expr sorts_before(Expr a, Expr b) {
  return support::is_floating(a.type) ? a < b || (is_nan(b) && a == a)
                                      : a < b;  // NOLINT(misc-redundant-expression)
}

Expr sorts_before(const Value& a, const Value& b) {
  if (!a.is_complex()) return sorts_before(a.re, b.re);
  const auto nan_class = [](const Value& z) { return is_nan(z.re) * 2 + is_nan(z.im); };
  const Expr by_parts = sorts_before(a.re, b.re) || (!sorts_before(b.re, a.re) && sorts_before(a.im, b.im));
  return select(nan_class(a) == nan_class(b), by_parts, nan_class(a) < nan_class(b));
}

/// A real number as the nearest float64 and the exact remainder. Such pairs sort as complex numbers do.
Value with_remainder(Expr x) {
  const Expr nearest = cast(x, TRINE_TYPE_f64);
  if (x.type != TRINE_TYPE_i64 && x.type != TRINE_TYPE_u64) return {nearest, constant_like(nearest, 0)};
  // Without its lowest 11 bits, the integer fits a significand.
  const Expr low = bit_and(x, 2047);
  return {nearest, (cast(x - low, TRINE_TYPE_f64) - nearest) + cast(low, TRINE_TYPE_f64)};
}

/// An entry of the table in the type of the value that is sought.
Value widened(const Value& entry, const Value& sought) {
  const Value real = cast(entry.re, sought.re.type);
  if (!sought.is_complex()) return real;
  return entry.is_complex() ? Value(real.re, cast(entry.im, sought.re.type)) : real.as_complex();
}

/// The inputs are the table, the value, how many entries are known to go before it, the first step, and the
/// table's length. Unless `mixed`, the value's type holds every entry.
template <Side side, bool mixed>
Value lower_steps(const Call& call) {
  const Value sought = mixed ? with_remainder(call[1].re) : call[1];
  Expr known = call[2].re;
  for (int halvings = 0; halvings < steps_per_node; ++halvings) {
    const Expr tried = minimum(known + shift_right(call[3].re, halvings), call[4].re);
    const Expr place = maximum(tried - 1, 0);
    const Value stored = ir::by_component(call.dtype, [&](std::uint32_t part) {
      return call.builder.emit(TRINE_OP_gather, ir::type_of(call.dtype), place.id, call.table, part);
    });
    const Value entry = mixed ? with_remainder(stored.re) : widened(stored, sought);
    known =
        select(side == Side::left ? sorts_before(entry, sought) : !sorts_before(sought, entry), tried, known);
  }
  return known;
}

template <bool mixed>
Lowering steps_toward(Side side) {
  return side == Side::left ? lower_steps<Side::left, mixed> : lower_steps<Side::right, mixed>;
}

/// The inputs are a place, the points on either side of it, and their values.
Value lower_line(const Call& call) {
  const Expr at = call[0].re;
  const Expr x0 = call[1].re;
  const Expr x1 = call[2].re;
  const Expr width = x1 - x0;
  const Expr unit = select(is_finite(width), 1, constant_like(at, 0.5));
  const Expr fraction = (at * unit - x0 * unit) / (x1 * unit - x0 * unit);
  const Expr finite_points = is_finite(x0) && is_finite(x1);
  return ir::by_component(call.result, [&](std::uint32_t part) {
    const Expr y0 = part == 0 ? call[3].re : call[3].im;
    const Expr y1 = part == 0 ? call[4].re : call[4].im;
    const Expr slope = (y1 - y0) / width;
    // An infinite end makes the line NaN from that side, but not always from the other.
    const Expr from_low = slope * (at - x0) + y0;
    const Expr by_slope = select(is_nan(from_low), slope * (at - x1) + y1, from_low);
    // The slope between finite ends may leave the range, although the line does not.
    const Expr slope_is_lost =
        finite_points && is_finite(y0) && is_finite(y1) && !(is_finite(slope) && abs(slope) >= DBL_MIN);
    const Expr between = select(slope_is_lost, y0 * (1 - fraction) + y1 * fraction, by_slope);
    return select(at == x0 || y0 == y1, y0, between);
  });
}

}  // namespace

Array searchsorted(Array sorted, Operand values, Side side, std::optional<Array> sorter) {
  constexpr const char* operation = "searchsorted";
  require_vector(sorted.shape(), operation);
  if (sorter && sorter->shape() != sorted.shape()) {
    fail<ShapeError>("{}: the sorter's shape {} is not {}", operation, to_string(sorter->shape()),
                     to_string(sorted.shape()));
  }
  // `take` would count these from the end.
  if (sorter && is_signed_integer(sorter->dtype()) && assume(any(*sorter < 0)))
    fail<ValueError>("{}: the sorter has a negative index", operation);
  const Array sought = exact_array_beside(values, sorted, operation);
  const bool mixed = promotion_rounds(sorted.dtype(), sought.dtype());
  const DType stored = computed_in(sorted.dtype());
  const DType dtype = computed_in(mixed ? sought.dtype() : result_type(sorted.dtype(), sought.dtype()));
  const Array table =
      dense(sorter ? take(std::move(sorted), *std::move(sorter)) : consume(sorted), stored, operation);
  Array known = zeros_like(sought, int64);
  for (std::uint64_t step = std::bit_floor(static_cast<std::uint64_t>(table.size())); step > 0;
       step >>= steps_per_node) {
    Node node(operation, mixed ? steps_toward<true>(side) : steps_toward<false>(side), stored,
              {sought.shape(), order_of(sought)});
    node.result = int64;
    node.inputs = {table_input(state_of(table), Shape::filled(sought.shape().size(), 0)),
                   broadcast_input(sought, sought.shape(), dtype, operation),
                   broadcast_input(known, sought.shape(), int64, operation),
                   Input::scalar(step, int64, operation), Input::scalar(table.size(), int64, operation)};
    known = make_pending(std::move(node), Access::state(table.device()));
  }
  return row_major(std::move(known));
}

// NOLINTNEXTLINE(misc-no-recursion): once, without the period
Array interp(Operand x, Array points, Array values, InterpOptions options) {
  constexpr const char* operation = "interp";
  require_vector(points.shape(), operation);
  require_same_device(points, values, operation);
  Array at = exact_array_beside(x, points, operation);
  if (points.shape() != values.shape() || (points.size() == 0 && at.size() > 0)) {
    fail<ShapeError>("{}: the points {} and the values {} must be equally long, and not empty", operation,
                     to_string(points.shape()), to_string(values.shape()));
  }
  require_castable(points.dtype(), float64, operation);
  const DType dtype = result_type(values.dtype(), float64);
  points = dense(std::move(points), float64, operation);
  values = dense(std::move(values), dtype, operation);
  require_castable(at.dtype(), float64, operation);
  if (points.size() == 0) return zeros_like(at, dtype);
  at = in_dtype(std::move(at), float64);
  if (options.period) {
    const double period = std::abs(*options.period);
    if (!(period > 0)) fail<ValueError>("{}: the period cannot be {}", operation, *options.period);
    const Array order = argsort(points % period);
    const Array around = concat({order[Slice{-1}], order, order[Slice{0, 1}]});
    points = gather_at(points % period, around, operation);
    points[0] -= period;
    points[-1] += period;
    return interp(std::move(at) % period, points, gather_at(values, around, operation));
  }
  const Array after = searchsorted(points, at, Side::right);
  const Array low = maximum(after - 1, 0);
  // Nothing is known to lie before a first point that is NaN, so its line is taken, and not its value.
  const Array high = minimum(maximum(after, isnan(points[0])), points.size() - 1);
  const auto argument = [](Array array) { return Argument(array); };
  Array result =
      apply({operation, lower_line, dtype, dtype}, {{argument(at), float64},
                                                    {argument(gather_at(points, low, operation)), float64},
                                                    {argument(gather_at(points, high, operation)), float64},
                                                    {argument(gather_at(values, low, operation)), dtype},
                                                    {argument(gather_at(values, high, operation)), dtype}});
  if (options.left) result = where(at < points[0], *options.left, std::move(result));
  if (options.right) result = where(at > points[-1], *options.right, std::move(result));
  return where(isnan(at), at, std::move(result));
}

}  // namespace trine
