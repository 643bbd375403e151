#include "backends/cuda/kernel.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "backends/common/background_worker.hpp"
#include "backends/cuda/groups.hpp"
#include "backends/cuda/schedule.hpp"
#include "support/program_info.hpp"

namespace trine::cuda {
namespace {

std::atomic<std::uint64_t> kernels_made{0};

/// The interpreter runs a loop some 100 times slower than compiled code does, so for a long one even a
/// compile is quicker. On an H200 it manages 3e11 steps a second if the points fill the device, and NVRTC
/// takes 0.2 s.
bool is_worth_waiting(const trine_program& program, const trine_arguments& arguments) {
  if (plugin::jit_mode() != plugin::JitMode::automatic || !support::body_has(program, TRINE_OP_begin_loop))
    return false;
  constexpr double points_that_fill_the_device = 1 << 17;
  const support::DomainSize size = support::domain_size(program, arguments.extents);
  const double points = std::max(static_cast<double>(size.kept * size.reduced), points_that_fill_the_device);
  return points * plugin::steps_of_a_point(program, arguments.scalars) > 6e10;
}

/// The interpreter takes microseconds for each of a thread's steps, so a reduction that leaves most of the
/// device idle gets a block for each. Their states go behind the few partial ones that so small a launch has.
unsigned helpers_for(const Bytecode& code, const Geometry& geometry) {
  if (code.schedule == Schedule::map) return 1;
  const std::int64_t points_of_a_step =
      std::int64_t{geometry.splits} * geometry.team * (code.schedule == Schedule::rows ? standard_width : 1);
  const std::int64_t steps = support::divide_up(geometry.reduced, points_of_a_step);
  constexpr std::int64_t room = most_partials * (most_accumulators - 1) / (standard_width * block_threads);
  const bool fits = geometry.tiles * geometry.splits * steps * code.accumulator_count <= room;
  return steps > 2 && fits ? static_cast<unsigned>(steps) : 1;
}

void submit(const Device& queue, const KernelLaunch& launch, Launcher::Batch* batch) {
  batch != nullptr ? batch->add(launch) : queue.launch(launch);
}

}  // namespace

Kernel::Kernel(const Device& home, const trine_program& program)
    : home_(home),
      program_(program),
      number_(++kernels_made),
      compiled_schedule_(compiled_schedule(program)),
      compiled_width_(compiled_width(program)),
      group_threads_(runs_as_groups(program) ? group_threads(program) : 0),
      unused_bytes_((interpreter_words - word_count(program)) * sizeof(u64)) {
  if (plugin::jit_mode() == plugin::JitMode::always) {
    binary_.build_now([&] { return emit_source(program); });
    return;
  }
  const Assembly assembly = assemble(program);
  const auto steps = std::as_bytes(std::span(assembly.steps));
  const auto constants = std::as_bytes(std::span(assembly.constants));
  std::vector<std::byte> image(steps.size() + constants.size());
  std::ranges::copy(constants, std::ranges::copy(steps, image.begin()).out);
  steps_ = home.workspace(image.size());
  if (!image.empty()) home.start_upload(steps_.get(), image.data(), image.size());
  uploaded_.emplace(home.stream());
  code_ = assembly.code;
  code_.steps = static_cast<const Step*>(steps_.get());
  code_.bytes = static_cast<unsigned>(image.size());
  code_.constants = reinterpret_cast<const u64*>(code_.steps + assembly.steps.size());
}

Kernel::~Kernel() {
  if (interpreted_elsewhere_) plugin::guarded([] { driver().cuCtxSynchronize(); });
}

void Kernel::pack(const Device& queue, const trine_arguments& arguments, int width, Packed& packed) const {
  packed.geometry = plan_geometry(program_, arguments.extents, width);
  packed.geometry.fault = reinterpret_cast<u64*>(arguments.fault);
  queue.lend_scratch(packed.geometry);
  pack_words(program_, arguments, packed.words);
}

template <class Parameter>
std::span<const std::byte> Kernel::used_part(const Parameter& parameter) const {
  return std::as_bytes(std::span(&parameter, 1)).first(sizeof parameter - unused_bytes_);
}

void Kernel::note_launch(const trine_arguments& arguments) {
  binary_.note_launch(program_, arguments, [&] { return emit_source(program_); });
}

void Kernel::compile_behind() {
  if (plugin::jit_mode() == plugin::JitMode::automatic)
    binary_.build_behind([&] { return emit_source(program_); });
}

void Kernel::launch(const Device& queue, const trine_arguments& arguments, Launcher::Batch* batch) {
  if (!is_compiled() && is_worth_waiting(program_, arguments)) {
    note_launch(arguments);
    plugin::BackgroundWorker::instance().wait_until_idle();
  }
  if (!is_compiled()) return interpret(queue, arguments, batch);
  describe_compiled(queue, arguments,
                    [&queue, batch](const KernelLaunch& each) { submit(queue, each, batch); });
}

void Kernel::describe_compiled(const Device& queue, const trine_arguments& arguments,
                               const TakeLaunch& take) const {
  Packed packed;
  pack(queue, arguments, compiled_width_, packed);
  KernelLaunch launch{binary_.function(), {}, {block_threads, 1, 1}, 0, used_part(packed), &binary_.owner()};
  if (compiled_schedule_ == Schedule::grid)
    return describe_grid(launch, packed.geometry, arguments.extents, take);
  std::int64_t blocks = packed.geometry.tiles * packed.geometry.splits;
  launch.shared_bytes = tally_bytes(program_, arguments.scalars);
  // Each block ends by adding its copy to the table, so there should be just enough to fill the device.
  if (launch.shared_bytes > 0) blocks = std::min<std::int64_t>(blocks, 8 * queue.multiprocessors());
  launch.grid = grid_of(blocks);
  take(launch);
}

void Kernel::describe_grid(KernelLaunch& launch, Geometry& geometry, const std::int64_t* extents,
                           const TakeLaunch& take) const {
  constexpr std::int64_t most_blocks = 65535;  // Along y and z.
  using Extents = std::array<unsigned, 3>;
  const Extents points =
      group_threads_ != 0 ? Extents{1, 1, 1} : grid_block(program_, extents);  // Of a block.
  launch.block = group_threads_ != 0 ? Extents{group_threads_, 1, 1} : points;
  const auto blocks_from = [&](long long first, int direction) {
    const int axis = program_.kept_rank - 1 - direction;
    return support::divide_up((axis >= 0 ? extents[axis] : 1) - first, points.at(direction));
  };
  long long& y = geometry.first_y;
  long long& z = geometry.first_z;
  if (blocks_from(0, 0) > INT32_MAX) throw std::runtime_error("the launch's last axis is too long");
  for (z = 0; blocks_from(z, 2) > 0; z += most_blocks * points[2]) {
    for (y = 0; blocks_from(y, 1) > 0; y += most_blocks * points[1]) {
      launch.grid = {static_cast<unsigned>(blocks_from(0, 0)),
                     static_cast<unsigned>(std::min(blocks_from(y, 1), most_blocks)),
                     static_cast<unsigned>(std::min(blocks_from(z, 2), most_blocks))};
      take(launch);
    }
  }
}

void Kernel::interpret(const Device& queue, const trine_arguments& arguments, Launcher::Batch* batch) {
  Interpretation parameter;
  auto& [code, packed] = parameter;
  code = code_;
  pack(queue, arguments, standard_width, packed);
  put_inner_strides_last(program_, packed.words);
  if (&queue != &home_ && uploaded_) {
    interpreted_elsewhere_ = true;
    uploaded_->hold_back(queue.stream());
  }
  std::int64_t blocks = packed.geometry.tiles * packed.geometry.splits;
  const auto bytes_with = [&](int slots_of_a_coordinate) {
    return static_cast<std::size_t>(code_.value_slots + slots_of_a_coordinate * code_.outer_axes) *
           slot_bytes;
  };
  const bool is_general =
      program_.wide_index != 0 || code.combines_by_steps ||
      (code.schedule == Schedule::columns && code.accumulator_count > most_column_accumulators) ||
      bytes_with(1) > queue.slot_room();
  std::size_t shared_bytes = bytes_with(is_general ? 2 : 1);
  DeviceBlock spilled;
  if (shared_bytes > queue.slot_room()) {
    // The workspace is freed on return, so this launch cannot wait in a batch.
    if (batch != nullptr) std::exchange(batch, nullptr)->flush();
    blocks = std::min<std::int64_t>(blocks, queue.multiprocessors());
    spilled = queue.workspace(static_cast<std::size_t>(blocks) * std::exchange(shared_bytes, 0));
    code.spilled_slots = spilled.get();
  }
  Device::Extents grid = grid_of(blocks);
  if (!is_general) grid[1] = helpers_for(code, packed.geometry);
  code.staged_states = packed.geometry.partials + most_partials;
  submit(queue,
         {is_general ? queue.general_interpreter() : queue.interpreter(code.schedule),
          grid,
          {block_threads, 1, 1},
          static_cast<unsigned>(shared_bytes),
          used_part(parameter)},
         batch);
}

}  // namespace trine::cuda
