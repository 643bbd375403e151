#include "backends/openmp/schedule.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "backends/openmp/sweep.hpp"
#include "backends/openmp/team.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

using std::int64_t;
using support::divide_up;

constexpr int64_t most_pieces = 32;  // Of one thread's share.

/// Calls `work(arguments, first, end)` for each thread's shares of the tasks, which cover `points` in all.
template <class Tasks>
void share_tasks(const Launch& launch, int64_t tasks, int64_t points, const Tasks& work) {
  const TileProgram& tiles = launch.tiles;
  const auto work_alone = [&] { work(ThreadArguments{launch.arguments, Privacy::alone}, 0, tasks); };
  if (tasks == 1) return work_alone();
  if (!tiles.has_loop && points < tiles.least_threaded_points) return work_alone();
  const int most_threads = available_threads();
  // A user's points may differ greatly in cost, and cores that are shared differ in speed. So a thread takes
  // its share in pieces, and then helps with the others'; it keeps to neighbouring points as long as it can.
  const int64_t pieces = support::is_irregular(tiles.program)
                             ? most_pieces
                             : std::min(points / most_threads / tiles.least_threaded_points, most_pieces);
  const bool helps = pieces >= 4;
  struct alignas(64) Progress {
    std::atomic<int64_t> taken{0};
  };
  std::vector<Progress> progress(helps ? most_threads : 0);
  const auto run = tiles.has_loop ? run_interruptibly : run_on_team;
  run([&](int thread, int threads) {
    const Tallies tallies(tiles.program, launch.arguments, points, threads);
    const int64_t shares = helps ? std::ssize(progress) : threads;
    const auto boundary = [&](int64_t index) {
      return tasks / shares * index + std::min(index, tasks % shares);
    };
    if (!helps && boundary(thread) < boundary(thread + 1))
      work(tallies.arguments(), boundary(thread), boundary(thread + 1));
    const int64_t piece = divide_up(tasks, shares * std::max<int64_t>(pieces, 1));
    for (int64_t turn = 0; turn < std::ssize(progress); ++turn) {
      const int64_t share = (thread + turn) % shares;
      const int64_t end = boundary(share + 1);
      for (int64_t first = 0; (first = boundary(share) + progress[share].taken.fetch_add(piece)) < end;)
        work(tallies.arguments(), first, std::min(first + piece, end));
    }
    tallies.finish();
  });
}

int at_most(int limit, int64_t count) { return static_cast<int>(std::min<int64_t>(limit, count)); }

int tile_length(const Launch& launch, int64_t points) {
  const TileProgram& tiles = launch.tiles;
  if (tiles.has_loop) {
    // Even a few points may be a lot of work, so every thread should get some: if possible, whole vectors.
    const int threads = available_threads();
    const int64_t whole_chunks = divide_up(points, int64_t{threads} * 8 * chunk_lanes) * chunk_lanes;
    return at_most(standard_lanes, std::min(whole_chunks, divide_up(points, threads)));
  }
  // With nothing to hand on, compiled code needs no room for a tile.
  const bool unbounded = tiles.outputs.empty() && launch.compiled.is_ready_for(launch.arguments.extents);
  return unbounded ? most_tile_lanes : tiles.lanes;
}

class Map {
 public:
  Map(const Launch& launch, int64_t points)
      : launch_(launch), points_(points), length_(tile_length(launch, points)) {}

  void run() const {
    share_tasks(launch_, divide_up(points_, length_), points_,
                [&](const ThreadArguments& arguments, int64_t first, int64_t end) {
                  Sweep sweep(launch_, arguments, false, points_ >= Prefetcher::least_points);
                  run_points(sweep, first * length_, std::min(end * length_, points_));
                });
  }

  void run_points(Sweep& sweep, int64_t first, int64_t end) const {
    // Only whole chunks are read and written in place, so a long last tile gives up its odd points.
    const int64_t last = (end - first) % length_;
    const int64_t odd = launch_.tiles.ends_in_sink && last >= standard_lanes ? last % chunk_lanes : 0;
    run_tiles(sweep, first, end - odd);
    run_tiles(sweep, end - odd, end);
  }

 private:
  void run_tiles(Sweep& sweep, int64_t first, int64_t end) const {
    sweep.run(
        0, divide_up(end - first, length_),
        [&](int64_t tile) {
          return Span{first + tile * length_, at_most(length_, end - first - tile * length_)};
        },
        [&](const Tile& tile) { sweep.machine.store(tile); });
  }

  const Launch& launch_;
  const int64_t points_;
  const int length_;
};

/// Each tile covers `rows` reduced points of `width` results. A band is the tiles of the same results.
class Reduction {
 public:
  Reduction(const Launch& launch, support::DomainSize size)
      : launch_(launch), tiles_(launch.tiles), size_(size) {
    // A shorter row would leave most lanes idle, so the lanes then run along the results.
    along_rows_ = tiles_.program.reduces_innermost != 0 && (size.reduced >= chunk_lanes || size.kept == 1);
    absorbs_ = along_rows_ && tiles_.members[0].absorb != nullptr;
    // The length of a tile varies with the body, so it may shape only work whose order it leaves alone.
    const int lanes = absorbs_ ? tiles_.lanes : standard_lanes;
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
    share_tasks(launch_, bands_ * splits_, points,
                [&](const ThreadArguments& arguments, int64_t first, int64_t end) {
                  Sweep sweep(launch_, arguments, !along_rows_, points >= Prefetcher::least_points);
                  Tile results(program, arguments, true, sweep.room);
                  for (int64_t task = first; task < end; ++task) {
                    const int64_t band = task / splits_;
                    reduce_split(sweep, band, task % splits_);
                    if (splits_ == 1) finish(sweep.machine, results, band);
                    if (splits_ > 1) sweep.machine.save_state(saved_state(task), results_in(band));
                  }
                });
    if (splits_ == 1) return;
    share_tasks(launch_, bands_, size_.kept * splits_,
                [&](const ThreadArguments& arguments, int64_t first, int64_t end) {
                  Room room;
                  Machine machine(tiles_, arguments, nullptr, room);
                  Tile results(program, arguments, true, room);
                  for (int64_t band = first; band < end; ++band) {
                    machine.reset_state(results_in(band));
                    for (int64_t split = 0; split < splits_; ++split)
                      machine.merge_saved_state(saved_state(band * splits_ + split), results_in(band));
                    finish(machine, results, band);
                  }
                });
  }

  /// Whether a thread may take any of the results, whole, and give them the bits that `run` would.
  bool goes_row_by_row() const { return along_rows_ && splits_ == 1; }

  void run_rows(Sweep& sweep, Tile& results, int64_t first, int64_t end) const {
    for (int64_t row = first; row < end; ++row) {
      reduce_split(sweep, row, 0);
      finish(sweep.machine, results, row);
    }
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

  const Launch& launch_;
  const TileProgram& tiles_;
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

support::DomainSize size_of(const Launch& launch) {
  return support::domain_size(launch.tiles.program, launch.arguments.extents);
}

/// One thread's part in one stage.
struct Worker {
  explicit Worker(const Launch& stage)
      : arguments{stage.arguments, Privacy::none},
        sweep(stage, arguments, false, false),
        results(stage.tiles.program, arguments, true, sweep.room) {}

  const ThreadArguments arguments;
  Sweep sweep;
  Tile results;
};

}  // namespace

void launch(const Launch& launch) {
  const support::DomainSize size = size_of(launch);
  launch.compiled.note_launch(launch.arguments);
  if (size.kept <= launch.short_map.most_points() && !launch.compiled.is_ready_for(launch.arguments.extents))
    return launch.short_map.run(launch.arguments);
  if (launch.tiles.program.accumulator_count == 0) return Map(launch, size.kept).run();
  Reduction(launch, size).run();
}

bool launch_rows(std::span<const Launch> stages) {
  // Of one operand: enough to hide the cost of changing stages, and few enough for the second cache.
  constexpr int64_t points_in_a_band = 8192;
  const support::DomainSize size = size_of(stages[0]);
  std::vector<Reduction> reductions;
  for (const Launch& stage : stages) {
    if (stage.tiles.program.accumulator_count > 0 && !reductions.emplace_back(stage, size).goes_row_by_row())
      return false;
  }
  for (const Launch& stage : stages) stage.compiled.note_launch(stage.arguments);
  const int64_t points = size.kept * size.reduced;
  const Map ending(stages.back(), points);
  const int64_t band = divide_up(points_in_a_band, size.reduced);
  share_tasks(stages.back(), size.kept, points * std::ssize(stages),
              [&](const ThreadArguments& /*last*/, int64_t first, int64_t end) {
                std::deque<Worker> workers(stages.begin(), stages.end());
                for (int64_t row = first; row < end; row += band) {
                  const int64_t past = std::min(row + band, end);
                  for (std::size_t stage = 0; stage < reductions.size(); ++stage)
                    reductions[stage].run_rows(workers[stage].sweep, workers[stage].results, row, past);
                  if (reductions.size() < stages.size())
                    ending.run_points(workers.back().sweep, row * size.reduced, past * size.reduced);
                }
              });
  return true;
}

}  // namespace trine::openmp
