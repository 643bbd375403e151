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

/// One axis. Its arrays are (outer, length, inner).
struct Sweep {
  Array costs;  ///< For the first axis it is the mask, whose true elements cost infinity.
  Array least;
  Array nearest;
  Array has_no_zero;
  double spacing;
  bool is_last;  ///< Then the root is taken.
};

/// Solves the places `(k + 1) * stride - 1`, other than those of the levels above.
void solve_level(const Sweep& sweep, int64_t stride) {
  const Shape& shape = sweep.costs.shape();
  // Neighbouring points are neighbours in memory, so a last axis of one element is left out.
  const bool has_inner = shape[2] > 1;
  Launch launch(operation, has_inner ? Shape{shape[0], shape[1] / stride, shape[2]}
                                     : Shape{shape[0], shape[1] / stride});
  launch.specialise(sweep.is_last);
  const Parameter costs = launch.pass(sweep.costs);
  const Parameter least = launch.pass(sweep.least);
  const Parameter nearest = launch.pass(sweep.nearest);
  const Parameter has_no_zero = launch.pass(sweep.has_no_zero);
  const Parameter spacing = launch.pass(sweep.spacing);
  const Parameter step = launch.pass(stride);
  const bool is_first = sweep.costs.dtype() == bool_;

  launch.run_for_effect([&](const Position& at) {
    const Traced column = has_inner ? at[2] : astype(0, int32);
    const auto place = [&](const Traced& j) { return Position{at[0], j, column}; };
    const Traced phase = (at[1] + 1) & (radix - 1);
    if_(phase == 0, [] { return_(); });
    const Traced i = astype((at[1] + 1) * *step - 1, int32);
    const auto squared_gap = [&](const Traced& j) { return square(astype(i - j, float64) * *spacing); };

    Traced low = var(0, int32);
    Traced high = var(costs.extent(1) - 1, int32);
    const Traced before = i - phase * *step;
    const Traced after = astype(before, int64) + radix * *step;
    if_(before >= 0, [&] { low = maximum(nearest[place(before)], 0); });
    if_(after < costs.extent(1), [&] { high = maximum(nearest[place(after)], 0); });
    // Rounding may have put two answers that are all but equal in the wrong order.
    const Traced first = minimum(low, high);
    const Traced last = maximum(low, high);

    const auto total_at = [&](const Traced& j) {
      const Traced cost = costs[place(j)];
      return is_first ? where(cost, infinity, squared_gap(j)) : cost + squared_gap(j);
    };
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
    // If there is no zero at all, SciPy measures from the place before the first element.
    if (is_first) {
      if_(has_no_zero[{}] && column == 0, [&] {
        choice = -1;
        best = squared_gap(choice);
      });
    }
    nearest.element(place(i)) = choice;
    least.element(place(i)) = sweep.is_last ? sqrt(best) : best;
  });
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
  const Array has_no_zero = all(costs);
  std::vector<Array> indices;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Shape folded{element_count(leading(shape, shape.size() - axis)), shape[axis], -1};
    costs = reshape(std::move(costs), folded);
    const Sweep sweep{costs,
                      fresh(costs.shape(), float64, costs, operation),
                      fresh(costs.shape(), int32, costs, operation),
                      has_no_zero,
                      spacings[axis],
                      axis + 1 == shape.size()};
    int64_t stride = 1;
    while (stride * radix <= shape[axis]) stride *= radix;
    for (; stride > 0; stride /= radix) solve_level(sweep, stride);
    costs = sweep.least;
    if (!options.return_indices) continue;
    const Array nearest = reshape(sweep.nearest, shape);
    for (Array& earlier : indices)
      earlier = take_along_axis(std::move(earlier), nearest, static_cast<int64_t>(axis));
    indices.push_back(nearest);
  }
  return {reshape(std::move(costs), shape),
          options.return_indices ? std::optional(stack(std::move(indices))) : std::nullopt};
}

}  // namespace trine::ndimage
