#include "linalg/tiny_systems.hpp"

#include <vector>

#include <trine/kernel.hpp>
#include <trine/manipulation.hpp>

#include "array/routine.hpp"
#include "linalg/matrices.hpp"

namespace trine::detail {
namespace {

constexpr int largest_side = 4;
// A smaller batch would not repay the kernel's compile.
constexpr std::int64_t least_batch = 256;

using Row = std::vector<Traced>;

/// Gaussian elimination of the first `rows.size()` columns. Returns the signed pivots.
Row eliminate(std::vector<Row>& rows) {
  Row pivots;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    Traced sign = var(1.0);
    for (std::size_t i = k + 1; i < rows.size(); ++i) {
      const Traced swaps = abs(rows[i][k]) > abs(rows[k][k]);
      sign = where(swaps, -sign, sign);
      for (std::size_t j = k; j < rows[k].size(); ++j) {
        const Traced upper = where(swaps, rows[i][j], rows[k][j]);
        rows[i][j] = where(swaps, rows[k][j], rows[i][j]);
        rows[k][j] = upper;
      }
    }
    pivots.push_back(sign * rows[k][k]);
    for (std::size_t i = k + 1; i < rows.size(); ++i) {
      const Traced factor = rows[i][k] / rows[k][k];
      for (std::size_t j = k + 1; j < rows[k].size(); ++j) rows[i][j] = rows[i][j] - factor * rows[k][j];
    }
  }
  return pivots;
}

/// Appends the columns of one matrix of a batch.
void append(std::vector<Row>& rows, const TracedArray& matrices, const Traced& index, int columns) {
  for (int i = 0; i < std::ssize(rows); ++i) {
    for (int j = 0; j < columns; ++j) rows[i].push_back(astype(matrices(index, i, j), float64));
  }
}

struct Solve {
  Traced operator()(const Traced& index, const TracedArray& matrices, const TracedArray& sides,
                    const TracedArray& unknowns) const {
    std::vector<Row> rows(side);
    append(rows, matrices, index, side);
    append(rows, sides, index, columns);
    Traced singular = var(false);
    for (const Traced& pivot : eliminate(rows)) singular = singular || pivot == 0;
    for (int i = side - 1; i >= 0; --i) {
      for (int j = side; j < side + columns; ++j) {
        for (int k = i + 1; k < side; ++k) rows[i][j] = rows[i][j] - rows[i][k] * rows[k][j];
        rows[i][j] = rows[i][j] / rows[i][i];
        unknowns(index, i, j - side) = rows[i][j];
      }
    }
    return astype(singular, int32);
  }

  int side;
  int columns;
};

struct Pivots {
  void operator()(const Traced& index, const TracedArray& matrices, const TracedArray& pivots) const {
    std::vector<Row> rows(side);
    append(rows, matrices, index, side);
    for (int k = 0; const Traced& pivot : eliminate(rows)) pivots(index, k++) = pivot;
  }

  int side;
  int columns;
};

/// The sizes are compiled in, so each pair has a kernel of its own.
template <class Body>
const Kernel<Body>& kernel_for(std::int64_t side, std::int64_t columns) {
  static const auto& kernels = *[] {
    auto* const all = new std::vector<Kernel<Body>>;
    for (int each = 0; each < largest_side * largest_side; ++each) {
      all->push_back(kernel("solve", Body{each / largest_side + 1, each % largest_side + 1},
                            {.checks = false, .frozen = true}));
    }
    return all;
  }();
  return kernels.at((side - 1) * largest_side + columns - 1);
}

Array as_one_batch(const Array& x) { return reshape(x, {-1, rows_of(x), columns_of(x)}); }

}  // namespace

bool are_tiny_systems(const Array& matrices, std::int64_t sides, DType dtype) {
  const auto is_tiny = [](std::int64_t extent) { return extent >= 1 && extent <= largest_side; };
  return !is_complex(dtype) && is_tiny(rows_of(matrices)) && is_tiny(sides) &&
         element_count(batch_of(matrices)) >= least_batch;
}

TinySolutions solve_tiny(const Array& matrices, const Array& sides, DType result) {
  const Shape batch = batch_of(matrices);
  Array unknowns = fresh(sides.shape(), result, matrices, "solve");
  Array statuses = kernel_for<Solve>(rows_of(sides), columns_of(sides))(
      element_count(batch), as_one_batch(matrices), as_one_batch(sides), as_one_batch(unknowns));
  return {std::move(unknowns), reshape(std::move(statuses), batch)};
}

Array tiny_pivots(const Array& matrices) {
  const Shape batch = batch_of(matrices);
  const Array pivots = fresh({element_count(batch), rows_of(matrices)}, float64, matrices, "det");
  kernel_for<Pivots>(rows_of(matrices), 1)(element_count(batch), as_one_batch(matrices), pivots);
  return reshape(pivots, joined(batch, rows_of(matrices)));
}

}  // namespace trine::detail
