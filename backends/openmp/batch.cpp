// Runs a sequence of launches in one parallel region.
//
// The sequence is cut into steps, with a wait between each and the next. A step is either a phase of one
// pass, of which every thread takes the same share each time and so finds its rows in its own cache; or a run
// of small passes, which the first thread takes alone. In a wavefront, the steps are slices of large passes.
//
// Nothing may fail once the first step has begun, or a command would be left half done. So the region gets
// all its memory before that, and a command that may allocate as it goes is launched by itself, between two
// regions.
#include "backends/openmp/batch.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <new>
#include <optional>
#include <variant>
#include <vector>

#include "backends/common/batches.hpp"
#include "backends/openmp/crowding.hpp"
#include "backends/openmp/lockstep.hpp"
#include "backends/openmp/schedule.hpp"
#include "backends/openmp/tasks.hpp"
#include "backends/openmp/team.hpp"
#include "backends/openmp/wavefront.hpp"
#include "support/text.hpp"

namespace trine::openmp {
namespace {

using std::int64_t;
using std::chrono::microseconds;

/// In additions: what a step loses to waiting, and to each thread's set-up.
constexpr int64_t step_overhead = int64_t{1} << 15;

/// Whether a phase is worth threads that are already running. Even a cheap one is, if it has many points: its
/// neighbours' data is spread over the threads' caches, and one thread would have to fetch it all.
bool is_worth_sharing(const Launch& launch, int64_t points) {
  constexpr int64_t many_points = 6000;
  return points >= std::min(many_points, launch.least_threaded_points);
}

/// Prefetching, streaming and private tables allocate. Uneven points need threads that help each other, and
/// so does long work, since cores that are shared differ in speed.
bool needs_own_region(const Launch& launch) {
  const int64_t long_launch = std::min(64 * launch.tiles.least_threaded_points, Prefetcher::least_points);
  if (launch.points >= long_launch || launch.streams()) return true;
  return (launch.tiles.is_divergent || launch.tiles.has_tally) && is_worth_sharing(launch, launch.points);
}

/// Longer than it takes to wake a thread, or one that slept would make the others sleep at the next step.
microseconds patience() {
  static const microseconds time(support::setting("OMP_WAIT_POLICY") == "passive" ? 30 : 300);
  return time;
}

class Sequence {
 public:
  Sequence(std::span<const trine_command> commands, std::span<const Launch> launches) : Sequence(launches) {
    for (std::size_t first = 0, end = 0; first < commands.size(); first = end) {
      for (end = first + 1; end < commands.size() && commands[end].is_piece != 0;) ++end;
      for (const int phase : {0, 1}) {
        for (std::size_t command = first; command < end; ++command) add_phase(command, phase);
        end_step();
      }
    }
  }

  Sequence(std::span<const Slice> slices, std::span<const Launch> launches) : Sequence(launches) {
    for (const Slice& slice : slices) {
      if (slice.waits) end_step();
      add_part(slice.launch, 0, slice.tasks.first, {slice.tasks.end - slice.tasks.first, slice.points});
    }
    end_step();
  }

  /// Returns false if the threads often had to sleep, or were slow to start or end, as they are when there
  /// are too few free cores. The team cannot notice latecomers itself, since no thread starts without the
  /// others.
  bool run() {
    for (const Launch& launch : launches_) launch.compiled.note_launch(launch.arguments);
    const Clock::time_point start = Clock::now();
    run_on_planned_team([&](int threads) { lockstep_.emplace(threads, patience()); },
                        [&](int thread, int threads) { take_part(thread, threads); });
    if (lacks_memory_) throw std::bad_alloc();
    constexpr std::chrono::milliseconds time_slice{2};
    const bool was_delayed =
        Clock::now() - start - working_ > std::max<Clock::duration>(time_slice, working_);
    return !was_delayed && lockstep_->stalls() <= 2 + std::ssize(steps_) / 4;
  }

 private:
  using Tasks = std::variant<MapTasks, ReductionTasks>;

  /// Tasks of one phase of one command.
  struct Part {
    std::size_t command;
    int phase;
    int64_t first_task;
    Phase size;
    bool is_shared;
  };
  struct Step {
    std::size_t end;  ///< Its parts follow those of the previous step.
    bool is_shared;
  };

  explicit Sequence(std::span<const Launch> launches) : launches_(launches) {
    tasks_.reserve(launches.size());
    parts_.reserve(launches.size());
    for (const Launch& launch : launches) {
      if (launch.reduces()) {
        tasks_.emplace_back(std::in_place_type<ReductionTasks>, launch);
      } else {
        tasks_.emplace_back(std::in_place_type<MapTasks>, launch);
      }
      arena_bytes_ = std::max(arena_bytes_, launch.arena_bytes);
    }
  }

  void add_part(std::size_t command, int phase, int64_t first_task, Phase size) {
    const bool is_shared = size.tasks > 1 && is_worth_sharing(launches_[command], size.points);
    parts_.push_back({command, phase, first_task, size, is_shared});
  }

  void add_phase(std::size_t command, int phase) {
    const auto add = [&](const auto& tasks) {
      if (phase < tasks.phase_count()) add_part(command, phase, 0, tasks.phase(phase));
    };
    std::visit(add, tasks_[command]);
  }

  /// Makes a step of the parts that have been added since the last one.
  void end_step() {
    const std::span<const Part> parts = std::span(parts_).subspan(steps_.empty() ? 0 : steps_.back().end);
    if (parts.empty()) return;
    const bool is_shared = std::ranges::any_of(parts, &Part::is_shared);
    if (!is_shared && !steps_.empty() && !steps_.back().is_shared) steps_.pop_back();
    steps_.push_back({parts_.size(), is_shared});
  }

  void take_part(int thread, int threads) {
    std::optional<Arena> arena;
    try {
      arena.emplace(arena_bytes_);
    } catch (const std::bad_alloc&) {
      lacks_memory_ = true;
    }
    // Getting the memory counts as a step of all the threads.
    int done = 1;
    lockstep_->finish(thread, done);
    lockstep_->wait(threads, done);
    if (lacks_memory_) return;

    const Clock::time_point start = Clock::now();
    int previous_threads = 0;
    std::size_t first = 0;
    for (const Step& step : steps_) {
      const int step_threads = step.is_shared ? threads : 1;
      if (thread < step_threads) {
        prefetch_arguments(parts_[first].command);
        lockstep_->wait(previous_threads, done);
        for (std::size_t part = first; part < step.end; ++part)
          run_part(parts_[part], part - first, thread, step_threads, *arena);
        lockstep_->finish(thread, done + 1);
      }
      ++done;
      previous_threads = step_threads;
      first = step.end;
    }
    if (thread == 0) working_ = Clock::now() - start;
  }

  /// They lie in the caller's cache, and can travel while this thread waits.
  void prefetch_arguments(std::size_t command) const {
    const trine_arguments& arguments = launches_[command].arguments;
    __builtin_prefetch(&tasks_[command]);
    __builtin_prefetch(arguments.extents);
    __builtin_prefetch(arguments.data);
    __builtin_prefetch(arguments.strides);
    __builtin_prefetch(arguments.scalars);
  }

  /// A small piece of a shared pass goes to one thread, which its `place` in the step picks.
  void run_part(const Part& part, std::size_t place, int thread, int threads, Arena& arena) const {
    if (!part.is_shared && threads > 1 && static_cast<int>(place) % threads != thread) return;
    const auto [first, end] = part.is_shared ? part.size.share(thread, threads) : Range{0, part.size.tasks};
    if (first == end) return;
    const Range share{part.first_task + first, part.first_task + end};
    const ThreadArguments arguments{launches_[part.command].arguments,
                                    part.is_shared && threads > 1 ? Privacy::none : Privacy::alone};
    arena.clear();
    std::visit([&](const auto& tasks) { tasks.run(part.phase, share, arguments, arena); },
               tasks_[part.command]);
  }

  std::span<const Launch> launches_;
  std::vector<Tasks> tasks_;  ///< For each command.
  std::vector<Part> parts_;
  std::vector<Step> steps_;
  std::size_t arena_bytes_ = 0;
  std::atomic<bool> lacks_memory_{false};
  std::optional<Lockstep> lockstep_;
  Clock::duration working_{};  ///< From the first thread's first step to its last.
};

/// Whether the work that threads would share pays for waking them.
bool is_worth_region(std::span<const Launch> launches) {
  if (launches.size() == 1) return false;
  int64_t gain = 0;
  for (const Launch& launch : launches) {
    if (launch.points >= launch.least_threaded_points) return true;
    if (is_worth_sharing(launch, launch.points))
      gain += std::max<int64_t>(launch.points * launch.tiles.point_cost - step_overhead, 0);
  }
  return gain >= least_threaded_work;
}

/// While cores are scarce, each launch decides for itself whether it is worth threads.
thread_local Clock::time_point scarce_until;

void run_region(Sequence& sequence) {
  constexpr std::chrono::milliseconds time_until_retry{100};
  if (!sequence.run()) scarce_until = Clock::now() + time_until_retry;
}

/// Runs the first launches as a wavefront if that pays, and gives their number.
std::size_t run_wavefront(std::span<const trine_command> commands, std::span<Launch> launches) {
  // Each follows the one before by a row or so, and all must fit in the caches together.
  constexpr std::size_t most_launches = 48;
  constexpr int64_t least_points = int64_t{1} << 18;
  launches = launches.first(std::min(launches.size(), most_launches));
  const auto is_large = [](const Launch& launch) { return launch.points >= least_points; };
  if (std::ranges::count_if(launches, is_large) < 2 || Clock::now() < scarce_until) return 0;
  launches = {launches.begin(), std::ranges::find_if_not(launches, can_be_sliced)};
  const std::vector<Slice> slices = plan_wavefront(commands, launches);
  if (slices.empty()) return 0;
  for (Launch& launch : launches) launch.is_sliced = true;
  Sequence sequence(slices, launches);
  run_region(sequence);
  return launches.size();
}

/// For commands of which none needs a region of its own.
void run_sequence(std::span<const trine_command> commands, std::span<const Launch> launches,
                  std::uint32_t& finished) {
  if (is_worth_region(launches) && Clock::now() >= scarce_until) {
    Sequence sequence(commands, launches);
    run_region(sequence);
    finished += static_cast<std::uint32_t>(launches.size());
    return;
  }
  for (const Launch& each : launches) {
    launch(each);
    ++finished;
  }
}

}  // namespace

void launch_batch(std::span<trine_command> commands, std::uint32_t& finished) {
  if (commands.size() == 1) {
    commands[0].shared_launch = 0;
    launch({commands[0].prepared, commands[0].arguments});
    finished = 1;
    return;
  }
  std::vector<Launch> launches;
  launches.reserve(commands.size());
  for (const trine_command& command : commands) launches.emplace_back(command.prepared, command.arguments);
  plugin::mark_shared_launches(commands, [&](std::size_t index) { return launches[index].points; });
  while (finished < commands.size()) {
    const std::span<Launch> rest = std::span(launches).subspan(finished);
    if (const std::size_t sliced = run_wavefront(commands.subspan(finished), rest); sliced > 0) {
      finished += static_cast<std::uint32_t>(sliced);
      continue;
    }
    const auto ordinary =
        static_cast<std::size_t>(std::ranges::find_if(rest, needs_own_region) - rest.begin());
    const std::size_t count = std::max<std::size_t>(ordinary, 1);
    run_sequence(commands.subspan(finished, count), rest.first(count), finished);
  }
}

}  // namespace trine::openmp
