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
#include <utility>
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
/// A point takes a tile of this many right-hand sides. Each tile finds the rotations anew, which gives a
/// short system with many sides enough points.
constexpr int64_t tile_sides = 16;
constexpr const char* name = "solve_banded";
constexpr KernelOptions options{.checks = false, .fma = true, .frozen = true};

/// A point's part of one level's rows, which are (steps + 1, w, 3 w + sides, points). Each step leaves the
/// rows that give one inner block of unknowns. The last slot has those that link the chunk's first block to
/// its latest. A row has the coefficients of this block, of the next and of the first, and then its sides.
struct Chunk {
  Chunk(const Traced& own_point, const TracedArray& level, const Traced& block_count,
        const Traced& side_count)
      : point(own_point),
        rows(level),
        blocks(block_count),
        steps(rows.shape(0) - 1),
        w(rows.shape(1)),
        chunks(floor_divide(blocks + (chunk_blocks - 1), chunk_blocks)),
        number(point % chunks),
        start(number * chunk_blocks),
        problem(floor_divide(point, chunks)),
        tiles(floor_divide(side_count + (tile_sides - 1), tile_sides)),
        system(floor_divide(problem, tiles)),
        first_side(problem % tiles * tile_sides),
        last_side(side_count - 1) {}

  Traced& at(const Traced& slot, const Traced& row, tracing::Use column) const {
    return rows(slot, row, Traced(column.value), point);
  }
  Traced side_count() const { return rows.shape(2) - 3 * w; }
  /// The last tile is filled up with copies of the last side.
  Traced side(const Traced& k) const { return minimum(first_side + k, last_side); }
  /// The last chunk may be short.
  Traced has(const Traced& step) const { return start + step + 1 < blocks; }

  Traced point;
  TracedArray rows;
  Traced blocks, steps, w, chunks, number, start;
  Traced problem;  ///< Counts the tiles of all the systems.
  Traced tiles, system, first_side, last_side;
};

/// Makes a row's element in this column zero, against that column's row of the step.
void rotate(const Chunk& chunk, const Traced& step, const Traced& column, const Traced& slot,
            const Traced& row) {
  // NOLINTBEGIN(performance-unnecessary-copy-initialization): a reference would read the element anew
  const Traced a = chunk.at(step, column, column);
  const Traced b = chunk.at(slot, row, column);
  const Traced length = hypot(abs(a), abs(b));
  const Traced cosine = where(length == 0, 1, a / length);
  const Traced sine = where(length == 0, 0, b / length);
  for_(column, chunk.rows.shape(2), [&](const Traced& j) {
    const Traced upper = chunk.at(step, column, j);
    const Traced lower = chunk.at(slot, row, j);
    chunk.at(step, column, j) = conj(cosine) * upper + conj(sine) * lower;
    chunk.at(slot, row, j) = cosine * lower - sine * upper;
  });
  // NOLINTEND(performance-unnecessary-copy-initialization)
}

/// `read(block, i, put)` calls `put(j, value)` for row i of a block, where j runs through the 2 w
/// coefficients and then the sides. Coefficients that it leaves out are zero. In a band, the first w are
/// upper triangular.
template <class Read>
void eliminate(const Chunk& chunk, bool is_band, const Read& read) {
  const Traced& w = chunk.w;
  const auto load = [&](const Traced& step) {
    // The chunk's first block goes straight to the last slot.
    const Traced slot = where(step < 0, chunk.steps, step);
    for_(w, [&](const Traced& i) {
      for_(3 * w, [&](const Traced& j) { chunk.at(slot, i, j) = 0; });
      read(chunk.start + step + 1, i, [&](const Traced& j, const Traced& value) {
        chunk.at(slot, i, where(j >= 2 * w, j + w, where(step < 0 && j < w, j + 2 * w, j))) = value;
      });
    });
  };
  const auto take_step = [&](const Traced& step) {
    load(step);
    for_(where(step < 0, 0, w), [&](const Traced& column) {
      for_(is_band ? w : column + 1, 2 * w, [&](const Traced& i) {
        rotate(chunk, step, column, where(i < w, step, chunk.steps), where(i < w, i, i - w));
      });
    });
    for_(w, [&](const Traced& i) {
      for_(w, [&](const Traced& j) {
        chunk.at(chunk.steps, i, j) = chunk.at(chunk.steps, i, w + j);
        chunk.at(chunk.steps, i, w + j) = 0;
      });
    });
  };
  for_(-1, chunk.steps, [&](const Traced& step) { if_(chunk.has(step), [&] { take_step(step); }); });
}

void eliminate_band(const Chunk& chunk, const TracedArray& ab, const TracedArray& b, const Traced& lower) {
  const Traced n = ab.shape(2);
  const Traced& w = chunk.w;
  eliminate(chunk, true, [&](const Traced& block, const Traced& i, const auto& put) {
    // Rows of the identity fill up the last block.
    const Traced row = block * w + i;
    for_(w + 1, [&](const Traced& j) {
      const Traced column = row + j - lower;
      put(i + j, where(row < n && column >= 0 && column < n, ab(chunk.system, w - j, clip(column, 0, n - 1)),
                       astype(column == row, ab.dtype())));
    });
    for_(chunk.side_count(), [&](const Traced& k) {
      put(2 * w + k, where(row < n, b(chunk.system, minimum(row, n - 1), chunk.side(k)), 0));
    });
  });
}

/// Each chunk of the finer level has left one block.
void eliminate_blocks(const Chunk& chunk, const TracedArray& finer) {
  const Traced& w = chunk.w;
  eliminate(chunk, false, [&](const Traced& block, const Traced& i, const auto& put) {
    for_(2 * w + chunk.side_count(), [&](const Traced& j) {
      const Traced source = where(j < w, j + 2 * w, where(j < 2 * w, j - w, j + w));
      put(j, finer(finer.shape(0) - 1, i, source, chunk.problem * chunk.blocks + block));
    });
  });
}

/// Finds a chunk's unknowns from those at its ends. Both arrays of unknowns are (systems, sides, length).
/// Each block also takes the place of its rows' side, where the next step finds it.
void substitute(const Chunk& chunk, const TracedArray& ends, const TracedArray& unknowns) {
  const Traced& w = chunk.w;
  const auto solve_side = [&](const Traced& side, const Traced& place) {
    for_(w, [&](const Traced& i) {
      const Traced first = ends(chunk.system, side, chunk.number * w + i);
      const Traced last = ends(chunk.system, side, (chunk.number + 1) * w + i);
      chunk.at(chunk.steps, i, 0) = first;
      chunk.at(chunk.steps, i, place) = last;
      unknowns(chunk.system, side, chunk.start * w + i) = first;
      if_(chunk.number == chunk.chunks - 1,
          [&] { unknowns(chunk.system, side, chunk.blocks * w + i) = last; });
    });
    const auto solve_row = [&](const Traced& step, const Traced& i) {
      auto rest = var(chunk.at(step, i, place));
      for_(w, [&](const Traced& j) {
        rest -= chunk.at(step, i, 2 * w + j) * chunk.at(chunk.steps, j, 0);
        rest -= chunk.at(step, i, w + j) * chunk.at(step + 1, j, place);
      });
      for_(i + 1, w, [&](const Traced& j) { rest -= chunk.at(step, i, j) * chunk.at(step, j, place); });
      const Traced unknown = rest / chunk.at(step, i, i);
      chunk.at(step, i, place) = unknown;
      unknowns(chunk.system, side, (chunk.start + step + 1) * w + i) = unknown;
    };
    for_(chunk.steps - 1, -1, -1, [&](const Traced& step) {
      for_(w - 1, -1, -1, [&](const Traced& i) {
        if_(
            chunk.has(step), [&] { solve_row(step, i); },
            [&] { chunk.at(step, i, place) = chunk.at(step + 1, i, place); });
      });
    });
  };
  for_(chunk.side_count(), [&](const Traced& k) {
    if_(chunk.first_side + k <= chunk.last_side, [&] { solve_side(chunk.side(k), 3 * w + k); });
  });
}

struct Level {
  int64_t blocks;
  int64_t points;
  Array rows;
};

}  // namespace

Array solve_by_reduction(linalg::Bandwidths widths, const Array& bands, const Array& sides) {
  static const auto reduce_band = kernel(
      name,
      [](auto point, auto rows, auto blocks, auto ab, auto b, auto lower) {
        eliminate_band({point, rows, blocks, b.shape(2)}, ab, b, lower);
      },
      options);
  static const auto reduce_blocks = kernel(
      name,
      [](auto point, auto rows, auto blocks, auto count, auto finer) {
        eliminate_blocks({point, rows, blocks, count}, finer);
      },
      options);
  static const auto expand = kernel(
      name,
      [](auto point, auto rows, auto blocks, auto ends, auto unknowns) {
        substitute({point, rows, blocks, ends.shape(1)}, ends, unknowns);
      },
      options);
  const auto parts = [](int64_t count, int64_t size) { return (count + size - 1) / size; };
  const int64_t w = widths.lower + widths.upper;
  const int64_t systems = sides.shape()[0];
  const int64_t side_count = columns_of(sides);
  const int64_t problems = systems * parts(side_count, tile_sides);

  std::vector<Level> levels;
  for (int64_t blocks = parts(rows_of(sides), w); levels.empty() || blocks > 1;
       blocks = parts(blocks, chunk_blocks)) {
    const int64_t points = problems * parts(blocks, chunk_blocks);
    // An odd number of cache lines keeps a point's elements in different sets of the cache.
    const int64_t room = (parts(points, 16) | 1) * 16;
    const Shape shape{std::min(blocks, chunk_blocks), w, 3 * w + std::min(side_count, tile_sides), room};
    const Array rows = fresh(shape, sides.dtype(), sides, name);
    levels.empty() ? reduce_band({points}, rows, blocks, bands, sides, widths.lower)
                   : reduce_blocks({points}, rows, blocks, side_count, levels.back().rows);
    levels.push_back({blocks, points, rows});
  }

  // Of the last two blocks of unknowns, those beyond the matrix are zero.
  const Array last = moveaxis(levels.back().rows[{-1, ellipsis, Slice{0, problems}}], -1, 0);
  const auto columns = [&](Slice range) { return last[{ellipsis, range}]; };
  const Array inner = linalg::solve_with_status(
                          concat({columns({2 * w + widths.lower, 3 * w}), columns({0, widths.lower})}, -1),
                          columns({3 * w, std::nullopt}))
                          .result;
  const Array by_side = reshape(matrix_transpose(inner), {systems, -1, w})[{Slice{}, Slice{0, side_count}}];
  Array unknowns = copy(pad(by_side, {{0, 0}, {0, 0}, {widths.lower, widths.upper}}));
  for (; !levels.empty(); levels.pop_back()) {
    const auto& [blocks, points, rows] = levels.back();
    const Array ends =
        std::exchange(unknowns, fresh({systems, side_count, (blocks + 1) * w}, sides.dtype(), sides, name));
    expand({points}, rows, blocks, ends, unknowns);
  }
  return matrix_transpose(unknowns[{ellipsis, Slice{widths.lower, widths.lower + rows_of(sides)}}]);
}

}  // namespace trine::detail
