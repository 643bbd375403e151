#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/sorting.hpp>
#include <trine/summaries.hpp>

#include "array/transfer.hpp"
#include "base/fail.hpp"
#include "ops/apply.hpp"
#include "ops/axis_views.hpp"

namespace trine {

using namespace detail;

namespace {

using Range = std::optional<std::pair<Scalar, Scalar>>;

Array edges_for(const Array& values, Operand& bins, const Range& range) {
  if (const std::optional<Scalar>& count = Access::scalar(bins)) {
    if (!is_integer(count->dtype())) fail<TypeError>("histogramdd: the number of bins must be an integer");
    // The extremes have the same edges as the data, and take no time to count.
    Array extremes =
        range || values.size() == 0 ? zeros(0, float64, values.device()) : stack({min(values), max(values)});
    return histogram(std::move(extremes), static_cast<std::int64_t>(count->integer_bits()), {.range = range})
        .edges;
  }
  const Array& edges = Access::array(bins);
  if (edges.ndim() != 1 || edges.size() == 0)
    fail<ShapeError>("histogramdd: the edges' shape {} must be 1-d, and not empty", to_string(edges.shape()));
  refuse_if<ValueError>(any(edges[Slice{0, -1}] > edges[Slice{1}]), "histogramdd", "the edges must increase");
  return edges;
}

Histogramdd count_points(const std::vector<Array>& coordinates, std::vector<Operand>& bins,
                         const HistogramddOptions& options) {
  constexpr const char* operation = "histogramdd";
  const std::size_t rank = coordinates.size();
  if (rank == 0 || bins.size() != rank || (!options.range.empty() && options.range.size() != rank))
    fail<ShapeError>("{}: the bins, and any ranges, must be one for each of {} dimensions", operation, rank);
  Histogramdd result;
  Shape slots;  // Each axis has one more at either end, for the points outside its edges.
  Array places = zeros({}, int64, coordinates[0].device());
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const Array& values = coordinates[axis];
    working_dtype(Takes::ordered, values.dtype(), operation);
    const Array edges = edges_for(values, bins[axis], options.range.empty() ? Range() : options.range[axis]);
    slots.push_back(edges.size() + 1);
    places =
        std::move(places) * slots[axis] + (searchsorted(edges, values, Side::right) - (values == edges[-1]));
    result.edges.push_back(edges);
  }
  const std::int64_t size = checked_bytes(slots, 1, operation);
  const std::vector<Index> inside(rank, Slice{1, -1});
  result.counts = astype(reshape(bincount(std::move(places), options.weights, size), slots)[inside], float64);
  if (!options.density) return result;
  const Array total = sum(result.counts);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const Shape shape = joined(slots[axis] - 2, Shape::filled(rank - 1 - axis, 1));
    result.counts = std::move(result.counts) / reshape(diff(result.edges[axis]), shape);
  }
  result.counts = std::move(result.counts) / total;
  return result;
}

/// The totals of the weights have the shape of the means only if the weights have that of the array.
WeightedAverage weighted_mean(Array x, const Array& given, const AverageOptions& options) {
  const DType dtype = result_type(average_of(x.dtype()), given.dtype());
  const Array weights = in_dtype(weights_over(x, given, options.axis, "average"), dtype);
  const Array total = sum(weights, options.axis, {.keepdims = options.keepdims});
  Array means = sum(std::move(x) * weights, options.axis, {.keepdims = options.keepdims}) / total;
  refuse_if<ValueError>(any(total == 0), "average", "the weights sum to zero");
  return {std::move(means), total};
}

}  // namespace

Array average(Array x, const AverageOptions& options) {
  if (options.weights) return weighted_mean(std::move(x), *options.weights, options).average;
  return mean(std::move(x), options.axis, {.keepdims = options.keepdims});
}

WeightedAverage average_with_total(Array x, const AverageOptions& options) {
  if (options.weights) {
    const auto [means, total] = weighted_mean(std::move(x), *options.weights, options);
    return {means, copy(broadcast_to(total, means.shape()))};
  }
  const auto size = static_cast<double>(x.size());
  const Array means = average(std::move(x), options);
  return {means, full_like(means, means.size() == 0 ? 0 : size / static_cast<double>(means.size()))};
}

Array ptp(Array x, const Axes& axes, ReduceOptions options) {
  const Array values = consume(x);
  return max(values, axes, options) - min(values, axes, options);
}

Array corrcoef(Array x, const CovarianceOptions& options) {
  const Array covariances = cov(std::move(x), options);
  if (covariances.ndim() == 0) return divide(covariances, covariances);
  const Array deviations = sqrt(real(diag(covariances)));
  const Array ratios = covariances / expand_dims(deviations, 1) / deviations;
  // Rounding can take a ratio past 1.
  if (!is_complex(ratios.dtype())) return clip(ratios, -1, 1);
  return make_complex(clip(real(ratios), -1, 1), clip(imag(ratios), -1, 1));
}

Array digitize(Array x, Array edges, bool right) {
  constexpr const char* operation = "digitize";
  working_dtype(Takes::ordered, result_type(x.dtype(), edges.dtype()), operation);
  require_vector(edges.shape(), operation);
  const Side side = right ? Side::left : Side::right;
  const Array earlier = edges[Slice{0, -1}];
  const Array later = edges[Slice{1}];
  if (assume(all(earlier <= later || isnan(later))))
    return searchsorted(std::move(edges), std::move(x), side);
  refuse_if<ValueError>(!all(earlier >= later || isnan(earlier)), operation, "the edges must rise or fall");
  return edges.size() - searchsorted(flip(edges), std::move(x), side);
}

Histogramdd histogramdd(Array sample, std::vector<Operand> bins, const HistogramddOptions& options) {
  if (sample.ndim() > 2)
    fail<ShapeError>("histogramdd: shape {} has more than two axes", to_string(sample.shape()));
  if (sample.ndim() < 2) sample = expand_dims(ravel(std::move(sample)), 1);
  return count_points(unstack(sample, 1), bins, options);
}

Histogramdd histogram2d(Array x, Array y, std::vector<Operand> bins, const HistogramddOptions& options) {
  if (x.ndim() != 1 || x.shape() != y.shape())
    fail<ShapeError>("histogram2d: shapes {} and {} must be 1-d and equal", to_string(x.shape()),
                     to_string(y.shape()));
  const DType dtype = result_type(x.dtype(), y.dtype());
  return count_points({in_dtype(std::move(x), dtype), in_dtype(std::move(y), dtype)}, bins, options);
}

}  // namespace trine
