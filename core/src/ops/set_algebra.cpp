#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/sets.hpp>
#include <trine/sorting.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"

namespace trine {

using namespace detail;

namespace {

Array distinct(Array x, bool assume_unique) {
  return assume_unique ? ravel(std::move(x)) : unique_values(std::move(x), {.equal_nan = true});
}

/// The values of both sets in order, so that those that they share come twice in a row.
Array merged(Array a, Array b, bool assume_unique) {
  return sort(concat({distinct(std::move(a), assume_unique), distinct(std::move(b), assume_unique)}));
}

Array equals_next(const Array& sorted) { return sorted[Slice{0, -1}] == sorted[Slice{1}]; }

/// Whether the two would be joined as floats, which cannot tell large integers apart.
bool have_no_common_integer(const Array& a, const Array& b) {
  return is_integer(a.dtype()) && is_integer(b.dtype()) && is_inexact(result_type(a.dtype(), b.dtype()));
}

}  // namespace

Array lexsort(const std::vector<Array>& keys, std::int64_t axis) {
  if (keys.empty()) fail<TypeError>("lexsort: it needs at least one key");
  const Shape& shape = keys[0].shape();
  for (const Array& key : keys) {
    if (key.shape() != shape)
      fail<ShapeError>("lexsort: the keys have shapes {} and {}", to_string(shape), to_string(key.shape()));
  }
  if (shape.empty() && (axis == 0 || axis == -1)) return zeros({}, int64, keys[0].device());
  Array order = argsort(keys[0], {.axis = axis});
  for (std::size_t i = 1; i < keys.size(); ++i)
    order = take_along_axis(order, argsort(take_along_axis(keys[i], order, axis), {.axis = axis}), axis);
  return order;
}

Array sort_complex(Array x) {
  const DType own = x.dtype();
  const bool is_narrow = own == complex64 || (is_integer(own) && itemsize(own) <= 2);
  return in_dtype(sort(std::move(x)), is_narrow ? complex64 : complex128);
}

Array union1d(Array a, Array b) {
  return distinct(concat({ravel(std::move(a)), ravel(std::move(b))}), false);
}

Array intersect1d(Array a, Array b, bool assume_unique) {
  if (have_no_common_integer(a, b))
    return intersect1d_with_indices(std::move(a), std::move(b), assume_unique).values;
  const Array both = merged(std::move(a), std::move(b), assume_unique);
  return both[Slice{0, -1}][equals_next(both)];
}

Intersection intersect1d_with_indices(Array a, Array b, bool assume_unique) {
  const bool is_mixed = have_no_common_integer(a, b);
  const auto with_places = [&](Array& x) {
    UniqueAll found;
    if (assume_unique) {
      found.values = ravel(x);
      found.indices = arange(x.size(), int64, x.device());
    } else {
      found = unique_all(std::move(x), {.equal_nan = true});
    }
    if (!is_mixed) return std::pair(found.values, found.indices);
    // Only what both dtypes hold can be shared.
    const Array fits = found.values >= 0 && found.values <= INT64_MAX;
    return std::pair(astype(found.values[fits], int64), found.indices[fits]);
  };
  const auto [first, first_places] = with_places(a);
  const auto [second, second_places] = with_places(b);
  const Array both = concat({first, second});
  const Array order = argsort(both);
  const Array sorted = take(both, order);
  const Array places = take(concat({first_places, second_places}), order);
  // The sort is stable, so of two equal values the first is that of `a`.
  const Array shared = nonzero(equals_next(sorted))[0];
  return {take(sorted, shared), take(places, shared), take(places, shared + 1)};
}

Array setdiff1d(Array a, Array b, bool assume_unique) {
  const Array values = distinct(std::move(a), assume_unique);
  return values[!isin(values, std::move(b))];
}

Array setxor1d(Array a, Array b, bool assume_unique) {
  Array both = merged(std::move(a), std::move(b), assume_unique);
  if (both.size() == 0) return both;
  const Array repeats = pad(equals_next(both), 1, {.value = false});
  return both[!(repeats[Slice{0, -1}] || repeats[Slice{1}])];
}

}  // namespace trine
