#include "backends/openmp/tasks.hpp"

#include <algorithm>

#include "backends/openmp/team.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

using std::int64_t;
using support::divide_up;

constexpr int64_t enough_tasks = 256;
constexpr int64_t least_split_tiles = 16;
static_assert(standard_lanes * least_split_tiles % most_tile_lanes == 0,
              "a split must end where a tile does");
static_assert(DirectFunction::most_points <= standard_lanes * least_split_tiles,
              "a direct function does not split its row");

int at_most(int limit, int64_t count) { return static_cast<int>(std::min<int64_t>(limit, count)); }

bool prefetches(const Launch& launch) {
  return !launch.is_sliced && launch.points >= Prefetcher::least_points;
}

}  // namespace

MapTasks::MapTasks(const Launch& launch) : phase_{divide_up(launch.points, chunk_lanes), launch.points} {
  // A short launch has short tasks, so that shares are even. A long one may transpose, in whole tiles.
  constexpr int64_t long_launch = int64_t{1} << 17;
  if (launch.tiles.has_loop) {
    // Even a few points may be a lot of work, so every thread should get some: if possible, whole vectors.
    const int threads = launch.points > 1 ? available_threads() : 1;
    const int64_t whole_chunks = divide_up(launch.points, int64_t{threads} * 8 * chunk_lanes) * chunk_lanes;
    task_length_ = at_most(standard_lanes, std::min(whole_chunks, divide_up(launch.points, threads)));
  } else if (launch.points >= long_launch) {
    task_length_ = launch.tiles.lanes;
  } else {
    return;
  }
  phase_.tasks = divide_up(launch.points, task_length_);
}

void MapTasks::run(const Launch& launch, Range tasks, const ThreadArguments& arguments, Arena arena) const {
  Sweep sweep(launch, arguments, Axes::kept_then_reduced, prefetches(launch), arena);
  run_points(launch, sweep, {tasks.first * task_length_, std::min(tasks.end * task_length_, launch.points)});
}

void MapTasks::run_points(const Launch& launch, Sweep& sweep, Range points) const {
  const TileProgram& tiles = launch.tiles;
  TileInterpreter& interpreter = sweep.interpreter;
  const int64_t row = launch.arguments.extents[support::innermost_axis(tiles.program)];
  int length = tiles.has_loop ? task_length_ : tiles.lanes;
  // The interpreter reads and writes a tile in place if it lies within a row.
  bool keeps_to_rows = row >= tiles.least_row_in_place && !launch.streams();
  if (points.end - points.first > std::min<int64_t>(length, row) && interpreter.is_compiled()) {
    keeps_to_rows = false;
    if (!tiles.has_loop && interpreter.compiled_body_stores_all()) length = most_tile_lanes;
  }
  int64_t row_end = keeps_to_rows ? (points.first / row + 1) * row : points.end;
  sweep.run(
      [&] {
        if (points.first == row_end) row_end += row;
        const Span span{points.first, at_most(length, std::min(points.end, row_end) - points.first)};
        points.first += span.count;
        return span;
      },
      [&](const Tile& tile) { interpreter.store(tile); });
}

ReductionTasks::ReductionTasks(const Launch& launch)
    : size_(launch.size),
      // A shorter row would leave most lanes idle, so the lanes then run along the results.
      along_rows_(launch.tiles.program.reduces_innermost != 0 &&
                  (launch.size.reduced >= chunk_lanes || launch.size.kept == 1)),
      absorbs_(along_rows_ && launch.tiles.members[0].absorb != nullptr),
      width_(along_rows_ ? 1 : at_most(standard_lanes, launch.size.kept)),
      // The length of a tile varies with the body, so it may shape only work whose order it leaves alone.
      rows_(at_most(absorbs_ ? launch.tiles.lanes : standard_lanes / width_, launch.size.reduced)),
      products_(launch, along_rows_, width_, rows_),
      bands_(along_rows_ ? launch.size.kept : divide_up(launch.size.kept, width_)),
      split_length_(launch.size.reduced),
      state_bytes_(int64_t{8} * width_ * launch.tiles.program.accumulator_count) {
  const int64_t reduced = launch.size.reduced;
  const int64_t unit = (along_rows_ ? standard_lanes : rows_) * least_split_tiles;
  if (reduced <= unit) return;
  split_length_ = unit * divide_up(divide_up(reduced, unit), std::max<int64_t>(enough_tasks / bands_, 1));
  splits_ = divide_up(reduced, split_length_);
}

void ReductionTasks::move_to_band(Tile& results, int64_t band) const {
  results.move_to(band * width_, at_most(width_, size_.kept - band * width_));
}

void ReductionTasks::run(const Launch& launch, int phase, Range tasks, const ThreadArguments& arguments,
                         char* saved, Arena arena) const {
  Tile results(launch.tiles.program, arguments, Axes::kept, arena);
  if (phase == 1) {
    TileInterpreter interpreter(launch, arguments, false, arena);
    return merge_splits(tasks, interpreter, results, saved);
  }
  Sweep sweep(launch, arguments, along_rows_ ? Axes::kept_then_reduced : Axes::reduced_then_kept,
              prefetches(launch), arena);
  if (splits_ == 1) return run_bands(launch, sweep, results, tasks);
  for (int64_t task = tasks.first; task < tasks.end; ++task) {
    reduce_split(launch, sweep, results, task / splits_, task % splits_);
    sweep.interpreter.save_state(saved + task * state_bytes_, results.count());
  }
}

void ReductionTasks::run_bands(const Launch& launch, Sweep& sweep, Tile& results, Range bands) const {
  for (int64_t band = bands.first; band < bands.end; ++band) {
    reduce_split(launch, sweep, results, band, 0);
    sweep.interpreter.finish(results);
  }
}

void ReductionTasks::reduce_split(const Launch& launch, Sweep& sweep, Tile& results, int64_t band,
                                  int64_t split) const {
  TileInterpreter& interpreter = sweep.interpreter;
  move_to_band(results, band);
  const int width = results.count();
  const int state_rows = absorbs_ ? std::min(rows_, chunk_lanes) : rows_;
  interpreter.reset_state(state_rows * width);
  int64_t row = split * split_length_;
  const int64_t end = std::min(row + split_length_, size_.reduced);
  if (products_.applies()) {
    products_.add(launch, interpreter, results, row, end);
    return interpreter.fold_rows(state_rows, width);
  }
  sweep.run(
      [&] {
        const int rows = at_most(absorbs_ ? interpreter.absorbed_lanes() : rows_, end - row);
        const Span span{along_rows_ ? band * size_.reduced + row : row * size_.kept + band * width_,
                        rows * width};
        row += rows;
        return span;
      },
      [&](const Tile& tile) {
        absorbs_ ? interpreter.absorb(tile.count()) : interpreter.accumulate(tile.count());
      });
  interpreter.fold_rows(state_rows, width);
}

void ReductionTasks::merge_splits(Range bands, TileInterpreter& interpreter, Tile& results,
                                  const char* saved) const {
  for (int64_t band = bands.first; band < bands.end; ++band) {
    move_to_band(results, band);
    interpreter.reset_state(results.count());
    for (int64_t split = 0; split < splits_; ++split)
      interpreter.merge_saved_state(saved + (band * splits_ + split) * state_bytes_, results.count());
    interpreter.finish(results);
  }
}

}  // namespace trine::openmp
