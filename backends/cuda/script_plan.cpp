// Deals a script's levels out to launches.
//
// A small command is a *task*, which some warps of a block run point by point. A run of levels that have only
// tasks, and little work, becomes a *chain*: one block takes them in turn, and a barrier costs it far less
// than a launch would. The tasks of any other level are spread over the device, in one launch. Its larger
// commands keep their usual loops, and those of one program share a launch too.
//
// Times are estimates in nanoseconds, for an H100. They decide only the speed.
#include "backends/cuda/script_plan.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "backends/cuda/prepared.hpp"
#include "backends/cuda/schedule.hpp"
#include "support/program_info.hpp"

namespace trine::cuda {
namespace {

using support::divide_up;

/// What a further node of a graph takes, besides its work.
constexpr std::int64_t launch_time = 1200;
/// What a bundle takes longer to start than a command's own kernel.
constexpr std::int64_t page_time = 200;
/// One round of a block through memory and a barrier, and the same for a reduction.
constexpr std::int64_t map_round_time = 350;
constexpr std::int64_t reduction_round_time = 700;
/// What one multiprocessor gets through in a nanosecond.
constexpr std::int64_t bytes_at_once = 100;
constexpr std::int64_t additions_at_once = 100;

/// Past these, a program's usual loop gains more by its wide accesses than a task saves.
constexpr std::int64_t most_map_points = std::int64_t{1} << 18;
constexpr std::int64_t most_row_points = std::int64_t{1} << 17;
constexpr std::int64_t most_column_points = 4096;
/// A command with more blocks fills the device for longer than a launch takes.
constexpr std::int64_t most_shared_blocks = 2048;
/// Fewer commands gain nothing from a bundle.
constexpr std::size_t least_bundled_commands = 3;

/// What the commands of one program have in common.
struct Form {
  Form(Prepared& its, std::size_t place)
      : prepared(its),
        program(its.kernel.program()),
        number(place),
        cost(support::body_cost(program) +
             static_cast<std::int64_t>((program.operand_count + 4) * support::rank_of(program))),
        can_share_grid(compiled_schedule(program) != Schedule::grid &&
                       std::ranges::none_of(support::operands_of(program), [&](const trine_operand& each) {
                         return can_tally(program, each);
                       })) {}

  Prepared& prepared;
  const trine_program& program;
  const std::size_t number;  ///< In the order of first use.
  const std::int64_t cost;   ///< Of a point and its addresses, in additions.
  const bool can_share_grid;
  std::optional<CodePlace> for_steps;
  std::optional<CodePlace> for_side_by_side;
};

struct Command {
  bool is_task() const { return team > 0; }
  bool reduces() const { return form->program.accumulator_count > 0; }
  /// With these, a task takes one round.
  int useful_warps() const {
    return static_cast<int>(divide_up(kept * std::max(reduced, team), warp_threads));
  }
  int least_warps() const { return static_cast<int>(divide_up(team, warp_threads)); }
  /// Among how many blocks a task is worth sharing.
  std::int64_t most_blocks() const { return std::min<std::int64_t>(divide_up(useful_warps(), 4), kept); }

  const trine_script_command* given;
  Form* form;
  // The rest are 0 unless it is a task.
  int kept = 0;
  int reduced = 0;
  int team = 0;
  int time = 0;  ///< For which it keeps one multiprocessor busy.
};

using Level = std::span<Command>;

/// The bytes that a point moves between a multiprocessor and the cache, which serves whole sectors.
std::int64_t traffic_of_a_point(const trine_script_command& command, const trine_program& program) {
  constexpr std::int64_t sector_bytes = 32;
  const std::size_t rank = support::rank_of(program);
  std::int64_t bytes = 0;
  for (std::size_t operand = 0; operand < program.operand_count && rank > 0; ++operand) {
    const std::int64_t stride = std::abs(command.strides[operand * rank + rank - 1]);
    const auto size = static_cast<std::int64_t>(support::element_size(program.operands[operand]));
    bytes += std::min(std::min(stride, sector_bytes) * size, sector_bytes);
  }
  return bytes;
}

TaskHeader header_for(const Command& task, int warps, int blocks = 1) {
  const auto narrow = [](std::int64_t value) { return static_cast<unsigned short>(value); };
  const int threads = warps * warp_threads;
  if (!task.reduces()) return {task.kept, 1, narrow(threads), 0, 0, 0};
  // A thread's run of points must not be cut in two.
  const int room = warps * state_words_of_a_warp / static_cast<int>(task.form->program.accumulator_count) /
                   standard_width * standard_width;
  const int most_results = std::max(std::min(threads / task.team, room / task.reduced), 1);
  return {task.kept,
          task.reduced,
          narrow(threads),
          narrow(task.team),
          narrow(std::min<std::int64_t>(divide_up(task.kept, blocks), most_results)),
          narrow(std::min(task.reduced, room))};
}

class Planner {
 public:
  Planner(std::uint32_t parameter_count, int multiprocessors, BundleKernels& kernels)
      : multiprocessors_(multiprocessors), kernels_(kernels), writer_(parameter_count) {}

  EncodedScript plan(std::span<const trine_script_command> given) && {
    if (given.size() < least_bundled_commands) {
      for (const trine_script_command& command : given) writer_.add_alone(command);
      return std::move(writer_).finish();
    }
    std::vector<Command> commands;
    commands.reserve(given.size());
    std::vector<Level> levels;
    for (const trine_script_command& command : given) {
      Command& added = commands.emplace_back(measure(command));
      if (command.joins_level == 0 || levels.empty()) levels.emplace_back(&added, 0);
      levels.back() = {levels.back().data(), levels.back().size() + 1};
    }
    for (std::span rest(levels); !rest.empty();) rest = rest.subspan(add_first_of(rest));
    return std::move(writer_).finish();
  }

 private:
  Command measure(const trine_script_command& given) {
    Form& form = forms_.try_emplace(given.prepared, prepared_of(given.prepared), forms_.size()).first->second;
    const trine_program& program = form.program;
    const Geometry geometry = plan_geometry(program, given.extents, standard_width);
    const std::int64_t points = geometry.kept * geometry.reduced;
    const Schedule schedule = schedule_of(program);
    const std::int64_t most_points = schedule == Schedule::map    ? most_map_points
                                     : schedule == Schedule::rows ? most_row_points
                                                                  : most_column_points;
    // A loop may take any time, and a group needs a block of its own.
    if (points > most_points || geometry.splits > 1 || program.wide_index != 0 ||
        support::body_has(program, TRINE_OP_begin_loop) || !writer_.can_bundle(given))
      return {&given, &form};
    Command task{&given, &form, static_cast<int>(geometry.kept), static_cast<int>(geometry.reduced),
                 geometry.team};
    std::int64_t time = std::max(points * traffic_of_a_point(given, program) / bytes_at_once,
                                 points * form.cost / additions_at_once);
    if (task.reduces())
      time += (divide_up(task.kept, header_for(task, most_step_warps).band) - 1) * reduction_round_time;
    task.time = static_cast<int>(std::min<std::int64_t>(time, INT32_MAX));
    return task;
  }

  /// Adds at least one of the levels, and returns how many.
  std::size_t add_first_of(std::span<const Level> levels) {
    // A chain ends where it has gained most, once the levels after that have lost more than a new one costs.
    std::size_t seen = 0;
    std::size_t length = 0;
    std::int64_t gain = 0;
    std::int64_t best = 0;
    while (seen < levels.size() && gain >= 0 && gain > best - launch_time) {
      gain += gain_in_chain(levels[seen++]);
      if (gain <= best) continue;
      best = gain;
      length = seen;
    }
    if (best <= launch_time + page_time) length = 0;
    if (length > 0) writer_.begin_chain();
    for (std::size_t place = 0; place < seen; ++place)
      place < length ? add_to_chain(levels[place]) : add_apart(levels[place]);
    return seen;
  }

  /// The time that the level saves by being part of a chain.
  std::int64_t gain_in_chain(Level level) const {
    std::int64_t total = 0;
    std::int64_t longest = 0;
    std::int64_t warps = 0;
    std::int64_t round_time = 0;
    for (const Command& command : level) {
      if (!command.is_task()) return INT32_MIN;
      total += command.time;
      longest = std::max(longest, command.time / command.most_blocks());
      warps += command.least_warps();
      round_time = std::max(round_time, command.reduces() ? reduction_round_time : map_round_time);
    }
    const std::int64_t apart =
        launch_time + (runs_best_alone(level) ? 0 : page_time) + std::max(longest, total / multiprocessors_);
    return apart - total - (divide_up(warps, most_step_warps) - 1) * round_time;
  }

  /// Whether these tasks are one map, whose own kernel has blocks enough.
  bool runs_best_alone(Level tasks) const {
    if (tasks.size() != 1 || tasks[0].reduces()) return false;
    const Command& map = tasks[0];
    const auto time_in = [&](std::int64_t blocks) { return map.time / std::min(blocks, multiprocessors_); };
    return time_in(divide_up(map.kept, 2 * block_threads)) <= time_in(map.most_blocks()) + page_time;
  }

  CodePlace code_of_task(Form& form) {
    if (!form.for_steps) form.for_steps = kernels_.for_steps(form.prepared.for_bundles.point_machine());
    return *form.for_steps;
  }

  /// The warps that are left once each task has its least are shared in proportion to their work.
  void add_to_chain(Level level) {
    std::int64_t spare = most_step_warps;
    std::int64_t wanted = 0;
    for (const Command& task : level) {
      spare -= task.least_warps();
      wanted += task.useful_warps() - task.least_warps();
    }
    for (const Command& task : level) {
      std::int64_t further = task.useful_warps() - task.least_warps();
      if (wanted > spare) further = spare > 0 ? further * spare / wanted : 0;
      writer_.add_task(*task.given, code_of_task(*task.form),
                       header_for(task, task.least_warps() + static_cast<int>(further)));
    }
    writer_.end_step();
  }

  void add_apart(Level level) {
    const Level others = {std::stable_partition(level.begin(), level.end(),
                                                [](const Command& command) { return command.is_task(); }),
                          level.end()};
    const Level tasks = level.first(level.size() - others.size());
    if (runs_best_alone(tasks)) {
      writer_.add_alone(*tasks[0].given);
    } else if (!tasks.empty()) {
      spread(tasks);
    }
    std::ranges::stable_sort(others, {}, [](const Command& command) { return command.form->number; });
    for (Level rest = others; !rest.empty();) {
      const Level alike = {rest.begin(), std::ranges::find_if(rest, [&](const Command& command) {
                             return command.form != rest[0].form;
                           })};
      add_side_by_side(alike);
      rest = rest.subspan(alike.size());
    }
  }

  /// Gives each point a thread while the device has enough, and each multiprocessor about as many.
  void spread(Level tasks) {
    std::int64_t total = 0;
    for (const Command& task : tasks) total += task.useful_warps();
    constexpr std::int64_t most_points_of_a_thread = 8;
    const std::int64_t points_of_a_thread =
        std::min(divide_up(total, multiprocessors_ * 2 * most_step_warps), most_points_of_a_thread);
    const std::int64_t block_warps =
        std::clamp<std::int64_t>(divide_up(total, points_of_a_thread * multiprocessors_), 4, most_step_warps);
    // Neighbours should share a kernel, and need about as many blocks.
    std::ranges::stable_sort(tasks, {}, [&](const Command& task) {
      return std::pair(code_of_task(*task.form).kernel, -task.useful_warps());
    });
    writer_.begin_level(static_cast<int>(block_warps));
    for (const Command& task : tasks) {
      const std::int64_t wanted = divide_up(task.useful_warps(), points_of_a_thread);
      // All the points of one result are in one block.
      const std::int64_t of_a_result = divide_up(task.reduced, warp_threads * points_of_a_thread);
      const auto warps = static_cast<int>(std::clamp<std::int64_t>(
          std::max(std::min(wanted, block_warps), of_a_result), task.least_warps(), most_step_warps));
      const auto blocks = static_cast<int>(std::min<std::int64_t>(divide_up(wanted, warps), task.kept));
      const TaskHeader header = header_for(task, warps, blocks);
      writer_.add_task(*task.given, code_of_task(*task.form), header,
                       task.reduces() ? static_cast<int>(std::min<std::int64_t>(
                                            divide_up(task.kept, header.band), most_shared_blocks))
                                      : blocks);
    }
  }

  /// The commands have one program.
  void add_side_by_side(Level commands) {
    Form& form = *commands[0].form;
    const int width = compiled_width(form.program);
    const auto geometry_of = [&](const Command& command) {
      return plan_geometry(form.program, command.given->extents, width);
    };
    const auto shares = [&](const Command& command) {
      const Geometry geometry = geometry_of(command);
      return form.can_share_grid && geometry.tiles * geometry.splits <= most_shared_blocks &&
             writer_.can_bundle(*command.given);
    };
    Level sharing = {commands.begin(), std::stable_partition(commands.begin(), commands.end(), shares)};
    if (sharing.size() < least_bundled_commands) sharing = {};
    writer_.begin_level();
    for (const Command& command : sharing) {
      if (!form.for_side_by_side)
        form.for_side_by_side = kernels_.for_side_by_side(form.prepared.for_bundles.side_by_side());
      writer_.add_arguments(*command.given, *form.for_side_by_side, geometry_of(command));
    }
    for (const Command& command : commands.subspan(sharing.size())) writer_.add_alone(*command.given);
  }

  const std::int64_t multiprocessors_;
  BundleKernels& kernels_;
  BundleWriter writer_;
  std::unordered_map<const trine_prepared*, Form> forms_;
};

}  // namespace

EncodedScript plan_script(std::span<const trine_script_command> commands, std::uint32_t parameter_count,
                          int multiprocessors, BundleKernels& kernels) {
  return Planner(parameter_count, multiprocessors, kernels).plan(commands);
}

}  // namespace trine::cuda
