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

int at_most(int limit, int64_t count) { return static_cast<int>(std::min<int64_t>(limit, count)); }

bool prefetches(const Launch& launch) {
  return !launch.is_sliced && launch.points >= Prefetcher::least_points;
}

}  // namespace

MapTasks::MapTasks(const Launch& launch) : launch_(launch), tasks_(divide_up(launch.points, chunk_lanes)) {
  // A short launch has short tasks, so that shares are even. A long one may transpose, in whole tiles.
  constexpr int64_t long_launch = int64_t{1} << 17;
  if (launch.tiles.has_loop) {
    // Even a few points may be a lot of work, so every thread should get some: if possible, whole vectors.
    const int threads = available_threads();
    const int64_t whole_chunks = divide_up(launch.points, int64_t{threads} * 8 * chunk_lanes) * chunk_lanes;
    task_length_ = at_most(standard_lanes, std::min(whole_chunks, divide_up(launch.points, threads)));
  } else if (launch.points >= long_launch) {
    task_length_ = launch.tiles.lanes;
  } else {
    return;
  }
  tasks_ = divide_up(launch.points, task_length_);
}

void MapTasks::run(int /*phase*/, Range tasks, const ThreadArguments& arguments, Arena& arena) const {
  Sweep sweep(launch_, arguments, Axes::kept_then_reduced, prefetches(launch_), arena);
  run_points(sweep, {tasks.first * task_length_, std::min(tasks.end * task_length_, launch_.points)});
}

void MapTasks::run_points(Sweep& sweep, Range points) const {
  const TileProgram& tiles = launch_.tiles;
  TileInterpreter& interpreter = sweep.interpreter;
  const int64_t row = launch_.arguments.extents[support::innermost_axis(tiles.program)];
  int length = tiles.has_loop ? task_length_ : tiles.lanes;
  // The interpreter reads and writes a tile in place if it lies within a row.
  bool keeps_to_rows = row >= tiles.least_row_in_place && !launch_.streams();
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
    : launch_(launch),
      // A shorter row would leave most lanes idle, so the lanes then run along the results.
      along_rows_(launch.tiles.program.reduces_innermost != 0 &&
                  (launch.size.reduced >= chunk_lanes || launch.size.kept == 1)),
      absorbs_(along_rows_ && launch.tiles.members[0].absorb != nullptr),
      width_(along_rows_ ? 1 : at_most(standard_lanes, launch.size.kept)),
      // The length of a tile varies with the body, so it may shape only work whose order it leaves alone.
      rows_(at_most(absorbs_ ? launch.tiles.lanes : standard_lanes / width_, launch.size.reduced)),
      products_(launch, along_rows_, width_, rows_),
      bands_(along_rows_ ? launch.size.kept : divide_up(launch.size.kept, width_)),
      split_length_(launch.size.reduced) {
  const int64_t reduced = launch.size.reduced;
  const int64_t unit = (along_rows_ ? standard_lanes : rows_) * least_split_tiles;
  if (reduced <= unit) return;
  split_length_ = unit * divide_up(divide_up(reduced, unit), std::max<int64_t>(enough_tasks / bands_, 1));
  splits_ = divide_up(reduced, split_length_);
  if (splits_ > 1)
    saved_ =
        std::make_unique_for_overwrite<char[]>(static_cast<std::size_t>(bands_ * splits_ * saved_bytes()));
}

void ReductionTasks::move_to_band(Tile& results, int64_t band) const {
  results.move_to(band * width_, at_most(width_, launch_.size.kept - band * width_));
}

void ReductionTasks::run(int phase, Range tasks, const ThreadArguments& arguments, Arena& arena) const {
  Tile results(launch_.tiles.program, arguments, Axes::kept, arena);
  if (phase == 1) return merge_splits(tasks, arguments, results, arena);
  Sweep sweep(launch_, arguments, along_rows_ ? Axes::kept_then_reduced : Axes::reduced_then_kept,
              prefetches(launch_), arena);
  if (splits_ == 1) return run_bands(sweep, results, tasks);
  for (int64_t task = tasks.first; task < tasks.end; ++task) {
    reduce_split(sweep, results, task / splits_, task % splits_);
    sweep.interpreter.save_state(saved_state(task), results.count());
  }
}

void ReductionTasks::run_bands(Sweep& sweep, Tile& results, Range bands) const {
  for (int64_t band = bands.first; band < bands.end; ++band) {
    reduce_split(sweep, results, band, 0);
    sweep.interpreter.finish(results);
  }
}

void ReductionTasks::reduce_split(Sweep& sweep, Tile& results, int64_t band, int64_t split) const {
  const support::DomainSize size = launch_.size;
  TileInterpreter& interpreter = sweep.interpreter;
  move_to_band(results, band);
  const int width = results.count();
  const int state_rows = absorbs_ ? std::min(rows_, chunk_lanes) : rows_;
  interpreter.reset_state(state_rows * width);
  int64_t row = split * split_length_;
  const int64_t end = std::min(row + split_length_, size.reduced);
  if (products_.applies()) {
    products_.add(interpreter, results, row, end);
    return interpreter.fold_rows(state_rows, width);
  }
  sweep.run(
      [&] {
        const int rows = at_most(rows_, end - row);
        const Span span{along_rows_ ? band * size.reduced + row : row * size.kept + band * width_,
                        rows * width};
        row += rows;
        return span;
      },
      [&](const Tile& tile) {
        absorbs_ ? interpreter.absorb(tile.count()) : interpreter.accumulate(tile.count());
      });
  interpreter.fold_rows(state_rows, width);
}

void ReductionTasks::merge_splits(Range bands, const ThreadArguments& arguments, Tile& results,
                                  Arena& arena) const {
  TileInterpreter interpreter(launch_, arguments, false, arena);
  for (int64_t band = bands.first; band < bands.end; ++band) {
    move_to_band(results, band);
    interpreter.reset_state(results.count());
    for (int64_t split = 0; split < splits_; ++split)
      interpreter.merge_saved_state(saved_state(band * splits_ + split), results.count());
    interpreter.finish(results);
  }
}

}  // namespace trine::openmp
