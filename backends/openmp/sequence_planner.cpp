// Decides, level by level, what is worth threads. Work is counted in additions, of which a core does about
// 18,000 in a microsecond. On 16 cores, a wait between steps takes about 2 microseconds, and starting and
// ending a region about 6.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "backends/openmp/prefetcher.hpp"
#include "backends/openmp/sequence.hpp"
#include "backends/openmp/shares.hpp"
#include "backends/openmp/team.hpp"
#include "backends/openmp/wavefront.hpp"

namespace trine::openmp {
namespace {

using std::int64_t;
using Pace = Sequence::Pace;

/// What a step loses to waiting, and to each thread's set-up.
constexpr int64_t step_overhead = int64_t{1} << 15;
/// From here a region costs little, and threads must help each other, since cores that are shared differ in
/// speed.
constexpr int64_t long_work = 64 * least_threaded_work;

/// Prefetching, streaming and private tables allocate. Uneven points need threads that help each other, as
/// long work does.
bool needs_own_team(const Launch& launch) {
  const int64_t long_launch = std::min(64 * launch.tiles.least_threaded_points, Prefetcher::least_points);
  if (launch.points >= long_launch || launch.streams()) return true;
  return (launch.tiles.is_divergent || launch.tiles.has_tally) && launch.is_worth_sharing(launch.points);
}

class Planner {
 public:
  explicit Planner(const Commands& commands) : commands_(commands) {}

  Sequence run() {
    // A search that fails takes a few percent of this.
    constexpr int64_t work_between_searches = 32 * long_work;
    int64_t work_until_search = 0;
    for (int64_t command = 0; command < commands_.size();) {
      if (!commands_.joins_level(command)) end_level();
      const Launch launch = commands_.launch(command, scratch_);
      const bool stands_alone = needs_own_team(launch);
      if (launch.points >= Wavefront::least_points && (stands_alone || work_until_search <= 0)) {
        const int64_t sliced = add_wavefront(command);
        command += sliced;
        work_until_search = sliced > 0 ? 0 : work_between_searches;
        if (sliced > 0) continue;
      }
      if (stands_alone) {
        end_level();
        end_region();
        sequence_.cuts.push_back({command, Tasks(launch), 0});
        work_until_search = 0;
      } else {
        add_to_level(command, launch);
        work_until_search -= launch.work();
      }
      ++command;
    }
    end_level();
    end_region();
    return std::move(sequence_);
  }

 private:
  /// A command that is worth sharing, unless its level has many like it.
  struct Candidate {
    int64_t command;
    Tasks tasks;
  };
  /// Those of a level's commands that run whole.
  struct Load {
    int64_t count = 0;
    int64_t work = 0;
    int64_t heaviest = 0;
  };
  /// The region that is being planned. It ends with its latest shared level.
  struct Draft {
    Range commands;
    int64_t first_step;
    std::size_t first_part;
    std::size_t first_edge;
    int64_t gain = 0;         ///< What threads that are already running save.
    int64_t work_behind = 0;  ///< Of the levels since its end.
  };

  int64_t threads() {
    if (threads_ == 0) threads_ = available_threads();
    return threads_;
  }
  Range level() const { return {level_first_, level_first_ + std::ssize(works_)}; }
  void make_room(std::size_t bytes) { sequence_.arena_bytes = std::max(sequence_.arena_bytes, bytes); }

  void add_to_level(int64_t command, const Launch& launch) {
    if (works_.empty()) level_first_ = command;
    works_.push_back(launch.work());
    if (launch.prepared.writes_strided && !launch.is_worth_sharing(launch.points)) {
      ++column_writers_;
      column_points_ += launch.points;
    }
    if (launch.is_small()) return make_room(launch.prepared.arena_bytes);
    const Tasks tasks(launch);
    make_room(launch.prepared.arena_bytes + tasks.saved_bytes());
    if (launch.is_worth_sharing(launch.points) && tasks.phase(0).tasks > 1)
      candidates_.push_back({command, tasks});
  }

  void end_level() {
    if (works_.empty()) return;
    const int64_t work = std::reduce(works_.begin(), works_.end());
    const bool follows_heavy_level = std::exchange(was_heavy_, false);
    if (!candidates_.empty() || work >= step_overhead / 2) {
      plan_level(work, follows_heavy_level);
    } else if (draft_) {
      draft_->work_behind += work;
    }
    works_.clear();
    candidates_.clear();
    column_writers_ = column_points_ = 0;
  }

  void plan_level(int64_t level_work, bool follows_heavy_level) {
    // Among many commands like it, one is better taken whole: each thread then sets up only its own.
    constexpr int64_t many = 64;
    std::erase_if(candidates_, [&](const Candidate& candidate) {
      return works_[candidate.command - level_first_] * std::min(candidate.tasks.phase(0).tasks, many) <=
             level_work;
    });
    int64_t gain = 0;
    for (const Candidate& candidate : candidates_) {
      const int64_t work = std::exchange(works_[candidate.command - level_first_], 0);
      // A command that would start a team by itself is always worth the region.
      gain += work >= least_threaded_work ? work : std::max<int64_t>(work - step_overhead, 0);
    }
    const Load load{std::ssize(works_) - std::ssize(candidates_), std::reduce(works_.begin(), works_.end()),
                    std::ranges::max(works_)};
    const int64_t saving = saving_of(load);
    // The estimate is rough, and knows nothing of where the data lies, so a level must pay for several waits.
    was_heavy_ = !candidates_.empty() || saving >= 3 * step_overhead;
    // But after such a level the data is spread over the caches, and leaving one thread to go on costs a wait
    // too.
    if (!was_heavy_ && !(follows_heavy_level && saving >= step_overhead / 2)) {
      if (draft_) draft_->work_behind += level_work;
      return;
    }
    if (candidates_.empty() && load.work >= long_work) return add_free_region(load);
    extend_region();
    draft_->gain += gain + std::max<int64_t>(saving - 2 * step_overhead, 0);
    add_level_steps(load);
  }

  /// Columns that lie side by side share cache lines, so a thread should have a good many that it writes.
  int64_t most_bundles(const Load& load) const {
    constexpr int64_t least_columns = 16;
    return 2 * column_writers_ > load.count ? std::max<int64_t>(load.count / least_columns, 1) : load.count;
  }

  /// What spreading the commands over the team saves, but for the wait.
  int64_t saving_of(const Load& load) {
    if (load.work - load.heaviest < step_overhead / 2) return 0;
    const int64_t longest_share =
        std::max(load.heaviest, load.work / std::min(threads(), most_bundles(load)));
    // The lines at each end of a share of columns move from one core to another.
    constexpr int64_t line_move = 128;
    return load.work - longest_share - 2 * line_move * column_points_ / load.count;
  }

  /// Cuts the level into runs of equal work, so that neighbouring commands stay together.
  Range add_bundles(const Load& load, int64_t bundles_of_a_thread) {
    std::vector<int64_t>& edges = sequence_.edges;
    const int64_t first = std::ssize(edges);
    if (load.count == 0) return {first, first};
    int64_t bundles = most_bundles(load);
    if (bundles > bundles_of_a_thread) bundles = std::min(bundles, threads() * bundles_of_a_thread);
    int64_t work_before = 0;
    int64_t bundle = 0;
    for (int64_t command = level_first_; const int64_t work : works_) {
      for (; bundle < bundles && (work_before + work / 2) * bundles >= bundle * load.work; ++bundle)
        edges.push_back(command);
      work_before += work;
      ++command;
    }
    edges.resize(first + bundles + 1, level().end);
    return {first, first + bundles};
  }

  void add_free_region(const Load& load) {
    end_region();
    const int64_t step = std::ssize(sequence_.steps);
    sequence_.steps.push_back({{0, 0}, add_bundles(load, Shares::most_pieces), true});
    sequence_.regions.push_back({level(), {step, step + 1}, Pace::free});
  }

  /// Takes the region up to the end of the level, of which the steps must follow.
  void extend_region() {
    // Threads would go to sleep in a longer wait. And only at its end does a region notice that cores are
    // scarce.
    constexpr int64_t longest_wait = 8 * least_threaded_work;
    constexpr int64_t most_steps = 256;
    if (draft_ && (draft_->work_behind > longest_wait ||
                   std::ssize(sequence_.steps) - draft_->first_step >= most_steps))
      end_region();
    if (!draft_) {
      draft_ = {level(), std::ssize(sequence_.steps), sequence_.parts.size(), sequence_.edges.size()};
      return;
    }
    if (draft_->commands.end < level_first_) {
      if (sequence_.steps.back().is_shared) sequence_.steps.push_back({});
      const int64_t bundle = std::ssize(sequence_.edges);
      sequence_.edges.insert(sequence_.edges.end(), {draft_->commands.end, level_first_});
      sequence_.steps.back().bundles = {bundle, bundle + 1};
    }
    draft_->commands.end = level().end;
    draft_->work_behind = 0;
  }

  void end_region() {
    was_heavy_ = false;
    if (!draft_) return;
    const Draft draft = *std::exchange(draft_, std::nullopt);
    if (draft.commands.end - draft.commands.first > 1 && draft.gain >= least_threaded_work) {
      sequence_.regions.push_back(
          {draft.commands, {draft.first_step, std::ssize(sequence_.steps)}, Pace::lockstep});
      return;
    }
    sequence_.steps.resize(draft.first_step);
    sequence_.parts.resize(draft.first_part);
    sequence_.edges.resize(draft.first_edge);
  }

  void add_level_steps(const Load& load) {
    const std::size_t first_cut = sequence_.cuts.size();
    std::size_t saved_bytes = 0;
    for (const Candidate& candidate : candidates_) {
      sequence_.cuts.push_back({candidate.command, candidate.tasks, saved_bytes});
      saved_bytes += candidate.tasks.saved_bytes();
    }
    sequence_.saved_bytes = std::max(sequence_.saved_bytes, saved_bytes);
    for (const int phase : {0, 1}) {
      const int64_t first_part = std::ssize(sequence_.parts);
      for (std::size_t cut = first_cut; cut < sequence_.cuts.size(); ++cut) {
        const Tasks& tasks = sequence_.cuts[cut].tasks;
        if (phase < tasks.phase_count()) add_part(cut, phase, 0, tasks.phase(phase));
      }
      // A few bundles for each thread keep the shares even if a later run has fewer threads.
      if (phase == 0) sequence_.steps.push_back({parts_from(first_part), add_bundles(load, 4), true});
      if (phase == 1) add_step_of_parts(first_part, draft_->first_step);
    }
  }

  Range parts_from(int64_t first) const { return {first, std::ssize(sequence_.parts)}; }

  void add_part(std::size_t cut, int phase, int64_t first_task, Phase size) {
    const Launch launch = commands_.launch(sequence_.cuts[cut].command, part_scratch_);
    sequence_.parts.push_back(
        {cut, phase, first_task, size, size.tasks > 1 && launch.is_worth_sharing(size.points)});
  }

  /// For the parts from `first_part` on, in a region that begins with `first_step`.
  void add_step_of_parts(int64_t first_part, int64_t first_step) {
    std::vector<Sequence::Step>& steps = sequence_.steps;
    const Range parts = parts_from(first_part);
    if (parts.first == parts.end) return;
    const bool is_shared = std::any_of(sequence_.parts.begin() + first_part, sequence_.parts.end(),
                                       [](const Sequence::Part& part) { return part.is_shared; });
    if (!is_shared && std::ssize(steps) > first_step && !steps.back().is_shared) {
      steps.back().parts.end = parts.end;
    } else {
      steps.push_back({parts, {0, 0}, is_shared});
    }
  }

  /// Returns how many commands it takes, which is 0 if it does not pay.
  int64_t add_wavefront(int64_t first) {
    const Wavefront wavefront = plan_wavefront(commands_, first);
    if (wavefront.slices.empty()) return 0;
    end_level();
    end_region();
    const std::size_t first_cut = sequence_.cuts.size();
    int64_t end = first;
    for (const Tasks& tasks : wavefront.tasks) {
      make_room(commands_.launch(end, part_scratch_).prepared.arena_bytes);
      sequence_.cuts.push_back({end++, tasks, 0});
    }
    const int64_t first_step = std::ssize(sequence_.steps);
    int64_t first_part = std::ssize(sequence_.parts);
    for (const Slice& slice : wavefront.slices) {
      if (slice.waits) add_step_of_parts(std::exchange(first_part, std::ssize(sequence_.parts)), first_step);
      add_part(first_cut + slice.launch, 0, slice.tasks.first,
               {slice.tasks.end - slice.tasks.first, slice.points});
    }
    add_step_of_parts(first_part, first_step);
    sequence_.regions.push_back({{first, end}, {first_step, std::ssize(sequence_.steps)}, Pace::wavefront});
    return end - first;
  }

  const Commands& commands_;
  Commands::Scratch scratch_;       ///< For the command in hand.
  Commands::Scratch part_scratch_;  ///< For looking at another meanwhile.
  Sequence sequence_;
  std::optional<Draft> draft_;
  int64_t threads_ = 0;
  bool was_heavy_ = false;  ///< The latest level is worth threads by itself.

  // The level in hand.
  int64_t level_first_ = 0;
  std::vector<int64_t> works_;  ///< For each command.
  std::vector<Candidate> candidates_;
  int64_t column_writers_ = 0;  ///< Its small commands that write with a stride.
  int64_t column_points_ = 0;
};

}  // namespace

Sequence plan_sequence(const Commands& commands) { return Planner(commands).run(); }

}  // namespace trine::openmp
