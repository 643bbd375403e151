// Sums over labelled objects, and their boxes.
#include <algorithm>
#include <deque>
#include <utility>

#include <trine/arrangement.hpp>
#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/reduction.hpp>
#include <trine/sorting.hpp>

#include "array/state.hpp"
#include "array/transfer.hpp"
#include "ndimage/neighbourhood.hpp"

namespace trine::ndimage {

using namespace detail;
using std::int64_t;

namespace {

/// What is summed beside the values: nothing, ones, or the values times each of their coordinates.
enum class Moments : std::uint8_t { none, count, position };

/// Rows of a table of totals. An element whose row is not from `first` to below `count` is left out.
struct Rows {
  Array of_elements;
  Array of_index;
  Array first;
  int64_t count;
};

Rows rows_for(const Array& labels, const Array& index) {
  // Labels usually count up from 1, and are then their own rows.
  const int64_t count = 2 * index.size() + 64;
  if (!is_inexact(labels.dtype()) && is_integer(index.dtype()) && assume(all(index >= 0 && index < count)))
    return {labels, index, in_dtype(min(index), int64), count};
  const Array sorted = sort(ravel(index));
  const Array found = minimum(searchsorted(sorted, labels), sorted.size() - 1);
  return {where(take(sorted, found) == labels, found, -1), searchsorted(sorted, index),
          zeros({}, int64, index.device()), sorted.size()};
}

/// A point goes through a segment of a line, and adds to the table only where the label changes.
void add_to_table(const Array& table, int64_t columns, const Array& x, const Rows& rows, Moments moments) {
  const int64_t length = segment_length(x.device());
  const Array lines = atleast_1d(x);
  Shape shape = lines.shape();
  const auto last = static_cast<int64_t>(shape.size()) - 1;
  shape[last] = (shape[last] + length - 1) / length;
  Launch launch("sum_labels", shape);
  launch.specialise(moments, columns, length);
  const Parameter values = launch.pass(lines);
  const Parameter row_of = launch.pass(broadcast_to(rows.of_elements, lines.shape()));
  const Parameter first = launch.pass(rows.first);
  const Parameter count = launch.pass(rows.count);
  const Parameter totals = launch.pass(table);
  launch.run_for_effect([&](const Position& at) {
    const Traced lowest = first[{}];
    Traced row = var(-1, int64);
    std::deque<Traced> sums;
    for (int64_t column = 0; column < columns; ++column) sums.emplace_back(var(0.0, float64).handle());
    const auto flush = [&] {
      if_(row >= lowest && row < *count, [&] {
        for (int64_t column = 0; column < columns; ++column)
          totals.element({row * columns + column}) += sums[column];
      });
    };
    const Traced start = at.back() * length;
    for_(start, minimum(start + length, values.extent(last)), [&](const Traced& i) {
      Position place = at;
      place.back() = i;
      const Traced own = astype(row_of[place], int64);
      if_(own != row, [&] {
        flush();
        row = own;
        for (Traced& sum : sums) sum = 0.0;
      });
      const Traced value = astype(values[place], float64);
      sums[0] += value;
      for (int64_t column = 1; column < columns; ++column) {
        if (moments == Moments::count) sums[column] += 1.0;
        if (moments == Moments::position) sums[column] += value * place[column - 1];
      }
    });
    flush();
  });
}

/// The sums of each label in the index: first that of the values, and then the moments.
std::vector<Array> sums_by_label(const Array& x, const Array& labels, const Array& index, Moments moments,
                                 const char* operation) {
  require_real(x.dtype(), "with several labels, the input", operation);
  const int64_t columns = 1 + (moments == Moments::position ? x.ndim() : (moments == Moments::count ? 1 : 0));
  if (index.size() == 0) return unstack(zeros(joined(index.shape(), columns), float64, x.device()), -1);
  const Rows rows = rows_for(labels, index);
  const Array table = zeros(rows.count * columns, float64, x.device());
  add_to_table(table, columns, x, rows, moments);
  return unstack(take(reshape(table, {rows.count, columns}), rows.of_index, 0), -1);
}

/// `sums_by_label` for one set of elements. The sum of the values then has the dtype that `sum` gives.
std::vector<Array> sums_where(const Array& x, const Array& is_chosen, Moments moments) {
  const Array chosen = where(is_chosen, x, zeros({}, x.dtype(), x.device()));
  std::vector sums{sum(chosen)};
  if (moments == Moments::count) sums.push_back(astype(sum(broadcast_to(is_chosen, x.shape())), float64));
  for (int64_t axis = 0; moments == Moments::position && axis < x.ndim(); ++axis) {
    const Array places = arange(x.shape()[axis], float64, x.device());
    sums.push_back(
        sum(chosen * reshape(places, joined(places.size(), Shape::filled(x.ndim() - 1 - axis, 1)))));
  }
  return sums;
}

std::vector<Array> sums_of(Array x, const std::optional<Array>& labels, const std::optional<Array>& index,
                           Moments moments, const char* operation) {
  if (!labels) return sums_where(x, ones({}, bool_, x.device()), moments);
  require_same_device(x, *labels, operation);
  require_real(labels->dtype(), "the labels", operation);
  const Shape shape = broadcast_pair(x.shape(), labels->shape(), operation);
  if (moments == Moments::position && shape != x.shape())
    fail<ShapeError>("{}: labels of shape {} do not broadcast to the input's, {}", operation,
                     to_string(labels->shape()), to_string(x.shape()));
  x = broadcast_to(std::move(x), shape);
  if (!index) return sums_where(x, *labels > 0, moments);
  require_same_device(x, *index, operation);
  require_real(index->dtype(), "the index", operation);
  return index->ndim() == 0 ? sums_where(x, *labels == *index, moments)
                            : sums_by_label(x, *labels, *index, moments, operation);
}

}  // namespace

Array sum_labels(Array input, const std::optional<Array>& labels, const std::optional<Array>& index) {
  return sums_of(std::move(input), labels, index, Moments::none, "sum_labels")[0];
}

Array mean(Array input, const std::optional<Array>& labels, const std::optional<Array>& index) {
  const std::vector<Array> sums = sums_of(std::move(input), labels, index, Moments::count, "mean");
  return sums[0] / sums[1];
}

Array center_of_mass(Array input, const std::optional<Array>& labels, const std::optional<Array>& index) {
  if (input.ndim() == 0) throw ShapeError("center_of_mass: the input must have at least one axis");
  const std::vector<Array> sums =
      sums_of(std::move(input), labels, index, Moments::position, "center_of_mass");
  return stack({sums.begin() + 1, sums.end()}, -1) / expand_dims(sums[0], -1);
}

// Each side of a box touches a corner: an element that has its label before it on no axis, or after it on
// none. So only those update the table.
Array find_objects(Array input, int64_t max_label) {
  constexpr const char* operation = "find_objects";
  if (is_inexact(input.dtype()))
    fail<TypeError>("{}: the labels must be integers, not {}", operation, name(input.dtype()));
  const Device device = input.device();
  const std::size_t rank = input.shape().size();
  if (max_label < 1) max_label = input.size() == 0 ? 0 : std::max<int64_t>(max(input).item<int64_t>(), 0);
  // The many corners of a large object would queue at its bounds, so the rows take turns at several copies.
  const int64_t copies = std::clamp<int64_t>(input.size() / 64 / (max_label + 1), 1, 32);
  const Array starts = full({copies, max_label, rank}, INT64_MAX, int64, device);
  const Array stops = zeros({copies, max_label, rank}, int64, device);
  const Window cross = cross_window(input, row_major_order(rank));
  const DType dtype = input.dtype();
  Neighbourhood around(operation, std::move(input), cross, {{Mode::constant}, 0}, dtype);
  const Parameter lows = around.launch().pass(starts);
  const Parameter highs = around.launch().pass(stops);
  around.launch().run_for_effect([&](const Position& at) {
    const Values near = around.gather_all(at);
    for (const bool is_stop : {false, true}) {
      Traced is_corner = near[0] > 0;
      for (std::size_t axis = 0; axis < rank; ++axis)
        is_corner = is_corner && near[2 * axis + (is_stop ? 2 : 1)] != near[0];
      if_(is_corner, [&] {
        const Traced row = astype(near[0], int64) - 1;
        if_(row >= 0 && row < lows.extent(1), [&] {
          for (std::size_t axis = 0; axis < rank; ++axis) {
            const Position cell{at[0] % lows.extent(0), row, astype(axis, int64)};
            is_stop ? atomic_max(highs.element(cell), at[axis] + 1)
                    : atomic_min(lows.element(cell), at[axis]);
          }
        });
      });
    }
  });
  const Array ends = max(stops, 0);
  return stack({minimum(min(starts, 0), ends), ends}, -1);
}

}  // namespace trine::ndimage
