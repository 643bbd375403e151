#include "backends/openmp/schedule.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <vector>

#include "backends/openmp/shares.hpp"
#include "backends/openmp/team.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

using std::int64_t;
using support::divide_up;

template <class RunTasks>
void share_among_team(const Launch& launch, Phase phase, std::size_t arena_bytes, const RunTasks& work) {
  const TileProgram& tiles = launch.tiles;
  Shares shares(phase);
  const auto cut_shares = [&](int threads) {
    // A user's points may differ greatly in cost.
    shares.cut(threads, tiles.is_divergent ? Shares::most_pieces
                                           : phase.points / threads / tiles.least_threaded_points);
  };
  const auto take_part = [&](int thread, int threads) {
    const Tallies tallies(tiles.program, launch.arguments, phase.points, threads);
    const ArenaBlock block(arena_bytes);
    shares.take(thread, threads, [&](Range tasks) { work(tasks, tallies.arguments(), block.arena()); });
    tallies.finish();
  };
  (tiles.has_loop ? run_interruptibly : run_on_planned_team)(cut_shares, take_part);
}

/// What a program with a loop costs is known only from running it. If as many points were brief before,
/// the launch begins on the calling thread, and calls the team once it proves longer.
template <class RunTasks>
void share_if_long(const Launch& launch, Phase phase, std::size_t arena_bytes, const RunTasks& work) {
  using Clock = std::chrono::steady_clock;
  constexpr Clock::duration worth_a_team = std::chrono::microseconds(12);
  const Clock::time_point start = Clock::now();
  std::atomic<int64_t>& brief = launch.prepared.brief_points;
  int64_t done = 0;
  if (phase.points <= brief) {
    const ArenaBlock block(arena_bytes);
    // The steps double, so that the clock is seldom read.
    while (done < phase.tasks && (done == 0 || Clock::now() - start < worth_a_team)) {
      const Range tasks{done, std::min(2 * done + 1, phase.tasks)};
      work(tasks, ThreadArguments{launch.arguments, Privacy::alone}, block.arena());
      done = tasks.end;
    }
  }
  std::atomic<Clock::rep> busy = (Clock::now() - start).count();
  if (done < phase.tasks) {
    share_among_team(launch, {phase.tasks - done, phase.points}, arena_bytes,
                     [&](Range tasks, const ThreadArguments& arguments, Arena arena) {
                       const Clock::time_point begun = Clock::now();
                       work({done + tasks.first, done + tasks.end}, arguments, arena);
                       busy += (Clock::now() - begun).count();
                     });
  }
  // A team's cold caches make even brief work look longer, so now and then one thread tries it again.
  const bool tries_alone =
      done == 0 && busy < 16 * worth_a_team.count() && ++launch.prepared.doubtful_teams % 8 == 0;
  brief = busy < worth_a_team.count() || tries_alone ? std::max<int64_t>(brief, phase.points)
                                                     : std::min<int64_t>(brief, phase.points / 2);
}

/// Calls `work(tasks, arguments, arena)` for each thread's shares of the tasks.
template <class RunTasks>
void share_tasks(const Launch& launch, Phase phase, std::size_t arena_bytes, const RunTasks& work) {
  if (phase.tasks > 1 && launch.tiles.has_loop) return share_if_long(launch, phase, arena_bytes, work);
  if (phase.tasks > 1 && phase.points >= launch.least_threaded_points)
    return share_among_team(launch, phase, arena_bytes, work);
  const ArenaBlock block(arena_bytes);
  work({0, phase.tasks}, ThreadArguments{launch.arguments, Privacy::alone}, block.arena());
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

void launch(const Launch& launch) {
  launch.note();
  if (!launch.is_small()) return launch_tasks(launch, Tasks(launch));
  const ArenaBlock block(launch.prepared.arena_bytes);
  run_alone(launch.prepared, launch.arguments, launch.points, block.arena());
}

void launch_tasks(const Launch& launch, const Tasks& all) {
  std::unique_ptr<char[]> saved;
  if (all.phase_count() > 1) saved = std::make_unique_for_overwrite<char[]>(all.saved_bytes());
  for (int phase = 0; phase < all.phase_count(); ++phase) {
    share_tasks(launch, all.phase(phase), launch.prepared.arena_bytes,
                [&](Range tasks, const ThreadArguments& arguments, Arena arena) {
                  all.run(launch, phase, tasks, arguments, saved.get(), arena);
                });
  }
}

void run_tasks_alone(const Launch& launch, Arena arena) {
  const Tasks all(launch);
  char* saved = arena.take<char>(all.saved_bytes());
  const ThreadArguments arguments{launch.arguments, Privacy::alone};
  for (int phase = 0; phase < all.phase_count(); ++phase)
    all.run(launch, phase, {0, all.phase(phase).tasks}, arguments, saved, arena);
}

bool launch_rows(std::span<const Launch> stages) {
  // Of one operand: enough to hide the cost of changing stages, and few enough for the second cache.
  constexpr int64_t points_in_a_band = 8192;
  const support::DomainSize size = stages[0].size;
  std::vector<ReductionTasks> reductions;
  std::size_t arena_bytes = 0;
  for (const Launch& stage : stages) {
    if (stage.reduces() && !reductions.emplace_back(stage).goes_row_by_row()) return false;
    arena_bytes += stage.prepared.arena_bytes;
  }
  for (const Launch& stage : stages) stage.prepared.body.note_launch(stage.arguments);
  const MapTasks ending(stages.back());
  const int64_t band = divide_up(points_in_a_band, size.reduced);
  share_tasks(
      stages.back(), {size.kept, stages[0].points * std::ssize(stages)}, arena_bytes,
      [&](Range rows, const ThreadArguments& /*last*/, Arena arena) {
        std::deque<Worker> workers;
        for (const Launch& stage : stages) workers.emplace_back(stage, arena);
        for (int64_t row = rows.first; row < rows.end; row += band) {
          const int64_t past = std::min(row + band, rows.end);
          for (std::size_t stage = 0; stage < reductions.size(); ++stage)
            reductions[stage].run_bands(stages[stage], workers[stage].sweep, workers[stage].results,
                                        {row, past});
          if (reductions.size() < stages.size())
            ending.run_points(stages.back(), workers.back().sweep, {row * size.reduced, past * size.reduced});
        }
      });
  return true;
}

}  // namespace trine::openmp
