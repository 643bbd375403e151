// Selection by sampling, after Floyd and Rivest. A sorted sample gives two pivots that closely enclose each
// wanted rank. A counting sort groups the elements by where they lie among the pivots, and only a window
// around each rank is then sorted.
#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/kernel.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/sorting.hpp>

#include "array/orders.hpp"
#include "array/routine.hpp"
#include "array/transfer.hpp"
#include "base/fail.hpp"
#include "ops/axis_views.hpp"
#include "ops/offsets.hpp"
#include "ops/sort_keys.hpp"

namespace trine {

using namespace detail;

namespace {

using std::int64_t;

// Each rank adds four groups, and four comparisons for every element.
constexpr int64_t most_ranks = 8;
// A smaller local array would lie in variables, among which the processor would have to guess.
constexpr int64_t most_groups = 65;
static_assert(4 * most_ranks + 1 <= most_groups);

struct Sampling {
  explicit Sampling(int64_t row_length)
      : length(row_length),
        step(std::max<int64_t>(std::llround(std::cbrt(static_cast<double>(length))), 1)),
        size(length / step),
        // This is five standard deviations of the median's rank in the sample.
        margin(static_cast<int64_t>(2.5 * std::sqrt(static_cast<double>(size))) + 1),
        reach(2 * margin * step) {}

  /// One in each step, at a place that no simple period in the data follows.
  Array positions(Device device) const {
    const Array numbers = arange(size, int64, device);
    const Array mixed = numbers * 0x1E3779B97F4A7C15;
    return numbers * step + (((mixed ^ (mixed >> 29)) * 0x3F58476D1CE4E5B9) >> 33) % step;
  }

  int64_t length;
  int64_t step;
  int64_t size;
  int64_t margin;  ///< From a rank to each of its pivots, in the sample.
  int64_t reach;   ///< From a rank to each end of its window, in the row.
};

/// A counting sort of each row's values by their groups, which are below `group_count`. Each point of the
/// kernels takes one piece of a row. A CPU's counters should lie in memory, and a GPU's in registers.
template <bool on_host>
Array grouped(const Array& values, const Array& groups, int64_t group_count) {
  const auto counters_for = []([[maybe_unused]] const auto& table) {
    if constexpr (on_host) {
      return local(most_groups, int64);
    } else {
      return local(table(0, 0).length(), int32);
    }
  };
  const auto for_piece = [](const Traced& piece, const Traced& step, const Traced& length, const auto& body) {
    for_(piece * step, minimum((piece + 1) * step, length), body);
  };
  static const auto count =
      kernel("partition",
             [=](auto row, auto piece, auto step, auto group_of, auto counts) {
               const TracedArray own = counters_for(counts);
               for_piece(piece, step, group_of.shape(1), [&](auto i) { own(group_of(row, i)) += 1; });
               for_(counts.shape(2), [&](auto group) { counts(row, piece, group) = own(group); });
             },
             {.checks = false, .frozen = true});
  static const auto distribute =
      kernel("partition",
             [=](auto row, auto piece, auto step, auto group_of, auto starts, auto source, auto result) {
               const TracedArray next = counters_for(starts);
               // A GPU's counters are narrow, so they count from the starts and do not hold them.
               if (on_host)
                 for_(starts.shape(2), [&](auto group) { next(group) = starts(row, piece, group); });
               for_piece(piece, step, group_of.shape(1), [&](auto i) {
                 const Traced group = group_of(row, i);
                 const Traced place = next(group)++;
                 result(row, on_host ? place : starts(row, piece, group) + place) = source(row, i);
               });
             },
             {.checks = false, .frozen = true});

  // A GPU needs many points. The sort is stable, so the result does not depend on this.
  const int64_t piece_length = on_host ? 1024 : 16;
  const int64_t rows = values.shape()[0];
  const int64_t pieces = (values.shape()[1] + piece_length - 1) / piece_length;
  const Array counts = fresh({rows, pieces, group_count}, int64, values, "partition");
  count({rows, pieces}, piece_length, groups, counts);
  const Array by_group = reshape(matrix_transpose(counts), {rows, -1});
  const Array starts = reshape(cumulative_sum(by_group, {.axis = 1}) - by_group, {rows, group_count, pieces});
  Array result = fresh(values.shape(), values.dtype(), values, "partition");
  distribute({rows, pieces}, piece_length, groups, matrix_transpose(starts), values, result);
  return result;
}

/// Partitions each row of a matrix. It gives nothing if a sample was too unlucky.
std::optional<Array> select_in_rows(const Array& rows, const Shape& ranks, const Sampling& sampling,
                                    Wanted wanted) {
  const Device device = rows.device();
  const auto column = [](const Array& matrix, int64_t place) {
    return along(matrix, 1, Slice{place, place + 1});
  };
  const Array sample = sort(sort_keys(gather_along_rows(
      rows, broadcast_to(sampling.positions(device), {rows.shape()[0], sampling.size}), "partition")));
  std::vector<Array> pivots;
  for (const int64_t rank : ranks) {
    for (const int64_t offset : {-sampling.margin, sampling.margin})
      pivots.push_back(
          column(sample, std::clamp<int64_t>(rank / sampling.step + offset, 0, sampling.size - 1)));
  }
  // The equals of a pivot are a group of their own, so ties cannot overfill a window.
  const auto groups_of = [&](Array elements) {
    const Array keys = sort_keys(std::move(elements));
    Array groups = zeros({}, uint8, device);
    for (const Array& pivot : pivots) groups = std::move(groups) + (keys >= pivot) + (keys > pivot);
    return groups;
  };
  const bool of_positions = wanted == Wanted::positions;
  const Array moved =
      of_positions ? broadcast_to(arange(sampling.length, int64, device), rows.shape()) : rows;
  const Array groups = groups_of(rows);
  Array result =
      (device.uses_host_memory() ? grouped<true> : grouped<false>)(moved, groups, 2 * std::ssize(pivots) + 1);

  const auto elements_of = [&](const Array& part) {
    return of_positions ? gather_along_rows(rows, part, "partition") : part;
  };
  Array is_settled = ones({}, bool_, device);
  for (const int64_t rank : ranks) {
    const int64_t begin = std::max<int64_t>(rank - sampling.reach, 0);
    const int64_t end = std::min(rank + sampling.reach, sampling.length);
    Array window = along(result, 1, Slice{begin, end});
    window.assign(of_positions ? gather_along_rows(window, argsort(elements_of(window)), "partition")
                               : sort(window));
    // The rank has its element if its whole group lay in the window, or has only one value.
    const Array element = elements_of(column(result, rank));
    Array fits = ones({}, bool_, device);
    for (const int64_t outside : {begin - 1, end}) {
      if (outside >= 0 && outside < sampling.length)
        fits = std::move(fits) && groups_of(elements_of(column(result, outside))) != groups_of(element);
    }
    for (const Array& pivot : pivots) fits = std::move(fits) || sort_keys(element) == pivot;
    is_settled = std::move(is_settled) && all(std::move(fits));
  }
  return assume(is_settled) ? std::optional(std::move(result)) : std::nullopt;
}

/// Nothing where the axis has to be sorted, or where that is as quick.
std::optional<Array> select_along(const Array& x, Shape ranks, int64_t axis, Wanted wanted,
                                  const char* operation) {
  const std::size_t place = checked_axis(axis, x.shape().size(), operation);
  if (x.size() == 0) return std::nullopt;
  const Sampling sampling(x.shape()[place]);
  for (int64_t& rank : ranks) {
    if (rank < -sampling.length || rank >= sampling.length)
      fail<ValueError>("{}: kth {} is out of range for an axis of size {}", operation, rank, sampling.length);
    rank += rank < 0 ? sampling.length : 0;
  }
  const auto count = static_cast<int64_t>(ranks.size());
  if (is_complex(x.dtype()) || itemsize(x.dtype()) <= 2 || count == 0 || count > most_ranks ||
      6 * count * sampling.reach > sampling.length)
    return std::nullopt;
  std::optional<Array> rows = select_in_rows(rows_behind(x, AxisSet{1} << place), ranks, sampling, wanted);
  if (!rows) return std::nullopt;
  return moveaxis(reshape(*std::move(rows), moveaxis(x, axis, -1).shape()), -1, axis);
}

}  // namespace

Array partition(Array x, const Shape& kth, int64_t axis) {
  std::optional<Array> selected = select_along(x, kth, axis, Wanted::elements, "partition");
  return selected ? with_order(*std::move(selected), order_of(x)) : sort(std::move(x), {.axis = axis});
}

Array argpartition(Array x, const Shape& kth, int64_t axis) {
  std::optional<Array> selected = select_along(x, kth, axis, Wanted::positions, "argpartition");
  return selected ? row_major(*std::move(selected)) : argsort(std::move(x), {.axis = axis});
}

}  // namespace trine
