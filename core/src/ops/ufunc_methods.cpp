// A function that has a reduction, a scan or an atomic update of its own uses that. Any other is folded.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/sorting.hpp>
#include <trine/ufunc.hpp>

#include "array/orders.hpp"
#include "array/owners.hpp"
#include "array/routine.hpp"
#include "array/transfer.hpp"
#include "base/fail.hpp"
#include "ops/apply.hpp"
#include "ops/assign.hpp"
#include "ops/axis_views.hpp"
#include "ops/folds.hpp"
#include "ops/offsets.hpp"
#include "ops/reducing.hpp"
#include "ops/selection.hpp"

namespace trine::ufunc {

using namespace detail;

namespace {

bool is_among(Function function, std::initializer_list<Function> functions) {
  return std::ranges::find(functions, function) != functions.end();
}
bool is_total(Function function) { return is_among(function, {Function::add, Function::multiply}); }
bool is_logical(Function function) {
  return is_among(function, {Function::logical_and, Function::logical_or, Function::logical_xor});
}
bool is_extreme(Function function) {
  return is_among(function, {Function::minimum, Function::maximum, Function::fmin, Function::fmax});
}

bool is_bitwise(Function function) {
  return is_among(function, {Function::bitwise_and, Function::bitwise_or, Function::bitwise_xor});
}

Array combine(Function function, Operand a, Operand b) {
  const TableEntry& entry = entry_of(function);
  if (entry.binary == nullptr) fail<ValueError>("{} takes one operand, so it has only `at`", entry.name);
  return entry.binary(std::move(a), std::move(b));
}

/// The function's result for two arrays of this dtype. To try it takes as long as a small fold, so it is
/// kept.
DType result_of(Function function, DType dtype, Device device) {
  constexpr std::size_t most_functions = 256;
  constexpr std::size_t most_dtypes = 16;
  static std::array<std::atomic<std::uint8_t>, most_functions * most_dtypes> known_plus_one;
  auto& known =
      known_plus_one.at(static_cast<std::size_t>(function) * most_dtypes + static_cast<std::size_t>(dtype));
  if (known == 0) {
    const Array nothing = zeros(0, dtype, device);
    known = static_cast<std::uint8_t>(combine(function, nothing, nothing).dtype()) + 1;
  }
  return static_cast<DType>(known - 1);
}

/// The dtype that the function both takes and gives, when it is applied over `x`.
DType folded_dtype(Function function, const Array& x, std::optional<DType> wanted) {
  DType given = wanted.value_or(x.dtype());
  if (!wanted && is_total(function)) given = total_of(given);
  if (!wanted && is_logical(function)) given = bool_;
  if (is_extreme(function) || function == Function::add || (is_bitwise(function) && !is_inexact(given)))
    return given;
  const auto result_for = [&](DType dtype) { return result_of(function, dtype, x.device()); };
  const DType result = result_for(given);
  if (result != given && (wanted || !can_cast(given, result) || result_for(result) != result)) {
    fail<TypeError>("{}: its result for {} is {}, so it cannot be applied to that in turn",
                    entry_of(function).name, name(given), name(result));
  }
  return result;
}

std::optional<Array> identity_in(Function function, DType dtype, Device device) {
  const std::optional<Scalar> neutral = identity(function);
  return neutral ? std::optional(astype(full({}, *neutral, std::nullopt, device), dtype)) : std::nullopt;
}

/// As a 0-d array.
Array initial_in(Operand& initial, DType dtype, Device device) {
  if (const std::optional<Scalar>& number = Access::scalar(initial)) return full({}, *number, dtype, device);
  const Array given = consume(Access::array(initial));
  if (given.ndim() > 0) throw ValueError("reduce: the initial value must be one number");
  Array start = in_dtype(given, dtype);
  if (is_integer(dtype) && is_integer(given.dtype()) && !can_cast(given.dtype(), dtype))
    refuse_if<OverflowError>(start != given, "reduce",
                             fmt::format("the initial value does not fit {}", name(dtype)));
  return start;
}

Array reduce_natively(Function function, Array x, const Axes& axes, bool keepdims, DType dtype) {
  const SumOptions summing{.keepdims = keepdims, .dtype = dtype};
  if (function == Function::add) return sum(std::move(x), axes, summing);
  if (function == Function::multiply) return prod(std::move(x), axes, summing);
  Array values = in_dtype(std::move(x), dtype);
  const trine::ReduceOptions options{.keepdims = keepdims};
  switch (function) {
    case Function::minimum: return min(std::move(values), axes, options);
    case Function::maximum: return max(std::move(values), axes, options);
    case Function::fmin: return nanmin(std::move(values), axes, options);
    case Function::fmax: return nanmax(std::move(values), axes, options);
    case Function::logical_and: return all(std::move(values), axes, options);
    case Function::logical_or: return any(std::move(values), axes, options);
    case Function::bitwise_and: return reduce_bits(TRINE_OP_bit_and, std::move(values), axes, keepdims);
    case Function::bitwise_or: return reduce_bits(TRINE_OP_bit_or, std::move(values), axes, keepdims);
    default: return reduce_bits(TRINE_OP_bit_xor, std::move(values), axes, keepdims);
  }
}

/// Bools that broadcast to the shape, and are true at the first element behind each result.
Array first_along(const Shape& shape, AxisSet reduced, Device device) {
  Array is_first = ones({}, bool_, device);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!contains(reduced, axis)) continue;
    const Shape spread = joined(shape[axis], Shape::filled(shape.size() - 1 - axis, 1));
    is_first = std::move(is_first) && reshape(arange(shape[axis], int64, device), spread) == 0;
  }
  return is_first;
}

/// A column for each result, with the elements behind it.
Array columns_of(Array x, AxisSet reduced) {
  if (reduced == 1 && x.ndim() <= 2) return x.ndim() == 2 ? consume(x) : x[{Slice{}, newaxis}];
  return transpose(rows_behind(std::move(x), reduced));
}

/// Undoes `columns_of` for one axis, whose extent may have changed.
Array from_columns(Array columns, const Array& model, std::size_t axis) {
  if (model.ndim() == 1) return reshape(std::move(columns), -1);
  const Shape shape = joined(columns.shape()[0], reduced_list(model.shape(), AxisSet{1} << axis, false));
  return with_order(moveaxis(reshape(std::move(columns), shape), 0, axis), order_of(model));
}

/// Folds each column into one row. With an identity, long columns go in pieces that can run side by side.
Array fold_columns(Function function, Array columns, const std::optional<Array>& start,
                   std::optional<Array> mask) {
  constexpr std::int64_t least_in_pieces = 4096;
  const Device device = columns.device();
  const std::int64_t width = columns.shape()[1];
  const std::int64_t length = columns.shape()[0];
  if (length >= least_in_pieces && identity(function)) {
    const auto piece = static_cast<std::int64_t>(std::sqrt(static_cast<double>(length)));
    const Array begins = arange(0, length, piece, int64, device);
    const Array neutral = *identity_in(function, columns.dtype(), device);
    columns = fold_segments(function, broadcast_to(neutral, {begins.size(), width}), columns,
                            {begins, minimum(begins + piece, length)}, std::exchange(mask, std::nullopt));
  }
  if (!start) return fold_rows(function, columns);
  if (!mask) return fold_rows(function, broadcast_to(*start, width), columns);
  const Segments whole{zeros(1, int64, device), full(1, length, int64, device)};
  return fold_segments(function, broadcast_to(*start, {1, width}), columns, whole, std::move(mask));
}

/// The new value of each picked element, which is the same for all the picks of one element.
Array fold_picks(Function function, const Selection& selection, const Array& current, const Array& values) {
  constexpr const char* operation = "at";
  AxisSet pick_axes = 0;
  for (std::size_t i = 0; i < selection.picks().size(); ++i)
    pick_axes |= AxisSet{1} << (selection.place() + i);
  Array slots = ravel(broadcast_to(selection.slots(), selection.picks()));
  const std::int64_t count = slots.size();
  // The sort is stable, so the picks of one element form a run, in their order.
  const Array order = argsort(slots);
  slots = gather_at(std::move(slots), order, operation);
  const Array changes = pad(slots[Slice{1}] != slots[Slice{0, -1}], 1, {.value = true});
  slots = {};
  const Array places = arange(count, count < INT32_MAX ? int32 : int64, order.device());
  const Array begins_run = changes[Slice{0, -1}];
  const Array run_ends = flip(cumulative_min(flip(where(changes[Slice{1}], places + 1, count))));
  const auto in_order = [&](const Array& x) {
    return take(columns_of(broadcast_to(x, current.shape()), pick_axes), order, 0);
  };
  const Array folded =
      fold_segments(function, in_order(current), in_order(values), {places, where(begins_run, run_ends, 0)});
  const Array leaders = fresh(count, places.dtype(), order, operation);
  scatter_at(leaders, order, cumulative_max(where(begins_run, places, 0)), TRINE_UPDATE_STORE, operation);
  const Shape shape = joined(selection.picks(), reduced_list(current.shape(), pick_axes, false));
  Shape destinations = row_major_order(selection.picks().size());
  for (std::int64_t& axis : destinations) axis += static_cast<std::int64_t>(selection.place());
  return moveaxis(reshape(take(folded, leaders, 0), shape), row_major_order(destinations.size()),
                  destinations);
}

}  // namespace

std::optional<Scalar> identity(Function function) {
  if (is_among(function,
               {Function::add, Function::bitwise_or, Function::bitwise_xor, Function::gcd, Function::hypot}))
    return 0;
  if (is_among(function, {Function::logaddexp, Function::logaddexp2}))
    return -std::numeric_limits<double>::infinity();
  if (is_logical(function)) return function == Function::logical_and;
  if (function == Function::multiply) return 1;
  if (function == Function::bitwise_and) return -1;
  return std::nullopt;
}

Array reduce(Function function, Array x, const Axes& axes, ReduceOptions options) {
  const char* const operation = entry_of(function).name;
  const DType dtype = folded_dtype(function, x, options.dtype);
  const bool is_native =
      is_total(function) || is_logical(function) || is_extreme(function) || is_bitwise(function);
  const bool has_initial = options.initial.has_value();
  if (is_native && !has_initial && !options.where)
    return reduce_natively(function, std::move(x), axes, options.keepdims, dtype);

  const Shape shape = x.shape();
  const Device device = x.device();
  const AxisSet reduced =
      checked_axes(axes.list().value_or(row_major_order(shape.size())), shape.size(), operation);
  if (!is_native && !identity(function) && std::popcount(reduced) > 1)
    fail<ValueError>("{}: its order matters, so it can reduce only one axis at a time", operation);
  const std::optional<Array> start =
      options.initial ? initial_in(*options.initial, dtype, device) : identity_in(function, dtype, device);
  const bool is_empty = element_count(reduced_list(shape, ~reduced, false)) == 0;
  if (!start && (is_empty || options.where))
    fail<ValueError>("{}: it has no identity, so {} needs an initial value", operation,
                     is_empty ? "an empty axis" : "a mask");
  std::optional<Array> mask;
  if (options.where) mask = mask_over(x, *std::exchange(options.where, std::nullopt), operation);
  const Shape result_shape = reduced_list(shape, reduced, options.keepdims);
  if (is_empty) return copy(broadcast_to(*start, result_shape));

  Array values = in_dtype(std::move(x), dtype);
  if (!is_native) {
    if (mask) mask = columns_of(*mask, reduced);
    return reshape(fold_columns(function, columns_of(std::move(values), reduced), start, std::move(mask)),
                   result_shape);
  }
  if (mask) {
    // An extreme does not change if the initial value comes several times.
    values =
        where(*std::move(mask), std::move(values), identity_in(function, dtype, device).value_or(*start));
  }
  if (!has_initial) return reduce_natively(function, std::move(values), axes, options.keepdims, dtype);
  if (!is_total(function) || !is_inexact(dtype))
    return combine(function, *start,
                   reduce_natively(function, std::move(values), axes, options.keepdims, dtype));
  // It joins the first element, since a total without it might leave the range.
  const DType wide = accumulator_of(dtype);
  values = in_dtype(std::move(values), wide);
  values = where(first_along(shape, reduced, device), combine(function, *start, values), values);
  return in_dtype(reduce_natively(function, std::move(values), axes, options.keepdims, wide), dtype);
}

Array accumulate(Function function, Array x, std::int64_t axis, std::optional<DType> dtype) {
  const DType folded = folded_dtype(function, x, dtype);
  if (function == Function::add) return cumulative_sum(std::move(x), {.axis = axis, .dtype = folded});
  if (function == Function::multiply) return cumulative_prod(std::move(x), {.axis = axis, .dtype = folded});
  const std::size_t place = checked_axis(axis, x.shape().size(), "accumulate");
  Array values = in_dtype(std::move(x), folded);
  if (is_among(function, {Function::minimum, Function::logical_and}) && !is_complex(folded))
    return cumulative_min(std::move(values), axis);
  if (is_among(function, {Function::maximum, Function::logical_or}) && !is_complex(folded))
    return cumulative_max(std::move(values), axis);
  if (function == Function::logical_xor)
    return astype(cumulative_sum(std::move(values), {.axis = axis}) & 1, bool_);
  if (values.size() == 0) return copy(std::move(values));
  return from_columns(running_fold(function, columns_of(values, AxisSet{1} << place)), values, place);
}

Array reduceat(Function function, Array x, Array starts, std::int64_t axis, std::optional<DType> dtype) {
  constexpr const char* operation = "reduceat";
  const DType folded = folded_dtype(function, x, dtype);
  const std::size_t place = checked_axis(axis, x.shape().size(), operation);
  require_vector(starts.shape(), operation);
  require_same_device(x, starts, operation);
  if (is_inexact(starts.dtype()))
    fail<TypeError>("{}: the starts must be integers, not {}", operation, name(starts.dtype()));
  const Array values = in_dtype(std::move(x), folded);
  if (starts.size() == 0) return copy(along(values, place, Slice{0, 0}));
  const std::int64_t length = values.shape()[place];
  if (length == 0) fail<IndexError>("{}: axis {} has size 0, so no start is in range", operation, place);
  // Seen as unsigned, a negative start is too large.
  const auto judge = [place, length](const Scalar& largest) {
    if (largest.integer_bits() >= static_cast<std::uint64_t>(length))
      fail<IndexError>("reduceat: a start is out of range for axis {} of size {}", place, length);
  };
  const Array begins = consume(starts);
  check_on_host(max(in_dtype(begins, uint64)), judge, operation);
  // Floats are added and multiplied in double precision, as in `sum`.
  const DType working = is_total(function) ? accumulator_of(folded) : folded;
  Array columns = columns_of(values, AxisSet{1} << place);
  return from_columns(fold_between(function, columns, begins, working), values, place);
}

void at(Function function, Array x, std::vector<Selector> subscript, std::optional<Operand> values) {
  const auto& [operation, binary] = entry_of(function);
  if (values.has_value() != (binary != nullptr))
    fail<ValueError>("{}: `at` {}", operation, values ? "takes no values for it" : "needs values for it");
  if (function == Function::add && x.dtype() != float16)
    return add_at(std::move(x), std::move(subscript), *std::move(values));
  require_writable(x, operation);
  const Selection selection(x, subscript, operation);
  const Array given = values ? array_beside(*values, x, operation) : zeros({}, bool_, x.device());
  require_same_device(x, given, operation);
  broadcast_view(given, selection.origins().shape, operation);
  const bool is_atomic = is_among(function, {Function::minimum, Function::maximum}) &&
                         can_cast(given.dtype(), x.dtype()) && x.dtype() != float16 && !is_complex(x.dtype());
  if (is_atomic) {
    return scatter(selection, function == Function::minimum ? TRINE_UPDATE_MINIMUM : TRINE_UPDATE_MAXIMUM,
                   in_dtype(given, x.dtype()), operation);
  }
  // One core does this sooner than many can sort the picks. A power can fail, and must then write nothing.
  if (const View& origins = selection.origins(); x.device().uses_host_memory() && function != Function::pow &&
                                                 origins.shape == selection.picks() &&
                                                 element_count(origins.shape) > 0) {
    return update_in_turn(function, all_memory_of(x),
                          ravel(selection.offsets() + origins.offset / itemsize(x.dtype())),
                          ravel(broadcast_to(given, origins.shape)));
  }
  check_now(selection.offsets());  // Or each use of the indices below would report a bad one.
  const Array current = copy_at(x, std::move(subscript));
  if (current.size() > 0)
    scatter(selection, TRINE_UPDATE_STORE, fold_picks(function, selection, current, given), operation);
}

Array outer(Function function, Array a, Array b) {
  const Shape spaced = joined(a.shape(), Shape::filled(b.shape().size(), 1));
  return combine(function, reshape(std::move(a), spaced), std::move(b));
}

}  // namespace trine::ufunc
