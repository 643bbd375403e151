#include "backends/openmp/schedule.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <deque>
#include <vector>

#include "backends/common/tiers.hpp"
#include "backends/openmp/single_step.hpp"
#include "backends/openmp/tasks.hpp"
#include "backends/openmp/team.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

using std::int64_t;
using support::divide_up;

constexpr int64_t most_pieces = 32;  // Of one thread's share.

template <class Tasks>
void share_among_team(const Launch& launch, Phase phase, std::size_t arena_bytes, const Tasks& work) {
  const TileProgram& tiles = launch.tiles;
  // A user's points may differ greatly in cost, and cores that are shared differ in speed. So a thread takes
  // its share in pieces, and then helps with the others'; it keeps to neighbouring points as long as it can.
  struct alignas(cache_line) Progress {
    std::atomic<int64_t> taken{0};
  };
  std::vector<Progress> progress;
  int64_t piece = 0;
  const auto cut_shares = [&](int threads) {
    const int64_t pieces = tiles.is_divergent
                               ? most_pieces
                               : std::min(phase.points / threads / tiles.least_threaded_points, most_pieces);
    if (pieces < 4 || threads == 1) return;
    progress = std::vector<Progress>(threads);
    piece = divide_up(phase.tasks, threads * pieces);
  };
  const auto take_part = [&](int thread, int threads) {
    const Tallies tallies(tiles.program, launch.arguments, phase.points, threads);
    Arena arena(arena_bytes);
    const auto run = [&](Range tasks) {
      arena.clear();
      if (tasks.first < tasks.end) work(tasks, tallies.arguments(), arena);
    };
    const int64_t shares = std::ssize(progress);
    if (shares == 0) run(phase.share(thread, threads));
    for (int64_t step = 0; step < shares; ++step) {
      const int64_t share = (thread + step) % shares;
      const auto [start, end] = phase.share(share, shares);
      for (int64_t first = 0; (first = start + progress[share].taken.fetch_add(piece)) < end;)
        run({first, std::min(first + piece, end)});
    }
    tallies.finish();
  };
  (tiles.has_loop ? run_interruptibly : run_on_planned_team)(cut_shares, take_part);
}

/// Calls `work(tasks, arguments, arena)` for each thread's shares of the tasks.
template <class Tasks>
void share_tasks(const Launch& launch, Phase phase, std::size_t arena_bytes, const Tasks& work) {
  if (phase.tasks > 1 && (launch.tiles.has_loop || phase.points >= launch.least_threaded_points))
    return share_among_team(launch, phase, arena_bytes, work);
  Arena arena(arena_bytes);
  work({0, phase.tasks}, ThreadArguments{launch.arguments, Privacy::alone}, arena);
}

template <class Tasks>
void run_phases(const Launch& launch) {
  const Tasks all(launch);
  for (int phase = 0; phase < all.phase_count(); ++phase) {
    share_tasks(launch, all.phase(phase), launch.arena_bytes,
                [&all, phase](Range tasks, const ThreadArguments& arguments, Arena& arena) {
                  all.run(phase, tasks, arguments, arena);
                });
  }
}

/// One thread's part in one stage.
struct Worker {
  Worker(const Launch& stage, Arena& arena)
      : arguments{stage.arguments, Privacy::none},
        sweep(stage, arguments, Axes::kept_then_reduced, false, arena),
        results(stage.tiles.program, arguments, Axes::kept, arena) {}

  const ThreadArguments arguments;
  Sweep sweep;
  Tile results;
};

}  // namespace

// A thread has at most three tiles: the current one, the upcoming one, and that of a reduction's results.
Prepared::Prepared(const trine_program& program)
    : tiles(program),
      arena_bytes(TileInterpreter::arena_bytes(tiles) + 3 * Tile::arena_bytes(program)),
      most_single_step_points(
          is_single_step(tiles) && plugin::jit_mode() != plugin::JitMode::always ? tiles.lanes : 0),
      compiled(tiles) {}

int64_t Launch::count_threaded_points() const {
  constexpr int64_t page_bytes = 4096;
  constexpr int64_t page_cost = 16;
  if (support::rank_of(tiles.program) != 1) return tiles.least_threaded_points;
  int64_t cost = tiles.point_cost;
  const int64_t* stride = arguments.strides;
  for (const trine_operand& operand : support::operands_of(tiles.program)) {
    const auto size = static_cast<int64_t>(support::element_size(operand));
    cost += std::abs(*stride++) * size >= page_bytes ? page_cost : 0;
  }
  return cost == tiles.point_cost ? tiles.least_threaded_points : divide_up(least_threaded_work, cost);
}

void Prepared::run(const trine_arguments& arguments) {
  launch({reinterpret_cast<trine_prepared*>(this), arguments});
}

void launch(const Launch& launch) {
  if (launch.points > 0 && launch.points <= launch.most_single_step_points) return run_single_step(launch);
  launch.compiled.note_launch(launch.arguments);
  launch.reduces() ? run_phases<ReductionTasks>(launch) : run_phases<MapTasks>(launch);
}

bool launch_rows(std::span<const Launch> stages) {
  // Of one operand: enough to hide the cost of changing stages, and few enough for the second cache.
  constexpr int64_t points_in_a_band = 8192;
  const support::DomainSize size = stages[0].size;
  std::vector<ReductionTasks> reductions;
  std::size_t arena_bytes = 0;
  for (const Launch& stage : stages) {
    if (stage.reduces() && !reductions.emplace_back(stage).goes_row_by_row()) return false;
    arena_bytes += stage.arena_bytes;
  }
  for (const Launch& stage : stages) stage.compiled.note_launch(stage.arguments);
  const MapTasks ending(stages.back());
  const int64_t band = divide_up(points_in_a_band, size.reduced);
  share_tasks(stages.back(), {size.kept, stages[0].points * std::ssize(stages)}, arena_bytes,
              [&](Range rows, const ThreadArguments& /*last*/, Arena& arena) {
                std::deque<Worker> workers;
                for (const Launch& stage : stages) workers.emplace_back(stage, arena);
                for (int64_t row = rows.first; row < rows.end; row += band) {
                  const int64_t past = std::min(row + band, rows.end);
                  for (std::size_t stage = 0; stage < reductions.size(); ++stage)
                    reductions[stage].run_bands(workers[stage].sweep, workers[stage].results, {row, past});
                  if (reductions.size() < stages.size())
                    ending.run_points(workers.back().sweep, {row * size.reduced, past * size.reduced});
                }
              });
  return true;
}

}  // namespace trine::openmp
