// Long, narrow banded systems in parallel, by Wright's structured QR factorisation.
//
// With w diagonals beside the main one, take the rows and the unknowns in blocks of w, after putting as many
// zeros before the unknowns as there are lower diagonals. Block k of the rows then links only blocks k and k
// + 1 of the unknowns. Each point of a kernel takes a chunk of blocks, and eliminates the unknowns inside it.
// That leaves one block of rows, which links the chunk's two ends: a shorter system of the same form.
//
// The elimination is by Givens rotations. In this order of the unknowns, pivoting would let elements grow
// exponentially along a chunk, even for well-conditioned matrices.
#include "linalg/band_reduction.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include <trine/kernel.hpp>
#include <trine/linalg.hpp>
#include <trine/manipulation.hpp>

#include "array/routine.hpp"
#include "linalg/matrices.hpp"

namespace trine::detail {
namespace {

using std::int64_t;

constexpr int64_t chunk_blocks = 16;
constexpr const char* name = "solve_banded";

/// An equation while a kernel is traced: the coefficients of this block of unknowns, of the next, and of the
/// chunk's first, and then the right-hand side. Those that are known to be zero are missing, and cost
/// nothing.
using Row = std::vector<std::optional<Traced>>;

/// Makes the lower row's element in this column zero. Both have none before it.
void rotate(Row& upper, Row& lower, int64_t column) {
  if (!lower[column]) return;
  const Traced a = upper[column].value();
  const Traced b = lower[column].value();
  const Traced length = hypot(abs(a), abs(b));
  const Traced cosine = where(length == 0, 1, a / length);
  const Traced sine = where(length == 0, 0, b / length);
  upper[column].emplace(astype(length, a.dtype()));
  lower[column].reset();
  for (int64_t place = column + 1; place < std::ssize(upper); ++place) {
    const std::optional<Traced> p = upper[place];
    const std::optional<Traced> q = lower[place];
    if (!p && !q) continue;
    upper[place].emplace(!q ? conj(cosine) * *p
                            : (!p ? conj(sine) * *q : conj(cosine) * *p + conj(sine) * *q));
    lower[place].emplace(!q ? -(sine * *p) : (!p ? cosine * *q : cosine * *q - sine * *p));
  }
}

/// A point of the kernels. Each right-hand side has its own, and they all find the same rotations.
struct Point {
  Traced system;
  Traced side;
  Traced chunk;
};

/// One level's arrays. The chunks are the last axis, so that neighbouring points touch neighbouring elements.
template <class Elements>
struct Level {
  Elements factors;        ///< (systems, steps, w, 3 w, chunks): the rows that give the inner unknowns.
  Elements factor_sides;   ///< (systems, columns, steps, w, chunks)
  Elements reduced;        ///< (systems, w, 2 w, chunks): the shorter system.
  Elements reduced_sides;  ///< (systems, columns, w, chunks)
};

int64_t fixed_extent(const TracedArray& x, int64_t axis) { return tracing::fixed(x.shape(axis).handle()); }

/// `read(block, i, row)` fills in row i of a block.
template <class Read>
void eliminate_chunk(const Point& point, const Traced& blocks, const Level<TracedArray>& level,
                     const Read& read) {
  const int64_t w = fixed_extent(level.reduced, 1);
  const auto rows_of_block = [&](const Traced& block) {
    std::vector<Row> rows(w, Row(3 * w + 1));
    for (int64_t i = 0; i < w; ++i) read(block, i, rows[i]);
    return rows;
  };
  // These rows link the chunk's first block of unknowns to the latest.
  const TracedArray first = local({w, w}, level.reduced.dtype());
  const TracedArray latest = local({w, w}, level.reduced.dtype());
  const TracedArray sides = local(w, level.reduced.dtype());
  const auto keep = [&](const Row& row, int64_t i, int64_t start_of_first) {
    for (int64_t j = 0; j < w; ++j) {
      if (row[start_of_first + j]) first(i, j) = *row[start_of_first + j];
      if (row[w + j]) latest(i, j) = *row[w + j];
    }
    sides(i) = row.back().value();
  };
  const Traced start = point.chunk * chunk_blocks;
  const std::vector<Row> opening = rows_of_block(start);
  for (int64_t i = 0; i < w; ++i) keep(opening[i], i, 0);

  const auto take_block = [&](const Traced& step) {
    std::vector<Row> rows = rows_of_block(start + step + 1);
    for (int64_t i = 0; i < w; ++i) {
      Row& row = rows.emplace_back(3 * w + 1);
      for (int64_t j = 0; j < w; ++j) {
        row[j].emplace(latest(i, j));
        row[2 * w + j].emplace(first(i, j));
      }
      row.back().emplace(sides(i));
    }
    for (int64_t column = 0; column < w; ++column) {
      for (int64_t i = column + 1; i < 2 * w; ++i) rotate(rows[column], rows[i], column);
    }
    for (int64_t i = 0; i < w; ++i) {
      keep(rows[w + i], i, 2 * w);
      level.factor_sides(point.system, point.side, step, i, point.chunk) = rows[i].back().value();
    }
    if_(point.side == 0, [&] {
      for (int64_t i = 0; i < w; ++i) {
        for (int64_t j = i; j < 3 * w; ++j) {
          Traced& element = level.factors(point.system, step, i, j, point.chunk);
          rows[i][j] ? element = *rows[i][j] : element = 0;
        }
      }
    });
  };
  for_(level.factors.shape(1), [&](auto step) { if_(start + step + 1 < blocks, [&] { take_block(step); }); });

  for (int64_t i = 0; i < w; ++i) level.reduced_sides(point.system, point.side, i, point.chunk) = sides(i);
  if_(point.side == 0, [&] {
    for (int64_t i = 0; i < w; ++i) {
      for (int64_t j = 0; j < 2 * w; ++j)
        level.reduced(point.system, i, j, point.chunk) = j < w ? first(i, j) : latest(i, j - w);
    }
  });
}

/// Finds a chunk's unknowns from those at its ends. Both arrays of unknowns are (systems, columns, length).
void substitute_chunk(const Point& point, const Traced& blocks, const TracedArray& factors,
                      const TracedArray& factor_sides, const TracedArray& ends, const TracedArray& unknowns) {
  const int64_t w = fixed_extent(factors, 2);
  const Traced start = point.chunk * chunk_blocks;
  // They lie as the coefficients of a row do.
  const TracedArray known = local(3 * w, factors.dtype());
  const auto store = [&](const Traced& block, int64_t from) {
    for (int64_t i = 0; i < w; ++i) unknowns(point.system, point.side, block * w + i) = known(from + i);
  };
  for (int64_t i = 0; i < w; ++i) {
    known(w + i) = ends(point.system, point.side, (point.chunk + 1) * w + i);
    known(2 * w + i) = ends(point.system, point.side, point.chunk * w + i);
  }
  store(start, 2 * w);
  if_(start + chunk_blocks >= blocks, [&] { store(blocks, w); });
  const auto take_block = [&](const Traced& step) {
    for (int64_t i = w; i-- > 0;) {
      Traced rest = factor_sides(point.system, point.side, step, i, point.chunk);
      for (int64_t j = 3 * w - 1; j > i; --j)
        rest -= factors(point.system, step, i, j, point.chunk) * known(j);
      known(i) = rest / factors(point.system, step, i, i, point.chunk);
    }
    store(start + step + 1, 0);
    for (int64_t i = 0; i < w; ++i) known(w + i) = known(i);
  };
  for_(factors.shape(1) - 1, -1, -1,
       [&](auto step) { if_(start + step + 1 < blocks, [&] { take_block(step); }); });
}

constexpr KernelOptions options{.checks = false, .fma = true, .frozen = true};

void eliminate_bands(const Shape& points, int64_t blocks, const Level<Array>& level, const Array& bands,
                     const Array& sides, int64_t lower) {
  static const auto run = kernel(
      name,
      [](Traced system, Traced side, Traced chunk, Traced count, TracedArray ab, TracedArray b, Traced shift,
         TracedArray factors, TracedArray factor_sides, TracedArray reduced, TracedArray reduced_sides) {
        const int64_t w = fixed_extent(reduced, 1);
        const Traced n = ab.shape(2);
        const auto read = [&](const Traced& block, int64_t i, Row& row) {
          // Rows of the identity fill up the last block.
          const Traced number = block * w + i;
          for (int64_t j = i; j <= i + w; ++j) {
            const Traced column = block * w + j - shift;
            row[j].emplace(where(number < n && column >= 0 && column < n,
                                 ab(system, w + i - j, clip(column, 0, n - 1)),
                                 astype(column == number, ab.dtype())));
          }
          row.back().emplace(where(number < n, b(system, minimum(number, n - 1), side), 0));
        };
        eliminate_chunk({system, side, chunk}, count, {factors, factor_sides, reduced, reduced_sides}, read);
      },
      options);
  run(points, blocks, bands, sides, lower, level.factors, level.factor_sides, level.reduced,
      level.reduced_sides);
}

void eliminate_blocks(const Shape& points, int64_t blocks, const Level<Array>& level,
                      const Level<Array>& finer) {
  static const auto run = kernel(
      name,
      [](Traced system, Traced side, Traced chunk, Traced count, TracedArray a, TracedArray b,
         TracedArray factors, TracedArray factor_sides, TracedArray reduced, TracedArray reduced_sides) {
        const auto read = [&](const Traced& block, int64_t i, Row& row) {
          for (int64_t j = 0; j < 2 * fixed_extent(reduced, 1); ++j) row[j].emplace(a(system, i, j, block));
          row.back().emplace(b(system, side, i, block));
        };
        eliminate_chunk({system, side, chunk}, count, {factors, factor_sides, reduced, reduced_sides}, read);
      },
      options);
  run(points, blocks, finer.reduced, finer.reduced_sides, level.factors, level.factor_sides, level.reduced,
      level.reduced_sides);
}

}  // namespace

Array solve_by_reduction(linalg::Bandwidths widths, const Array& bands, const Array& sides) {
  static const auto substitute = kernel(
      name,
      [](Traced system, Traced side, Traced chunk, Traced count, TracedArray factors,
         TracedArray factor_sides, TracedArray ends, TracedArray unknowns) {
        substitute_chunk({system, side, chunk}, count, factors, factor_sides, ends, unknowns);
      },
      options);
  const int64_t w = widths.lower + widths.upper;
  const int64_t systems = sides.shape()[0];
  const int64_t columns = columns_of(sides);
  const auto make = [&](const Shape& shape) {
    return fresh(joined(systems, shape), sides.dtype(), sides, name);
  };

  std::vector<int64_t> blocks{(rows_of(sides) + w - 1) / w};
  std::vector<Level<Array>> levels;
  do {
    const int64_t count = blocks.back();
    const int64_t chunks = blocks.emplace_back((count + chunk_blocks - 1) / chunk_blocks);
    const int64_t steps = std::min(count, chunk_blocks) - 1;
    const Level<Array> level{make({steps, w, 3 * w, chunks}), make({columns, steps, w, chunks}),
                             make({w, 2 * w, chunks}), make({columns, w, chunks})};
    const Shape points{systems, columns, chunks};
    levels.empty() ? eliminate_bands(points, count, level, bands, sides, widths.lower)
                   : eliminate_blocks(points, count, level, levels.back());
    levels.push_back(level);
  } while (blocks.back() > 1);

  // Of the last two blocks of unknowns, those beyond the matrix are zero.
  const Array last = levels.back().reduced[{ellipsis, Slice{widths.lower, widths.lower + w}, 0}];
  const Array inner =
      linalg::solve_with_status(last, matrix_transpose(levels.back().reduced_sides[{ellipsis, 0}])).result;
  Array unknowns = pad(matrix_transpose(inner), {{0, 0}, {0, 0}, {widths.lower, widths.upper}});
  for (; !levels.empty(); levels.pop_back()) {
    const int64_t count = blocks[levels.size() - 1];
    const Array ends = std::exchange(unknowns, make({columns, (count + 1) * w}));
    substitute({systems, columns, blocks[levels.size()]}, count, levels.back().factors,
               levels.back().factor_sides, ends, unknowns);
  }
  return matrix_transpose(unknowns[{ellipsis, Slice{widths.lower, widths.lower + rows_of(sides)}}]);
}

}  // namespace trine::detail
