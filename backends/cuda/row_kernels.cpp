#include "backends/cuda/row_kernels.hpp"

#include <algorithm>
#include <array>

#include "backends/cuda/schedule.hpp"
#include "support/program_info.hpp"

namespace trine::cuda {
namespace {

constexpr std::size_t most_stages = 4;
constexpr std::size_t most_binaries = 16;

}  // namespace

std::shared_ptr<Binary> RowKernels::binary_for(std::span<const Stage> stages, const HeldInputs& held,
                                               const Binary::Emit& emit) {
  Key key{{}, held};
  key.first.reserve(stages.size());
  for (const Stage& stage : stages) key.first.push_back(stage.kernel.number());
  const std::lock_guard lock(mutex_);
  if (const auto found = binaries_.find(key); found != binaries_.end()) return found->second;
  auto binary = std::make_shared<Binary>(home_);
  if (plugin::jit_mode() == plugin::JitMode::always) binary->build_now(emit);
  if (binaries_.size() == most_binaries) binaries_.erase(binaries_.begin());
  return binaries_[key] = binary;
}

bool RowKernels::launch(const Device& queue, std::span<const Stage> stages) {
  if (stages.size() > most_stages) return false;
  std::vector<StageLaunch> launches;
  launches.reserve(stages.size());
  for (const Stage& stage : stages) launches.push_back({&stage.kernel.program(), &stage.arguments});
  const HeldInputs held = held_inputs(launches);

  std::array<Kernel::Packed, most_stages> packed;
  Bands bands{};
  std::array<void*, most_stages + 1> parameters{&bands};
  std::size_t bytes = sizeof bands;
  for (std::size_t place = 0; place < stages.size(); ++place) {
    const trine_program& program = stages[place].kernel.program();
    const int width = held.empty() ? stage_width(program) : standard_width;
    stages[place].kernel.pack(queue, stages[place].arguments, width, packed[place]);
    parameters[place + 1] = &packed[place];
    bytes += sizeof(Geometry) + word_count(program) * sizeof(u64);
    const Geometry& geometry = packed[place].geometry;
    if (geometry.splits > 1 || bytes > most_parameter_bytes) return false;
    if (program.accumulator_count > 0) bands.height = std::max(bands.height, block_threads / geometry.team);
  }
  bands.count = support::divide_up(packed[0].geometry.kept, bands.height);
  bands.row_length = packed[0].geometry.reduced;

  const auto emit = [&] { return emit_stages(launches, held); };
  const std::shared_ptr<Binary> binary = binary_for(stages, held, emit);
  if (CUfunction compiled = binary->function()) {
    queue.launch(compiled, bands.count, 0, parameters.data());
    return true;
  }
  for (const Stage& stage : stages) stage.kernel.interpret(queue, stage.arguments);
  binary->note_launch(stages.back().kernel.program(), stages.back().arguments, emit);
  return true;
}

}  // namespace trine::cuda
