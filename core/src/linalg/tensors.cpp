#include <algorithm>
#include <limits>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/reduction.hpp>
#include <trine/tensors.hpp>

#include "base/fail.hpp"
#include "linalg/matrices.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// The cheapest way to bracket a product of matrices, by dynamic programming.
class Chain {
 public:
  explicit Chain(std::vector<Array> matrices)
      : matrices_(std::move(matrices)), splits_(matrices_.size() * matrices_.size()) {
    std::vector<double> costs(splits_.size());
    for (std::size_t last = 1; last < matrices_.size(); ++last) {
      for (std::size_t first = last; first-- > 0;) {
        const double results =
            static_cast<double>(rows_of(matrices_[first])) * static_cast<double>(columns_of(matrices_[last]));
        costs[at(first, last)] = infinity;
        for (std::size_t split = first; split < last; ++split) {
          const double cost = costs[at(first, split)] + costs[at(split + 1, last)] +
                              results * static_cast<double>(columns_of(matrices_[split]));
          if (cost >= costs[at(first, last)]) continue;
          costs[at(first, last)] = cost;
          splits_[at(first, last)] = split;
        }
      }
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than there are matrices.
  Array product(std::size_t first, std::size_t last) const {
    if (first == last) return matrices_[first];
    const std::size_t split = splits_[at(first, last)];
    return dot(product(first, split), product(split + 1, last));
  }

 private:
  std::size_t at(std::size_t first, std::size_t last) const { return first * matrices_.size() + last; }

  std::vector<Array> matrices_;
  std::vector<std::size_t> splits_;  ///< For each run of matrices, the last one of its left factor.
};

/// The extents of the first `count` axes, and those of the others.
std::pair<Shape, Shape> split_shape(const Shape& shape, std::int64_t count) {
  std::pair<Shape, Shape> parts;
  for (const std::int64_t extent : shape)
    (std::ssize(parts.first) < count ? parts.first : parts.second).push_back(extent);
  return parts;
}

Array as_square(Array a, const Shape& rows, const Shape& columns, const char* operation) {
  const std::int64_t side = element_count(rows);
  if (side != element_count(columns))
    fail<LinAlgError>("{}: shapes {} and {} differ in size", operation, to_string(rows), to_string(columns));
  return reshape(std::move(a), {side, side});
}

}  // namespace

Array inner(Array a, Array b) {
  if (a.ndim() == 0 || b.ndim() == 0) return dot(std::move(a), std::move(b));
  if (b.ndim() == 1 && a.shape()[a.shape().size() - 1] == b.size()) return dot(std::move(a), std::move(b));
  return tensordot(std::move(a), std::move(b), Shape(-1), Shape(-1));
}

Array vdot(Array a, Array b) {
  if (a.size() != b.size())
    fail<ShapeError>("vdot: shapes {} and {} differ in size", to_string(a.shape()), to_string(b.shape()));
  return vecdot(ravel(std::move(a)), ravel(std::move(b)));
}

Array kron(Array a, Array b) {
  const std::size_t rank = std::max(a.shape().size(), b.shape().size());
  const auto extents = [&](const Array& x) {
    return joined(Shape::filled(rank - x.shape().size(), 1), x.shape());
  };
  const Shape blocks = extents(a);
  const Shape block = extents(b);
  Shape outside;
  Shape inside;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    outside = joined(std::move(outside), {blocks[axis], 1});
    inside = joined(std::move(inside), {1, block[axis]});
  }
  Array products = reshape(std::move(a), outside) * reshape(std::move(b), inside);
  Shape shape = blocks;
  for (std::size_t axis = 0; axis < rank; ++axis) shape[axis] *= block[axis];
  return reshape(std::move(products), shape);
}

namespace linalg {

Array cond(Array x, const NormOrder& order) {
  const DType dtype = factor_dtype(x, "cond");
  if (rows_of(x) == 0 || columns_of(x) == 0)
    fail<LinAlgError>("cond: shape {} is empty", to_string(x.shape()));
  const Array matrices = in_dtype(std::move(x), dtype);
  const double power = order.number.value_or(order.name.empty() ? 2 : 0);
  Array ratio;
  if (power == 2 || power == -2) {
    // A matrix with NaN counts as zeros, whose ratio is NaN.
    const Array values = svdvals(where(any(isnan(matrices), {-2, -1}, {.keepdims = true}), 0, matrices));
    ratio = values[{ellipsis, power > 0 ? 0 : -1}] / values[{ellipsis, power > 0 ? -1 : 0}];
  } else {
    require_square(matrices, "cond");
    const Array inverses = solve_with_status(matrices, identities(matrices, rows_of(matrices), dtype)).result;
    // The nuclear norm would refuse the NaN that marks a singular matrix.
    const Array failed = any(isnan(inverses), {-2, -1});
    const Array usable = where(failed[{ellipsis, newaxis, newaxis}], 0, inverses);
    ratio = where(failed, std::numeric_limits<double>::quiet_NaN(),
                  matrix_norm(matrices, {.ord = order}) * matrix_norm(usable, {.ord = order}));
  }
  return where(isnan(ratio) && !any(isnan(matrices), {-2, -1}), infinity, ratio);
}

Array multi_dot(std::vector<Array> arrays) {
  const std::size_t count = arrays.size();
  if (count < 2) fail<ValueError>("multi_dot: it needs two or more arrays, and got {}", count);
  if (count == 2) return dot(std::move(arrays[0]), std::move(arrays[1]));
  Shape added;
  if (arrays.front().ndim() == 1) {
    arrays.front() = expand_dims(arrays.front(), 0);
    added.push_back(0);
  }
  if (arrays.back().ndim() == 1) {
    arrays.back() = expand_dims(arrays.back(), 1);
    added.push_back(1);
  }
  for (const Array& x : arrays) {
    if (x.ndim() != 2) fail<LinAlgError>("multi_dot: shape {} is not a matrix's", to_string(x.shape()));
  }
  return squeeze(Chain(std::move(arrays)).product(0, count - 1), added);
}

Array tensorinv(Array a, std::int64_t count) {
  if (count < 1) fail<ValueError>("tensorinv: the number of axes, {}, must be positive", count);
  const auto [rows, columns] = split_shape(a.shape(), count);
  return reshape(inv(as_square(std::move(a), rows, columns, "tensorinv")), joined(columns, rows));
}

Array tensorsolve(Array a, Array b, const Axes& axes) {
  if (const std::optional<Shape>& moved = axes.list()) {
    const std::size_t rank = a.shape().size();
    const Shape others =
        reduced_list(row_major_order(rank), checked_axes(*moved, rank, "tensorsolve"), false);
    a = permute_dims(std::move(a), joined(others, *moved));
  }
  const auto [rows, columns] = split_shape(a.shape(), b.ndim());
  return reshape(solve(as_square(std::move(a), rows, columns, "tensorsolve"), ravel(std::move(b))), columns);
}

}  // namespace linalg
}  // namespace trine
