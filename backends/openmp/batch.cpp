#include "backends/openmp/batch.hpp"

#include <algorithm>
#include <vector>

#include "backends/common/batches.hpp"
#include "backends/openmp/commands.hpp"
#include "backends/openmp/schedule.hpp"
#include "backends/openmp/sequence.hpp"

namespace trine::openmp {
namespace {

using std::int64_t;

class Batch final : public Commands {
 public:
  explicit Batch(std::span<const trine_command> commands) : commands_(commands) {
    launches_.reserve(commands.size());
    for (const trine_command& command : commands)
      launches_.emplace_back(Prepared::of(command.prepared), command.arguments);
  }

  std::span<const Launch> launches() const { return launches_; }

  int64_t size() const override { return std::ssize(commands_); }
  bool joins_level(int64_t command) const override { return commands_[command].is_piece != 0; }
  Launch launch(int64_t command, Scratch& /*scratch*/) const override { return launches_[command]; }

  void run_alone(Range commands, Arena arena) const override {
    for (const Launch& each : launches().subspan(commands.first, commands.end - commands.first))
      openmp::run_alone(each.prepared, each.arguments, each.points, arena);
  }

  void prefetch(int64_t command) const override {
    const trine_arguments& arguments = commands_[command].arguments;
    __builtin_prefetch(&launches_[command]);
    __builtin_prefetch(arguments.extents);
    __builtin_prefetch(arguments.data);
    __builtin_prefetch(arguments.strides);
    __builtin_prefetch(arguments.scalars);
  }

 private:
  std::span<const trine_command> commands_;
  std::vector<Launch> launches_;
};

}  // namespace

void launch_batch(std::span<trine_command> commands, std::uint32_t& finished) {
  if (commands.size() == 1) {
    commands[0].shared_launch = 0;
    launch({Prepared::of(commands[0].prepared), commands[0].arguments});
    finished = 1;
    return;
  }
  const Batch batch(commands);
  const std::span<const Launch> launches = batch.launches();
  plugin::mark_shared_launches(commands, [&](std::size_t index) { return launches[index].points; });
  if (std::ranges::none_of(launches, [](const Launch& each) { return each.is_worth_sharing(each.points); })) {
    for (; finished < launches.size(); ++finished) launch(launches[finished]);
    return;
  }
  for (const Launch& each : launches) each.note();
  run_sequence(plan_sequence(batch), batch, finished);
}

}  // namespace trine::openmp
