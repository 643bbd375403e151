// The squared distance separates: along each axis in turn, an element takes the least of `cost[j] + (i -
// j)^2` over its line. The best j never falls as i rises. So every eighth element is solved first, in the
// same way, and those between two of them search only between their answers. All the elements of a level are
// independent.
#include <cmath>
#include <limits>
#include <utility>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/reduction.hpp>

#include "array/orders.hpp"
#include "array/routine.hpp"
#include "ndimage/arguments.hpp"
#include "ndimage/launch.hpp"

namespace trine::ndimage {

using namespace detail;
using std::int64_t;

namespace {

constexpr const char* operation = "distance_transform_edt";
constexpr int64_t radix = 8;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// The result of one axis, as (outer, length, inner).
struct Sweep {
  Array least;
  Array nearest;
};

/// Along the first axis the costs are 0 or infinity, so a scan each way finds the nearest zero.
Sweep first_sweep(const Array& mask, double spacing) {
  constexpr int64_t far = int64_t{1} << 40;
  const Device device = mask.device();
  const Array places = reshape(arange(mask.shape()[1], int64, device), {1, -1, 1});
  // If there is no zero at all, SciPy measures from the place before the first element.
  const Array has_stand_in = all(mask) && arange(mask.shape()[2], int64, device) == 0;
  const Array before = cumulative_max(where(mask, where(has_stand_in, -1, -far), places), 1);
  const Array after = flip(cumulative_min(where(flip(mask, 1), far, flip(places, 1)), 1), 1);
  const Array nearest = where(places - before <= after - places, before, after);
  return {where(abs(nearest) == far, infinity, square((places - nearest) * spacing)), astype(nearest, int32)};
}

/// Solves the places `(k + 1) * stride - 1`, other than those of the levels above.
void solve_level(const Sweep& sweep, const Array& all_costs, double axis_spacing, int64_t stride) {
  Launch launch(operation, points_along(all_costs.shape(), all_costs.shape()[1] / stride));
  const Parameter costs = launch.pass(all_costs);
  const Parameter least = launch.pass(sweep.least);
  const Parameter nearest = launch.pass(sweep.nearest);
  const Parameter spacing = launch.pass(axis_spacing);
  const Parameter step = launch.pass(stride);

  launch.run_for_effect([&](const Position& at) {
    const auto place = [&](const Traced& j) { return on_line(at, j); };
    const Traced phase = (at[1] + 1) & (radix - 1);
    if_(phase == 0, [] { return_(); });
    const Traced i = astype((at[1] + 1) * *step - 1, int32);
    const auto squared_gap = [&](const Traced& j) { return square(astype(i - j, float64) * *spacing); };

    Traced low = var(0, int32);
    Traced high = var(costs.extent(1) - 1, int32);
    const Traced before = i - phase * *step;
    const Traced after = astype(before, int64) + radix * *step;
    if_(before >= 0, [&] { low = nearest[place(before)]; });
    if_(after < costs.extent(1), [&] { high = nearest[place(after)]; });
    // Rounding may have put two answers that are all but equal in the wrong order.
    const Traced first = minimum(low, high);
    const Traced last = maximum(low, high);

    const auto total_at = [&](const Traced& j) { return costs[place(j)] + squared_gap(j); };
    const Traced start = clip(i, first, last);
    Traced best = var(total_at(start), float64);
    Traced choice = var(start, int32);
    // Each search ends where the gap alone is too long. Of equals, the first wins.
    for (const int direction : {-1, 1}) {
      Traced j = var(start + direction, int32);
      while_([&] { return (direction < 0 ? j >= first : j <= last) && squared_gap(j) <= best; },
             [&] {
               const Traced total = total_at(j);
               const Traced is_better = direction < 0 ? total <= best : total < best;
               choice = where(is_better, j, choice);
               best = where(is_better, total, best);
               j = j + direction;
             });
    }
    nearest.element(place(i)) = choice;
    least.element(place(i)) = best;
  });
}

Sweep later_sweep(const Array& costs, double spacing) {
  Sweep sweep{fresh(costs.shape(), float64, costs, operation), fresh(costs.shape(), int32, costs, operation)};
  int64_t stride = 1;
  while (stride * radix <= costs.shape()[1]) stride *= radix;
  for (; stride > 0; stride /= radix) solve_level(sweep, costs, spacing, stride);
  return sweep;
}

}  // namespace

Distances distance_transform_edt(Array input, const DistanceOptions& options) {
  const Shape shape = input.ndim() == 0 ? Shape(1) : input.shape();
  const std::vector<double> spacings = each_of(options.sampling, shape.size(), "sampling", operation);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!std::isfinite(spacings[axis]))
      fail<ValueError>("{}: sampling cannot be {}", operation, spacings[axis]);
    if (shape[axis] >= INT32_MAX)
      fail<ShapeError>("{}: an axis of shape {} is too long for int32", operation, to_string(shape));
  }
  const Device device = input.device();
  if (input.size() == 0) {
    const Array none = zeros(joined(shape.size(), shape), int32, device);
    return {zeros(shape, float64, device), options.return_indices ? std::optional(none) : std::nullopt};
  }

  Array costs = row_major(as_mask(std::move(input)));

  std::vector<Array> indices;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    costs = reshape(std::move(costs), around_axis(shape, axis));
    const Sweep sweep = (axis == 0 ? first_sweep : later_sweep)(costs, spacings[axis]);
    costs = sweep.least;
    if (!options.return_indices) continue;
    const Array nearest = reshape(sweep.nearest, shape);
    for (Array& earlier : indices)
      earlier = take_along_axis(std::move(earlier), nearest, static_cast<int64_t>(axis));
    indices.push_back(nearest);
  }
  return {sqrt(reshape(std::move(costs), shape)),
          options.return_indices ? std::optional(stack(std::move(indices))) : std::nullopt};
}

}  // namespace trine::ndimage
