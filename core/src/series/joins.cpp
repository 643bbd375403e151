// Each left key is sought among the right ones on its own, so a missing key affects no other.
#include <cmath>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/series.hpp>
#include <trine/sorting.hpp>

#include "array/state.hpp"
#include "array/transfer.hpp"
#include "base/fail.hpp"

namespace trine::series {

using namespace detail;

namespace {

/// The keys in the dtype in which they are compared.
Array checked_keys(const Array& keys, const Array& values, DType dtype, const char* side,
                   const char* operation) {
  if (keys.ndim() != 1 || values.ndim() < 1 || values.shape()[0] != keys.size()) {
    fail<ShapeError>("{}: the {} keys must be 1-d and as long as their values, but the shapes are {} and {}",
                     operation, side, to_string(keys.shape()), to_string(values.shape()));
  }
  require_same_device(keys, values, operation);
  if (is_complex(keys.dtype()) || keys.dtype() == bool_)
    fail<TypeError>("{}: the {} keys cannot be {}", operation, side, name(keys.dtype()));
  const auto first_of = [](const Array& flags) { return argmax(flags).item<std::int64_t>(); };
  const auto text_at = [&](std::int64_t place) { return to_string(keys[place]); };
  const auto descents = [&] { return keys[Slice{1}] < keys[Slice{0, -1}]; };
  // A NaN fails the comparison with either neighbour, so one pass and one wait cover both faults.
  if (!assume(keys.size() > 1 ? all(keys[Slice{0, -1}] <= keys[Slice{1}]) : !any(isnan(keys)))) {
    if (assume(any(isnan(keys))))
      fail<ValueError>("{}: the {} key at position {} is NaN", operation, side, first_of(isnan(keys)));
    const std::int64_t place = first_of(descents()) + 1;
    fail<ValueError>("{}: the {} keys are not sorted: {} at position {} follows {}", operation, side,
                     text_at(place), place, text_at(place - 1));
  }
  const auto changes = [&] {
    const Array cast = astype(keys, dtype);
    // The cast back saturates, and so would hide that the largest keys are rounded up.
    return (astype(cast, keys.dtype()) != keys) | (cast >= (keys.dtype() == uint64 ? 0x1p64 : 0x1p63));
  };
  if (is_integer(keys.dtype()) && is_inexact(dtype) && assume(any(changes()))) {
    fail<ValueError>("{}: the {} key {} cannot be compared exactly as {}; give both sides' keys one dtype",
                     operation, side, text_at(first_of(changes())), name(dtype));
  }
  return in_dtype(keys, dtype);
}

std::pair<Array, Array> comparable_keys(const Array& left_keys, const Array& left_values,
                                        const Array& right_keys, const Array& right_values,
                                        const char* operation) {
  require_same_device(left_keys, right_keys, operation);
  const DType dtype = result_type(left_keys.dtype(), right_keys.dtype());
  return {checked_keys(left_keys, left_values, dtype, "left", operation),
          checked_keys(right_keys, right_values, dtype, "right", operation)};
}

/// It holds the gap between any two integers.
Array gap_between(const Array& low, const Array& high) {
  const DType dtype = is_inexact(low.dtype()) ? float64 : uint64;
  return where(low == high, 0, astype(high, dtype) - astype(low, dtype));
}

Array is_within(const Array& gap, const Scalar& tolerance) {
  // Beside a float, a long integer gap would be rounded.
  const double limit = tolerance.value().real();
  const bool truncates = is_integer(gap.dtype()) && is_inexact(tolerance.dtype()) && limit < 0x1p64;
  return gap <= (truncates ? Scalar(static_cast<std::uint64_t>(limit)) : tolerance);
}

struct Match {
  Array place;  ///< Always among the right keys.
  Array found;
  Array gap;
};

Match match_toward(Direction direction, const Array& left, const Array& right, bool allow_exact) {
  const bool backward = direction == Direction::backward;
  const Array sought =
      searchsorted(right, left, backward == allow_exact ? Side::right : Side::left) - (backward ? 1 : 0);
  const Array place = clip(sought, 0, right.size() - 1);
  const Array key = take(right, place);
  return {place, place == sought, backward ? gap_between(key, left) : gap_between(left, key)};
}

Match best_match(const Array& left, const Array& right, const AsofOptions& options) {
  if (options.direction != Direction::nearest)
    return match_toward(options.direction, left, right, options.allow_exact_matches);
  const Match before = match_toward(Direction::backward, left, right, options.allow_exact_matches);
  const Match after = match_toward(Direction::forward, left, right, options.allow_exact_matches);
  const Array is_earlier = before.found & (~after.found | (before.gap <= after.gap));
  return {where(is_earlier, before.place, after.place), before.found | after.found,
          where(is_earlier, before.gap, after.gap)};
}

}  // namespace

Joined inner_join(Array left_keys, Array left_values, Array right_keys, Array right_values) {
  const auto [left, right] =
      comparable_keys(consume(left_keys), left_values, consume(right_keys), right_values, "inner_join");
  if (right.size() > 0 && assume(all(right[Slice{0, -1}] < right[Slice{1}]))) {
    // Each left key then has one partner at most, and one search finds it.
    const Match match = match_toward(Direction::forward, left, right, true);
    const Array rows = nonzero(take(right, match.place) == left)[0];
    return {take(left, rows), take(std::move(left_values), rows, 0),
            take(std::move(right_values), take(match.place, rows), 0)};
  }
  const Array ends = searchsorted(right, left, Side::right);
  const Array counts = ends - searchsorted(right, left, Side::left);
  const Array left_rows = repeat(arange(left.size(), int64, left.device()), counts);
  // The rows of one left key end together with its run of right keys.
  const Array right_rows =
      arange(left_rows.size(), int64, left.device()) + take(ends - cumulative_sum(counts), left_rows);
  return {take(left, left_rows), take(std::move(left_values), left_rows, 0),
          take(std::move(right_values), right_rows, 0)};
}

Joined asof_join(Array left_keys, Array left_values, Array right_keys, Array right_values,
                 const AsofOptions& options) {
  constexpr const char* operation = "asof_join";
  const auto [left, right] =
      comparable_keys(consume(left_keys), left_values, consume(right_keys), right_values, operation);
  if (options.tolerance &&
      (is_complex(options.tolerance->dtype()) || !(options.tolerance->value().real() >= 0)))
    fail<ValueError>("{}: the tolerance must be 0 or more", operation);
  const Scalar fill = options.fill.value_or(std::nan(""));
  bits_of(fill, result_type(right_values.dtype(), fill), operation);
  Shape shape = right_values.shape();
  shape[0] = left.size();
  Array found = zeros_like(left, bool_);
  Array values = zeros(shape, right_values.dtype(), left.device());
  if (right.size() > 0) {
    const Match match = best_match(left, right, options);
    found = options.tolerance ? match.found & is_within(match.gap, *options.tolerance) : match.found;
    values = take(std::move(right_values), match.place, 0);
  }
  found = reshape(std::move(found), joined({left.size()}, Shape::filled(shape.size() - 1, 1)));
  return {copy(left), copy(std::move(left_values)), where(std::move(found), std::move(values), fill)};
}

}  // namespace trine::series
