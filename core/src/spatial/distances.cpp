#include <cmath>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/kernel.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/spatial.hpp>

#include "array/routine.hpp"
#include "array/transfer.hpp"
#include "base/fail.hpp"

namespace trine::spatial {

using namespace detail;

namespace {

static_assert(static_cast<int>(Metric::cosine) == TRINE_METRIC_COSINE,
              "the metrics are in the routine's order");

void require_points(const Array& points, const char* operation) {
  if (points.ndim() != 2)
    fail<ShapeError>("{}: points must have shape (count, coordinates), not {}", operation,
                     to_string(points.shape()));
  if (is_complex(points.dtype())) fail<TypeError>("{}: not defined for {}", operation, name(points.dtype()));
}

std::int64_t pairs_among(std::int64_t count, const char* operation) {
  return checked_bytes({count, std::max<std::int64_t>(count - 1, 0)}, 1, operation) / 2;
}

/// What gives each point a length of 1.
Array unit_factors(const Array& points) {
  if (points.dtype() == float32) return 1 / sqrt(sum(square(astype(points, float64)), 1));
  const Array largest = max(abs(points), 1, {.keepdims = true});
  return 1 / sqrt(sum(square(points / largest), 1)) / squeeze(largest, 1);
}

/// Without others, between the points themselves, condensed.
Array measure(Array points, std::optional<Array> others, Metric metric, const char* operation) {
  const DType dtype = computed_in(average_of(result_type(points.dtype(), others.value_or(points).dtype())));
  const std::int64_t rows = points.shape()[0];
  const std::int64_t columns = others.value_or(points).shape()[0];
  const std::int64_t depth = points.shape()[1];
  const Shape shape = others ? Shape{rows, columns} : Shape{pairs_among(rows, operation)};
  if (depth == 0) return full(shape, metric == Metric::cosine ? NAN : 0.0, dtype, points.device());
  Array result = fresh(shape, dtype, points, operation);
  if (result.size() == 0) return result;

  const Array first = dense(std::move(points), dtype, operation);
  const Array second = others ? dense(*std::move(others), dtype, operation) : first;
  const Array first_factors = metric == Metric::cosine ? unit_factors(first) : Array();
  const Array second_factors =
      metric == Metric::cosine && shape.size() == 2 ? unit_factors(second) : first_factors;
  trine_routine_call call = routine_call(TRINE_ROUTINE_DISTANCES, dtype);
  call.distances = {rows, columns, depth, static_cast<std::uint32_t>(metric), shape.size() == 1};
  run_routine(call, {first, second, first_factors, second_factors}, {result}, operation);
  return result;
}

Traced condensed_place(const Traced& row, const Traced& column, const Traced& count) {
  return row * count + column - ((row + 1) * (row + 2) >> 1);
}

Array to_matrix(const Array& distances, const char* operation) {
  static const auto expand =
      kernel("squareform",
             [](auto row, auto column, auto condensed, auto count) {
               const Traced place = condensed_place(minimum(row, column), maximum(row, column), count);
               return where(row == column, astype(0, condensed.dtype()), condensed(maximum(place, 0)));
             },
             {.checks = false, .frozen = true});
  const auto count = static_cast<std::int64_t>(std::sqrt(2 * static_cast<double>(distances.size()))) + 1;
  if (pairs_among(count, operation) != distances.size())
    fail<ShapeError>("{}: no number of points has {} pairs", operation, distances.size());
  if (count == 1) return zeros({1, 1}, distances.dtype(), distances.device());
  return expand({count, count}, distances, count);
}

Array to_condensed(const Array& matrix, const char* operation) {
  static const auto condense =
      kernel("squareform",
             [](auto row, auto column, auto square, auto condensed) {
               if_(row < column,
                   [&] { condensed(condensed_place(row, column, square.shape(0))) = square(row, column); });
             },
             {.checks = false, .frozen = true});
  Array result = fresh({pairs_among(matrix.shape()[0], operation)}, matrix.dtype(), matrix, operation);
  if (result.size() > 0) condense(matrix.shape(), matrix, result);
  return result;
}

}  // namespace

Array pdist(Array points, Metric metric) {
  require_points(points, "pdist");
  return measure(std::move(points), std::nullopt, metric, "pdist");
}

Array cdist(Array points, Array others, Metric metric) {
  constexpr const char* operation = "cdist";
  require_points(points, operation);
  require_points(others, operation);
  require_same_device(points, others, operation);
  if (points.shape()[1] != others.shape()[1]) {
    fail<ShapeError>("{}: the points of shapes {} and {} have different numbers of coordinates", operation,
                     to_string(points.shape()), to_string(others.shape()));
  }
  return measure(std::move(points), std::move(others), metric, operation);
}

Array squareform(Array distances, SquareformOptions options) {
  constexpr const char* operation = "squareform";
  const Array given = consume(distances);
  if (given.ndim() == 1) return to_matrix(given, operation);
  if (given.ndim() != 2 || given.shape()[0] != given.shape()[1])
    fail<ShapeError>("{}: shape {} is neither 1-d nor square", operation, to_string(given.shape()));
  if (options.checks && !array_equal(given, transpose(given), true))
    fail<ValueError>("{}: the matrix is not symmetric", operation);
  if (options.checks && assume(any(diag(given)))) fail<ValueError>("{}: the diagonal is not zero", operation);
  return to_condensed(given, operation);
}

}  // namespace trine::spatial
