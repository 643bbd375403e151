#include "backends/openmp/schedule.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "backends/openmp/machine.hpp"
#include "backends/openmp/team.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

using std::int64_t;
using support::divide_up;

// In additions: below this, waking the other threads takes longer than the work.
constexpr int64_t least_threaded_work = int64_t{1} << 17;
// A smaller result is better left in the cache for whatever reads it next.
constexpr int64_t least_streamed_bytes = int64_t{16} << 20;
// Fewer points than this are likely to be in the cache already.
constexpr int64_t least_prefetched_points = int64_t{1} << 18;

/// Calls `work(first, end)` for each thread's share of the tasks, which cover `points` in all.
template <class Tasks>
void share_tasks(const trine_program& program, int64_t tasks, int64_t points, const Tasks& work) {
  if (tasks == 1 || points < least_threaded_work / support::body_cost(program)) return work(0, tasks);
  run_on_team([&](int thread, int threads) {
    const auto boundary = [&](int64_t index) {
      return tasks / threads * index + std::min(index, tasks % threads);
    };
    if (boundary(thread) < boundary(thread + 1)) work(boundary(thread), boundary(thread + 1));
  });
}

struct Span {
  int64_t first;
  int count;
};

/// Evaluates one tile after another, always knowing the next, so that its memory can be asked for early.
class Sweep {
 public:
  Sweep(const TileProgram& tiles, const trine_arguments& arguments, bool reduced_first, int64_t points)
      : machine(tiles, arguments),
        current_(tiles.program, arguments, reduced_first),
        upcoming_(current_),
        prefetches_(points >= least_prefetched_points) {}

  /// Calls `consume(tile)` after the body has run on each `span(i)`.
  template <class SpanOf, class Consume>
  void run(int64_t first, int64_t end, const SpanOf& span, const Consume& consume) {
    const auto move = [&](Tile& tile, int64_t index) {
      const Span points = span(index);
      tile.move_to(points.first, points.count);
    };
    Tile* tile = &current_;
    Tile* next = &upcoming_;
    move(*tile, first);
    for (int64_t index = first; index < end; ++index, std::swap(tile, next)) {
      if (index + 1 < end) move(*next, index + 1);
      machine.evaluate(*tile, prefetches_ && index + 1 < end ? next : nullptr);
      consume(*tile);
    }
  }

  Machine machine;

 private:
  Tile current_;
  Tile upcoming_;
  bool prefetches_;
};

int at_most(int limit, int64_t count) { return static_cast<int>(std::min<int64_t>(limit, count)); }

void map(const TileProgram& tiles, const trine_arguments& arguments, int64_t size) {
  const trine_program& program = tiles.program;
  const auto element =
      static_cast<int64_t>(support::element_size(program.operands[program.sinks[0].operand]));
  const bool streaming = size >= least_streamed_bytes / element;
  share_tasks(program, divide_up(size, tiles.lanes), size, [&](int64_t first, int64_t end) {
    Sweep sweep(tiles, arguments, false, size);
    sweep.run(
        first, end,
        [&](int64_t tile) {
          return Span{tile * tiles.lanes, at_most(tiles.lanes, size - tile * tiles.lanes)};
        },
        [&](const Tile& tile) { sweep.machine.store(tile, streaming); });
    if (streaming) tiles.kernels.fence();
  });
}

/// Each tile covers `rows` reduced points of `width` results. A band is the tiles of the same results.
class Reduction {
 public:
  Reduction(const TileProgram& tiles, const trine_arguments& arguments, support::DomainSize size)
      : tiles_(tiles), arguments_(arguments), size_(size) {
    // A shorter row would leave most lanes idle, so the lanes then run along the results.
    along_rows_ = tiles.program.reduces_innermost != 0 && (size.reduced >= chunk_lanes || size.kept == 1);
    absorbs_ = along_rows_ && tiles.members[0].absorb != nullptr;
    // The length of a tile varies with the body, so it may shape only work whose order it leaves alone.
    const int lanes = absorbs_ ? tiles.lanes : standard_lanes;
    width_ = along_rows_ ? 1 : at_most(lanes, size.kept);
    rows_ = at_most(lanes / width_, size.reduced);
    bands_ = divide_up(size.kept, width_);
    const int64_t unit = (along_rows_ ? standard_lanes : rows_) * least_split_tiles;
    split_length_ =
        unit * divide_up(divide_up(size.reduced, unit), std::max<int64_t>(enough_tasks / bands_, 1));
    splits_ = divide_up(size.reduced, split_length_);
  }

  void run() {
    const trine_program& program = tiles_.program;
    const int64_t points = size_.kept * size_.reduced;
    if (splits_ > 1)
      saved_ =
          std::make_unique_for_overwrite<char[]>(static_cast<std::size_t>(bands_ * splits_ * saved_bytes()));
    share_tasks(program, bands_ * splits_, points, [&](int64_t first, int64_t end) {
      Sweep sweep(tiles_, arguments_, !along_rows_, points);
      Tile results(program, arguments_, true);
      for (int64_t task = first; task < end; ++task) {
        const int64_t band = task / splits_;
        reduce_split(sweep, band, task % splits_);
        if (splits_ == 1) finish(sweep.machine, results, band);
        if (splits_ > 1) sweep.machine.save_state(saved_state(task), results_in(band));
      }
    });
    if (splits_ == 1) return;
    share_tasks(program, bands_, size_.kept * splits_, [&](int64_t first, int64_t end) {
      Machine machine(tiles_, arguments_);
      Tile results(program, arguments_, true);
      for (int64_t band = first; band < end; ++band) {
        machine.reset_state(results_in(band));
        for (int64_t split = 0; split < splits_; ++split)
          machine.merge_saved_state(saved_state(band * splits_ + split), results_in(band));
        finish(machine, results, band);
      }
    });
  }

 private:
  static constexpr int64_t enough_tasks = 256;
  static constexpr int64_t least_split_tiles = 16;
  static_assert(standard_lanes * least_split_tiles % most_tile_lanes == 0,
                "a split must end where a tile does");

  int results_in(int64_t band) const { return at_most(width_, size_.kept - band * width_); }
  int64_t saved_bytes() const { return int64_t{8} * width_ * tiles_.program.accumulator_count; }
  char* saved_state(int64_t task) const { return saved_.get() + task * saved_bytes(); }

  void reduce_split(Sweep& sweep, int64_t band, int64_t split) const {
    const int results = results_in(band);
    const auto span = [&](int64_t tile) {
      const int64_t reduced = tile * rows_;
      return Span{along_rows_ ? band * size_.reduced + reduced : reduced * size_.kept + band * width_,
                  at_most(rows_, size_.reduced - reduced) * results};
    };
    const int state_rows = absorbs_ ? std::min(rows_, chunk_lanes) : rows_;
    sweep.machine.reset_state(state_rows * results);
    const int64_t end = std::min((split + 1) * split_length_, size_.reduced);
    sweep.run(split * split_length_ / rows_, divide_up(end, rows_), span, [&](const Tile& tile) {
      absorbs_ ? sweep.machine.absorb(tile.count()) : sweep.machine.accumulate(tile.count());
    });
    sweep.machine.fold_rows(state_rows, results);
  }

  void finish(Machine& machine, Tile& results, int64_t band) const {
    results.move_to(band * width_, results_in(band));
    machine.finish(results);
  }

  const TileProgram& tiles_;
  const trine_arguments& arguments_;
  const support::DomainSize size_;
  bool along_rows_;
  bool absorbs_;
  int width_;
  int rows_;
  int64_t bands_;
  int64_t split_length_;  ///< In reduced points.
  int64_t splits_;
  std::unique_ptr<char[]> saved_;
};

}  // namespace

void launch(const TileProgram& tiles, const trine_arguments& arguments) {
  const support::DomainSize size = support::domain_size(tiles.program, arguments.extents);
  if (tiles.program.accumulator_count == 0) return map(tiles, arguments, size.kept);
  Reduction(tiles, arguments, size).run();
}

}  // namespace trine::openmp
