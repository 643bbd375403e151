// Arrays of indices: of grids, diagonals and triangles, and between flat positions and those along axes.
#include <algorithm>

#include <trine/creation.hpp>
#include <trine/indexing.hpp>
#include <trine/manipulation.hpp>

#include "array/orders.hpp"
#include "ops/index_ranges.hpp"
#include "ops/offsets.hpp"

namespace trine {

using namespace detail;

namespace {

Shape reversed(Shape list) {
  std::ranges::reverse(list);
  return list;
}

/// The rows and columns of a triangle's elements. Each row marks its first element, so that a running total
/// of the marks gives the rows with no mask and no division.
std::vector<Array> triangle_indices(std::int64_t rows, std::int64_t columns, std::int64_t diagonal,
                                    bool lower, Device device) {
  if (rows <= 0 || columns <= 0) return {empty(0, int64, device), empty(0, int64, device)};
  checked_bytes({rows, columns}, itemsize(int64), lower ? "tril_indices" : "triu_indices");
  const std::int64_t shift = std::clamp(diagonal, -rows, columns);
  // Only these rows have any elements.
  const std::int64_t first = lower ? std::max<std::int64_t>(-shift, 0) : 0;
  const std::int64_t end = lower ? rows : std::min(rows, columns - shift);
  if (first >= end) return {empty(0, int64, device), empty(0, int64, device)};
  const Array cuts = clip(arange(first, end, int64, device) + (shift + (lower ? 1 : 0)), 0, columns);
  const Array lengths = lower ? cuts : columns - cuts;
  const Array totals = cumulative_sum(lengths, {.include_initial = true});
  const Array starts = totals[Slice{0, -1}];
  const auto count = totals[-1].item<std::int64_t>();
  const Array marks = zeros(count, uint8, device);
  assign_at(marks, {totals[Slice{1, -1}]}, 1);
  const Array row = cumulative_sum(marks, {.dtype = int64});
  Array origins = gather_at(lower ? starts : starts - cuts, row, "tril_indices");
  return {first == 0 ? row : row + first, arange(count, int64, device) - std::move(origins)};
}

void require_matrix(const Array& x, const char* operation) {
  if (x.ndim() != 2) fail<ShapeError>("{}: shape {} is not a matrix's", operation, to_string(x.shape()));
}

}  // namespace

Array indices(const Shape& shape, DType dtype, Device device) {
  checked_bytes(shape, itemsize(dtype), "indices");
  if (shape.empty()) return empty({0}, dtype, device);
  std::vector<Array> vectors;
  for (const std::int64_t extent : shape) vectors.push_back(in_dtype(arange(extent, int64, device), dtype));
  return row_major(stack(meshgrid(std::move(vectors), Indexing::ij)));
}

std::vector<Array> ix_(std::vector<Array> vectors) {
  for (std::size_t axis = 0; axis < vectors.size(); ++axis) {
    Array& vector = vectors[axis];
    require_vector(vector.shape(), "ix_");
    if (vector.dtype() == bool_) vector = nonzero(std::move(vector))[0];
    Shape shape = Shape::filled(vectors.size(), 1);
    shape[axis] = vector.size();
    vector = reshape(std::move(vector), shape);
  }
  return vectors;
}

Array tri(std::int64_t rows, std::optional<std::int64_t> columns, std::int64_t diagonal, DType dtype,
          Device device) {
  // As in NumPy, a negative extent counts as 0.
  const Shape shape{std::max<std::int64_t>(rows, 0), std::max<std::int64_t>(columns.value_or(rows), 0)};
  return tril(ones(shape, dtype, device), diagonal);
}

Array diagflat(Array x, std::int64_t diagonal) { return diag(ravel(std::move(x)), diagonal); }

std::vector<Array> diag_indices(std::int64_t extent, std::int64_t ndim, Device device) {
  std::vector<Array> result(std::max<std::int64_t>(ndim, 0), arange(extent, int64, device));
  return result;
}

std::vector<Array> diag_indices_from(const Array& x) {
  if (x.ndim() < 2 || x.shape() != Shape::filled(x.shape().size(), x.shape()[0]))
    fail<ShapeError>("diag_indices_from: shape {} must have two or more equal extents", to_string(x.shape()));
  return diag_indices(x.shape()[0], x.ndim(), x.device());
}

std::vector<Array> tril_indices(std::int64_t rows, std::int64_t diagonal, std::optional<std::int64_t> columns,
                                Device device) {
  return triangle_indices(rows, columns.value_or(rows), diagonal, true, device);
}

std::vector<Array> triu_indices(std::int64_t rows, std::int64_t diagonal, std::optional<std::int64_t> columns,
                                Device device) {
  return triangle_indices(rows, columns.value_or(rows), diagonal, false, device);
}

std::vector<Array> tril_indices_from(const Array& x, std::int64_t diagonal) {
  require_matrix(x, "tril_indices_from");
  return tril_indices(x.shape()[0], diagonal, x.shape()[1], x.device());
}

std::vector<Array> triu_indices_from(const Array& x, std::int64_t diagonal) {
  require_matrix(x, "triu_indices_from");
  return triu_indices(x.shape()[0], diagonal, x.shape()[1], x.device());
}

std::vector<Array> detail::unravelled(Array positions, const Shape& shape) {
  std::vector<Array> result(shape.size());
  Array rest = consume(positions);
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    Array outer = floor_divide(rest, shape[axis]);
    result[axis] = std::move(rest) - outer * shape[axis];
    rest = std::move(outer);
  }
  if (!shape.empty()) result[0] = copy(std::move(rest));
  return result;
}

std::vector<Array> unravel_index(Array positions, const Shape& shape, FlatOrder order) {
  constexpr const char* operation = "unravel_index";
  if (shape.empty() && positions.ndim() > 0) throw ValueError("unravel_index: shape () takes a single index");
  Array flat =
      within_range(std::move(positions), checked_bytes(shape, 1, operation), IndexMode::raise, operation);
  if (order == FlatOrder::row_major) return unravelled(std::move(flat), shape);
  std::vector<Array> result = unravelled(std::move(flat), reversed(shape));
  std::ranges::reverse(result);
  return result;
}

Array ravel_multi_index(std::vector<Array> positions, const Shape& shape, const std::vector<IndexMode>& modes,
                        FlatOrder order) {
  constexpr const char* operation = "ravel_multi_index";
  const std::size_t rank = shape.size();
  checked_bytes(shape, 1, operation);
  if (positions.size() != rank)
    fail<ValueError>("{}: {} indices do not fit shape {}", operation, positions.size(), to_string(shape));
  if (modes.size() != 1 && modes.size() != rank)
    fail<ValueError>("{}: {} modes do not fit shape {}", operation, modes.size(), to_string(shape));
  positions = broadcast_arrays(std::move(positions));
  Array flat = zeros({}, int64, rank == 0 ? default_device() : positions[0].device());
  for (std::size_t step = 0; step < rank; ++step) {
    const std::size_t axis = order == FlatOrder::row_major ? step : rank - 1 - step;
    const IndexMode mode = modes[modes.size() == 1 ? 0 : axis];
    Array term = within_range(std::move(positions[axis]), shape[axis], mode, operation);
    flat = std::move(flat) * shape[axis] + std::move(term);
  }
  return flat;
}

}  // namespace trine
