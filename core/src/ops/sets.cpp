#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/error.hpp>
#include <trine/manipulation.hpp>
#include <trine/recording.hpp>
#include <trine/reduction.hpp>
#include <trine/sets.hpp>
#include <trine/sorting.hpp>

#include "array/orders.hpp"
#include "array/routine.hpp"
#include "ops/apply.hpp"
#include "ops/axis_views.hpp"
#include "ops/offsets.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr const char* operation = "unique";

/// The runs of equal elements in a sorted 1-d array, or of equal rows in a sorted matrix.
class Runs {
 public:
  Runs(Array sorted, UniqueOptions options)
      : sorted_(std::move(sorted)), begins_(ones(sorted_.shape()[0], bool_, sorted_.device())) {
    const Array earlier = sorted_[Slice{0, -1}];
    const Array later = sorted_[Slice{1}];
    if (sorted_.ndim() > 1) {
      begins_[Slice{1}] = any(earlier != later, 1);
    } else {
      begins_[Slice{1}] = options.equal_nan ? earlier != later && !isnan(earlier) : earlier != later;
    }
    starts_ = nonzero(begins_)[0];
  }

  Array first_of(Array per_element) const { return gather_at(std::move(per_element), starts_, operation); }
  Array values() const { return first_of(sorted_); }
  Array counts() const { return diff(concat({starts_, full(1, begins_.size(), int64, sorted_.device())})); }

  /// The number of each element's run, put back where `order` took the element from.
  Array inverse(const Array& order, const Shape& shape) const {
    const Array numbers = fresh(order.shape(), int64, order, operation);
    scatter_at(numbers, order, cumulative_sum(begins_) - 1, TRINE_UPDATE_STORE, operation);
    return reshape(numbers, shape);
  }

 private:
  Array sorted_;
  Array begins_;
  Array starts_;
};

bool compares_slices(const Array& x, const UniqueOptions& options) {
  if (options.axis) checked_axis(*options.axis, x.shape().size(), operation);
  return options.axis && x.ndim() > 1;
}

UniqueAll unique_slices(const Array& x, const UniqueOptions& options) {
  const std::int64_t axis = options.axis.value_or(0);
  const Array rows = rows_behind(x, ~(AxisSet{1} << checked_axis(axis, x.shape().size(), operation)));
  const Array order =
      rows.size() == 0 ? arange(rows.shape()[0], int64, x.device()) : lexsort(unstack(flip(rows, 1), 1));
  const Runs runs(take(rows, order, 0), options);
  const Array firsts = runs.first_of(order);
  return {take(x, firsts, axis), firsts, runs.inverse(order, order.shape()), runs.counts()};
}

/// `isin` by a table over the candidates' range, if they are many integers, and close enough for one.
std::optional<Array> look_up(const Array& sought, const Array& candidates) {
  const auto is_plain = [](DType dtype) { return is_integer(dtype) && dtype != uint64; };
  // The table's size would differ between the replays of a recording.
  if (!is_plain(sought.dtype()) || !is_plain(candidates.dtype()) || candidates.size() < 16 ||
      sought.size() + candidates.size() < 1 << 16 || recording::is_on())
    return std::nullopt;
  const auto ends = stack({min(candidates), max(candidates)}).to_vector<std::int64_t>();
  const std::uint64_t span = static_cast<std::uint64_t>(ends[1]) - static_cast<std::uint64_t>(ends[0]);
  if (std::cmp_greater(span / 4, sought.size() + candidates.size())) return std::nullopt;
  // The last entry stands for all that lies outside, since what is below wraps round to far above.
  const auto entry_of = [&](const Array& x) {
    return astype(minimum(astype(in_dtype(x, int64) - ends[0], uint64), span + 1), int64);
  };
  const Array table = zeros(span + 2, bool_, sought.device());
  scatter_at(table, entry_of(candidates), ones({}, bool_, sought.device()), TRINE_UPDATE_STORE, "isin");
  return row_major(gather_at(table, entry_of(sought), "isin"));
}

}  // namespace

Array unique_values(Array x, UniqueOptions options) {
  if (compares_slices(x, options)) return unique_slices(x, options).values;
  return Runs(sort(ravel(std::move(x))), options).values();
}

UniqueCounts unique_counts(Array x, UniqueOptions options) {
  if (compares_slices(x, options)) {
    UniqueAll all = unique_slices(x, options);
    return {std::move(all.values), std::move(all.counts)};
  }
  const Runs runs(sort(ravel(std::move(x))), options);
  return {runs.values(), runs.counts()};
}

UniqueInverse unique_inverse(Array x, UniqueOptions options) {
  UniqueAll all = unique_all(std::move(x), options);
  return {std::move(all.values), std::move(all.inverse_indices)};
}

UniqueAll unique_all(Array x, UniqueOptions options) {
  if (compares_slices(x, options)) return unique_slices(x, options);
  const Shape shape = x.shape();
  const Array flat = ravel(std::move(x));
  const Array order = argsort(flat);
  const Runs runs(gather_at(flat, order, operation), options);
  return {runs.values(), runs.first_of(order), runs.inverse(order, shape), runs.counts()};
}

Array isin(Operand elements, Operand candidates) {
  if (Access::scalar(elements) && Access::scalar(candidates))
    throw TypeError("isin: at least one operand must be an array");
  const Array either = Access::array(Access::scalar(elements) ? candidates : elements);
  const Array sought = exact_array_beside(elements, either, "isin");
  Array listed = ravel(exact_array_beside(candidates, either, "isin"));
  if (std::optional<Array> found = look_up(sought, listed)) return *std::move(found);
  const Array sorted = sort(std::move(listed));
  if (sorted.size() == 0) return zeros_like(sought, bool_);
  Array place = searchsorted(sorted, sought);
  // The search is exact where `==` would round.
  if (promotion_rounds(sorted.dtype(), sought.dtype()))
    return std::move(place) < searchsorted(sorted, sought, Side::right);
  return gather_at(sorted, minimum(std::move(place), sorted.size() - 1), "isin") == sought;
}

}  // namespace trine
