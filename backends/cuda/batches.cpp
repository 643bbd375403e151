#include "backends/cuda/batches.hpp"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "backends/cuda/prepared.hpp"
#include "backends/cuda/sequence.hpp"
#include "support/scripts.hpp"

namespace trine::cuda {
namespace {

/// Returns how many of the first commands the sequence took.
std::size_t fill(Sequence& sequence, std::span<const trine_command> commands) {
  std::size_t count = 0;
  for (const trine_command& command : commands) {
    const Prepared& prepared = prepared_of(command.prepared);
    if (!prepared.for_sequences || !sequence.add(prepared.kernel.program(), *prepared.for_sequences,
                                                 command.arguments, command.is_piece != 0))
      break;
    ++count;
  }
  return count;
}

}  // namespace

void launch_batch(const Queue& queue, std::span<trine_command> commands, std::uint32_t& started) {
  Launcher::Batch batch(queue.launcher, started);
  for (std::uint32_t next = 0; next < commands.size();) {
    Sequence sequence;
    const std::span run =
        commands.subspan(next, std::max<std::size_t>(fill(sequence, commands.subspan(next)), 1));
    const bool is_shared = sequence.is_worth_launching();
    if (is_shared) batch.add(sequence.finish(queue.sequence_kernels()));
    for (trine_command& command : run) {
      if (!is_shared) prepared_of(command.prepared).kernel.launch(queue, command.arguments, &batch);
      command.shared_launch = is_shared && &command != run.data() ? 1 : 0;
      batch.complete(++next);
    }
  }
  batch.flush();
  for (const trine_command& command : commands)
    prepared_of(command.prepared).kernel.note_launch(command.arguments);
}

void launch_in_batches(const Queue& queue, std::span<const trine_script_command> commands,
                       const std::uint64_t* parameters) {
  constexpr std::size_t most_commands = 256;
  std::vector<trine_command> batch;
  std::vector<void*> data;
  std::vector<std::uint64_t> scalars;
  while (!commands.empty()) {
    const std::span run = commands.first(std::min(commands.size(), most_commands));
    commands = commands.subspan(run.size());
    std::size_t operand_count = 0;
    std::size_t scalar_count = 0;
    for (const trine_script_command& command : run) {
      operand_count += program_of(command).operand_count;
      scalar_count += program_of(command).scalar_count;
    }
    data.resize(operand_count);
    scalars.resize(scalar_count);
    batch.clear();
    for (const trine_script_command& command : run) {
      const trine_program& program = program_of(command);
      operand_count -= program.operand_count;
      scalar_count -= program.scalar_count;
      const trine_arguments arguments =
          support::resolve(command, parameters, std::span(data).subspan(operand_count, program.operand_count),
                           std::span(scalars).subspan(scalar_count, program.scalar_count));
      batch.push_back({command.prepared, arguments, command.joins_level, 0});
    }
    std::uint32_t started = 0;
    launch_batch(queue, batch, started);
  }
}

}  // namespace trine::cuda
