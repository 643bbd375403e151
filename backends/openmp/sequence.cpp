#include "backends/openmp/sequence.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <optional>
#include <span>

#include "backends/openmp/crowding.hpp"
#include "backends/openmp/lockstep.hpp"
#include "backends/openmp/schedule.hpp"
#include "backends/openmp/shares.hpp"
#include "backends/openmp/team.hpp"
#include "support/text.hpp"

namespace trine::openmp {
namespace {

using std::int64_t;
using std::chrono::microseconds;
using Pace = Sequence::Pace;

/// Longer than it takes to wake a thread, or one that slept would make the others sleep at the next step.
microseconds patience() {
  static const microseconds time(support::setting("OMP_WAIT_POLICY") == "passive" ? 30 : 300);
  return time;
}

template <class T>
std::span<const T> some_of(const std::vector<T>& list, Range range) {
  return {list.begin() + range.first, list.begin() + range.end};
}

class RegionRun {
 public:
  RegionRun(const Sequence& sequence, const Sequence::Region& region, const Commands& commands)
      : sequence_(sequence),
        commands_(commands),
        steps_(some_of(sequence.steps, region.steps)),
        is_wavefront_(region.pace == Pace::wavefront),
        arena_bytes_((sequence.arena_bytes / arena_granule + 1) * arena_granule) {}

  void run_freely() {
    const Range bundles = steps_[0].bundles;
    Shares shares({bundles.end - bundles.first, 0});
    const auto set_up = [&](int threads) {
      allocate(threads);
      shares.cut(threads, Shares::most_pieces);
    };
    run_on_planned_team(set_up, [&](int thread, int threads) {
      shares.take(thread, threads,
                  [&](Range own) { commands_.run_alone(commands_of(bundles, own), arena_of(thread)); });
    });
  }

  /// Returns false if the threads often had to sleep, or were slow to start or end, as they are when there
  /// are too few free cores. The team cannot notice latecomers itself, since no thread ends without the
  /// others.
  bool run_in_lockstep() {
    start_ = Clock::now();
    const auto set_up = [&](int threads) {
      allocate(threads);
      lockstep_.emplace(threads, patience());
    };
    run_on_planned_team(set_up, [&](int thread, int threads) { take_part(thread, threads); });
    const Clock::duration working = working_ - lateness_.load();
    const bool was_delayed = Clock::now() - start_ - working > std::max<Clock::duration>(time_slice, working);
    return !was_delayed && lockstep_->stalls() <= 2 + std::ssize(steps_) / 4;
  }

 private:
  /// Most regions then give a thread the same lines as the last did. Pages that are never touched cost
  /// nothing.
  static constexpr std::size_t arena_granule = std::size_t{1} << 19;
  static constexpr std::chrono::milliseconds time_slice{2};

  /// The caller gets the memory of all, so no thread has to wait and see whether another has failed to.
  void allocate(int threads) {
    memory_.emplace(threads * arena_bytes_ + sequence_.saved_bytes);
    saved_ = memory_->data() + threads * arena_bytes_;
  }
  Arena arena_of(int thread) const { return {memory_->data() + thread * arena_bytes_, arena_bytes_}; }

  /// `own` counts from the first of `bundles`.
  Range commands_of(Range bundles, Range own) const {
    if (own.first == own.end) return {0, 0};
    return {sequence_.edges[bundles.first + own.first], sequence_.edges[bundles.first + own.end]};
  }

  void take_part(int thread, int threads) {
    const Clock::time_point start = Clock::now();
    if (thread != 0 && start - start_ > time_slice) lateness_ = start - start_;
    int done = 0;
    int previous_threads = 0;
    for (const Sequence::Step& step : steps_) {
      const int step_threads = step.is_shared ? threads : 1;
      if (thread < step_threads) {
        const std::span<const Sequence::Part> parts = some_of(sequence_.parts, step.parts);
        const Phase bundles{step.bundles.end - step.bundles.first, 0};
        const Range whole = commands_of(step.bundles, bundles.share(thread, step_threads));
        if (whole.first < whole.end) commands_.prefetch(whole.first);
        if (!parts.empty()) commands_.prefetch(sequence_.cuts[parts[0].cut].command);
        lockstep_->wait(previous_threads, done);
        run_step(parts, whole, thread, step_threads);
        lockstep_->finish(thread, done + 1);
      }
      ++done;
      previous_threads = step_threads;
    }
    if (thread == 0) working_ = Clock::now() - start;
  }

  void run_step(std::span<const Sequence::Part> parts, Range whole, int thread, int threads) const {
    const Arena arena = arena_of(thread);
    for (std::size_t place = 0; place < parts.size(); ++place) {
      const Sequence::Part& part = parts[place];
      const int64_t command = sequence_.cuts[part.cut].command;
      if (command >= whole.first && command < whole.end) {
        commands_.run_alone({whole.first, command}, arena);
        whole.first = command + 1;
      }
      if (part.is_shared) {
        run_tasks(part, part.size.share(thread, threads), threads > 1 ? Privacy::none : Privacy::alone,
                  arena);
      } else if (static_cast<int>(place) % threads == thread) {
        run_tasks(part, {0, part.size.tasks}, Privacy::alone, arena);
      }
    }
    if (whole.first < whole.end) commands_.run_alone(whole, arena);
  }

  /// `own` counts from the part's first task.
  void run_tasks(const Sequence::Part& part, Range own, Privacy privacy, Arena arena) const {
    if (own.first == own.end) return;
    const Sequence::Cut& cut = sequence_.cuts[part.cut];
    Commands::Scratch scratch;
    Launch launch = commands_.launch(cut.command, scratch);
    launch.is_sliced = is_wavefront_;
    cut.tasks.run(launch, part.phase, {part.first_task + own.first, part.first_task + own.end},
                  {launch.arguments, privacy}, saved_ + cut.saved_at, arena);
  }

  const Sequence& sequence_;
  const Commands& commands_;
  const std::span<const Sequence::Step> steps_;
  const bool is_wavefront_;
  const std::size_t arena_bytes_;
  std::optional<ArenaBlock> memory_;
  char* saved_ = nullptr;
  Clock::time_point start_;
  std::optional<Lockstep> lockstep_;
  Clock::duration working_{};                ///< From the first thread's first step to its last.
  std::atomic<Clock::duration> lateness_{};  ///< Of a thread that started long after the call.
};

/// While cores are scarce, each cut command decides for itself whether it is worth threads.
thread_local Clock::time_point scarce_until;

/// Runs the commands from `finished` to below `end`.
void run_in_turn(const Sequence& sequence, const Commands& commands, int64_t end, std::uint32_t& finished) {
  const auto run_alone_up_to = [&](int64_t command) {
    if (finished == command) return;
    const ArenaBlock block(sequence.arena_bytes);
    commands.run_alone({finished, command}, block.arena());
    finished = command;
  };
  auto cut = std::ranges::lower_bound(sequence.cuts, int64_t{finished}, {}, &Sequence::Cut::command);
  for (; cut != sequence.cuts.end() && cut->command < end; ++cut) {
    run_alone_up_to(cut->command);
    Commands::Scratch scratch;
    launch_tasks(commands.launch(cut->command, scratch), cut->tasks);
    ++finished;
  }
  run_alone_up_to(end);
}

}  // namespace

void run_sequence(const Sequence& sequence, const Commands& commands, std::uint32_t& finished) {
  constexpr std::chrono::milliseconds time_until_retry{100};
  for (const Sequence::Region& region : sequence.regions) {
    run_in_turn(sequence, commands, region.commands.first, finished);
    if (region.pace != Pace::free && Clock::now() < scarce_until) continue;
    RegionRun run(sequence, region, commands);
    if (region.pace == Pace::free) {
      run.run_freely();
    } else if (!run.run_in_lockstep()) {
      scarce_until = Clock::now() + time_until_retry;
    }
    finished = region.commands.end;
  }
  run_in_turn(sequence, commands, commands.size(), finished);
}

}  // namespace trine::openmp
