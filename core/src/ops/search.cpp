// Binary search, written out as gathers so that it fuses with its neighbours, and interpolation with it.
#include <bit>
#include <cmath>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/sorting.hpp>

#include "array/routine.hpp"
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

/// The inputs are the table, the value, how many entries are known to go before it, the first step, and the
/// table's length.
template <Side side>
Value lower_steps(const Call& call) {
  Expr known = call[2].re;
  for (int halvings = 0; halvings < steps_per_node; ++halvings) {
    const Expr tried = minimum(known + shift_right(call[3].re, halvings), call[4].re);
    const Expr place = maximum(tried - 1, 0);
    const Value entry = ir::by_component(call.dtype, [&](std::uint32_t part) {
      return call.builder.emit(TRINE_OP_gather, ir::type_of(call.dtype), place.id, call.table, part);
    });
    known = select(side == Side::left ? sorts_before(entry, call[1]) : !sorts_before(call[1], entry), tried,
                   known);
  }
  return known;
}

}  // namespace

Array searchsorted(Array sorted, Operand values, Side side, std::optional<Array> sorter) {
  constexpr const char* operation = "searchsorted";
  require_vector(sorted.shape(), operation);
  if (sorter && sorter->shape() != sorted.shape()) {
    fail<ShapeError>("{}: the sorter's shape {} is not {}", operation, to_string(sorter->shape()),
                     to_string(sorted.shape()));
  }
  const Array sought = array_beside(values, sorted, operation);
  const DType dtype = computed_in(result_type(sorted.dtype(), sought.dtype()));
  const Array table =
      dense(sorter ? take(std::move(sorted), *std::move(sorter)) : consume(sorted), dtype, operation);
  Array known = zeros_like(sought, int64);
  for (std::uint64_t step = std::bit_floor(static_cast<std::uint64_t>(table.size())); step > 0;
       step >>= steps_per_node) {
    Node node(operation, side == Side::left ? lower_steps<Side::left> : lower_steps<Side::right>, dtype,
              {sought.shape(), order_of(sought)});
    node.result = int64;
    node.inputs = {table_input(state_of(table), Shape::filled(sought.shape().size(), 0)),
                   broadcast_input(sought, sought.shape(), dtype, operation),
                   broadcast_input(known, sought.shape(), int64, operation),
                   Input::scalar(step, int64, operation), Input::scalar(table.size(), int64, operation)};
    known = make_pending(std::move(node), Access::state(table.device()));
  }
  return known;
}

// NOLINTNEXTLINE(misc-no-recursion): once, without the period
Array interp(Operand x, Array points, Array values, InterpOptions options) {
  constexpr const char* operation = "interp";
  require_vector(points.shape(), operation);
  require_same_device(points, values, operation);
  if (points.shape() != values.shape() || points.size() == 0) {
    fail<ShapeError>("{}: the points {} and the values {} must be equally long, and not empty", operation,
                     to_string(points.shape()), to_string(values.shape()));
  }
  require_castable(points.dtype(), float64, operation);
  const DType dtype = result_type(values.dtype(), float64);
  points = dense(std::move(points), float64, operation);
  values = dense(std::move(values), dtype, operation);
  Array at = array_beside(x, points, operation);
  require_castable(at.dtype(), float64, operation);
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
  const Array high = minimum(after, points.size() - 1);
  const Array x0 = gather_at(points, low, operation);
  const Array x1 = gather_at(points, high, operation);
  const Array y0 = gather_at(values, low, operation);
  const Array y1 = gather_at(values, high, operation);
  const Array slope = (y1 - y0) / (x1 - x0);
  // An infinite end makes the line NaN from that side, but not always from the other.
  const Array from_low = slope * (at - x0) + y0;
  Array result = where(low == high || at == x0 || y0 == y1, y0,
                       where(isnan(from_low), slope * (at - x1) + y1, from_low));
  if (options.left) result = where(at < points[0], *options.left, std::move(result));
  if (options.right) result = where(at > points[-1], *options.right, std::move(result));
  return where(isnan(at), at, std::move(result));
}

}  // namespace trine
