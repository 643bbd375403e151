// Sparse matrices from diagonals, and Kronecker products.
#include <algorithm>
#include <numeric>
#include <utility>

#include <trine/elementwise.hpp>
#include <trine/reduction.hpp>

#include "base/fail.hpp"
#include "sparse/pattern.hpp"
#include "sparse/unchecked.hpp"

namespace trine::sparse {

using namespace detail;
using namespace detail::sparsity;

namespace {

using std::int64_t;

/// Where a diagonal lies in a matrix. Its length is negative if it lies outside.
struct Diagonal {
  Diagonal(const Shape& shape, int64_t offset)
      : top(std::max<int64_t>(-std::max(offset, -INT64_MAX), 0)),
        left(std::max<int64_t>(offset, 0)),
        length(std::min(shape[0] - top, shape[1] - left)) {}

  int64_t top;
  int64_t left;
  int64_t length;
};

/// The columns of the table that describes the diagonals to `fill_rows`.
enum Field : std::uint8_t { top_row, left_column, length, first_value, value_step, field_count };

/// The diagonals are in the order of their offsets. Each point works out where its row starts, and fills it.
/// There is a point for the end of the last row too.
Array fill_rows(int64_t rows, const Array& table, const Array& values, const Array& data,
                const Array& columns) {
  static const auto& fill = lasting_kernel(
      "diags_array", [](const Traced& row, const TracedArray& diagonals, const TracedArray& given,
                        const TracedArray& entries, const TracedArray& indices) {
        const auto field = [&](const Traced& diagonal, Field which) -> Traced {
          return diagonals(diagonal, static_cast<int>(which));
        };
        Traced start = var(0, int64);
        for_(diagonals.shape(0), [&](const Traced& diagonal) {
          start += clip(row - field(diagonal, top_row), 0, field(diagonal, length));
        });
        Traced entry = var(start, int64);
        for_(diagonals.shape(0), [&](const Traced& diagonal) {
          const Traced along = row - field(diagonal, top_row);
          if_(along >= 0 && along < field(diagonal, length), [&] {
            entries(entry) = given(field(diagonal, first_value) + along * field(diagonal, value_step));
            indices(entry) = field(diagonal, left_column) + along;
            entry += 1;
          });
        });
        return astype(start, indices.dtype());
      });
  return fill(rows + 1, table, values, data, columns);
}

}  // namespace

SparseArray diags_array(const std::vector<Array>& diagonals, const Shape& offsets,
                        const DiagsOptions& options) {
  constexpr const char* operation = "diags_array";
  if (diagonals.size() != offsets.size())
    fail<ValueError>("{}: there are {} diagonals, but {} offsets", operation, diagonals.size(),
                     offsets.size());
  if (diagonals.empty()) fail<ValueError>("{}: there must be at least one diagonal", operation);
  for (const Array& each : diagonals) {
    if (each.ndim() > 1)
      fail<ShapeError>("{}: a diagonal must be 1-d, not of shape {}", operation, to_string(each.shape()));
  }
  const int64_t side = diagonals[0].size() + std::abs(std::clamp(offsets[0], -INT64_MAX / 2, INT64_MAX / 2));
  const Shape shape = options.shape.value_or(Shape{side, side});
  require_sparse_shape(shape, operation);

  std::vector<std::size_t> order(offsets.size());
  std::iota(order.begin(), order.end(), 0);
  const auto offset_of = [&](std::size_t place) { return offsets[place]; };
  std::ranges::sort(order, {}, offset_of);
  if (const auto twice = std::ranges::adjacent_find(order, {}, offset_of); twice != order.end())
    fail<ValueError>("{}: offset {} is given twice", operation, offsets[*twice]);

  std::vector<int64_t> table;
  std::vector<Array> parts;
  int64_t given_count = 0;
  int64_t count = 0;
  for (const std::size_t place : order) {
    const Diagonal diagonal(shape, offsets[place]);
    const int64_t given = diagonals[place].size();
    if (diagonal.length < 0)
      fail<ValueError>("{}: offset {} is out of bounds for shape {}", operation, offsets[place],
                       to_string(shape));
    if (given != 1 && given < diagonal.length) {
      fail<ShapeError>("{}: the diagonal at offset {} has {} elements, but shape {} needs {}", operation,
                       offsets[place], given, to_string(shape), diagonal.length);
    }
    table.insert(table.end(),
                 {diagonal.top, diagonal.left, diagonal.length, given_count, given == 1 ? 0 : 1});
    parts.push_back(reshape(diagonals[place], given)[Slice{0, diagonal.length}]);
    given_count += parts.back().size();
    count += std::min(diagonal.length, INT64_MAX - count);
  }
  Array values = concat(std::move(parts));
  const DType dtype = options.dtype.value_or(computed_in(average_of(values.dtype())));
  values = in_dtype(std::move(values), dtype);
  const Device device = values.device();
  const Array data = empty(count, dtype, device);
  const Array columns = empty(count, index_dtype(shape, count), device);
  Array starts =
      fill_rows(shape[0], asarray(table.data(), {order.size(), static_cast<int>(field_count)}, device),
                values, data, columns);
  const SparseArray matrix = assemble(Format::csr, shape, data, std::move(starts), columns, true);
  return all(values).item<bool>() ? matrix : eliminate_zeros(matrix);
}

SparseArray eye_array(int64_t rows, std::optional<int64_t> columns, int64_t diagonal, DType dtype,
                      Device device) {
  const Shape shape{rows, columns.value_or(rows)};
  require_sparse_shape(shape, "eye_array");
  const Diagonal ones_at(shape, diagonal);
  if (ones_at.length < 0)
    fail<ValueError>("eye_array: offset {} is out of bounds for shape {}", diagonal, to_string(shape));
  const DType index = index_dtype(shape, ones_at.length);
  return assemble(Format::csr, shape, ones(ones_at.length, dtype, device),
                  clip(arange(rows + 1, index, device) - ones_at.top, 0, ones_at.length),
                  arange(ones_at.left, ones_at.left + ones_at.length, index, device), true);
}

SparseArray kron(const SparseArray& a, const SparseArray& b) {
  require_same_device(a.data(), b.data(), "kron");
  Shape shape = a.shape();
  for (const std::size_t axis : {0, 1}) {
    if (__builtin_mul_overflow(shape[axis], b.shape()[axis], &shape[axis]))
      fail<ShapeError>("kron: shapes {} and {} give too large a one", to_string(a.shape()),
                       to_string(b.shape()));
  }
  const auto column_of = [](Array x) { return consume(x)[{Slice{}, newaxis}]; };
  Array data = ravel(column_of(a.data()) * b.data());
  const DType index = index_dtype(shape, data.size());
  const auto positions = [&](Array outer, int64_t extent, Array inner) {
    return ravel(column_of(astype(std::move(outer), index)) * extent + astype(std::move(inner), index));
  };
  return assemble(Format::coo, shape, std::move(data), positions(a.row(), b.shape()[0], b.row()),
                  positions(a.col(), b.shape()[1], b.col()));
}

}  // namespace trine::sparse
