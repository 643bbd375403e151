#include "replay/replay.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

#include <fmt/core.h>

#include "graph/submit.hpp"
#include "runtime/before_work.hpp"
#include "runtime/counters.hpp"
#include "runtime/interrupts.hpp"
#include "support/scripts.hpp"

namespace trine::detail {
namespace {

using std::int64_t, std::uint32_t, std::uint64_t;
using StepKind = Draft::Step::Kind;
using Role = Draft::Role;

uint64_t word_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

}  // namespace

struct Replay::Scratch {
  std::vector<trine_command> commands;
  std::vector<void*> data;
  std::vector<uint64_t> scalars;
};

Replay::Replay(const Recording& recording, std::span<const Slot> slots, std::span<Storage* const> results)
    : recording_(recording),
      draft_(recording.draft_),
      slots_(slots),
      results_(results),
      parameters_(recording.parameter_count_) {
  touches_.reserve(recording.bindings_.size() + 1);
  for (const Recording::Binding& binding : recording.bindings_) {
    if (binding.role == Role::outer) touches_.push_back({slots[binding.slot].storage, binding.is_written});
  }
  outer_count_ = touches_.size();
  const auto provide = [&](Storage& storage, uint32_t parameter) {
    if (!storage.allocate_quickly()) storage.allocate(recording.name_.c_str());
    parameters_[parameter] = word_of(storage.data);
    touches_.push_back({&storage, true});
  };
  for (const Recording::Binding& binding : recording.bindings_) {
    if (binding.role == Role::result) provide(*results[binding.slot], binding.parameter);
    if (binding.role != Role::successor) continue;
    Pin successor(*new Storage(*draft_.device, binding.bytes));
    provide(*successor, binding.parameter);
    successors_.emplace_back(std::move(successor), slots[binding.slot].storage);
  }
  if (recording.arena_bytes_ > 0)
    provide(*arena_.emplace(*new Storage(*draft_.device, recording.arena_bytes_)),
            recording.arena_parameter());
  parameters_[recording.constants_parameter()] = word_of(recording.constants_.get());
}

Replay::~Replay() {
  if (has_succeeded_) hand_on_blocks();
}

bool Replay::is_possible() const {
  return std::ranges::none_of(successors_, [](const auto& each) { return each.second->exposed.load(); });
}

void Replay::hand_on_blocks() noexcept {
  for (const auto& [successor, storage] : successors_) std::swap((*successor).data, storage->data);
}

void Replay::reserve() {
  for (const Recording::Binding& binding : recording_.bindings_) {
    if (binding.role != Role::outer) continue;
    const uint32_t leader = slots_[binding.slot].leader;
    parameters_[binding.parameter] = word_of(slots_[leader].address());
  }
  reservation_.emplace(touches_);
}

void Replay::run(RuntimeLock& lock, bool is_interruptible) {
  if (draft_.device != nullptr) launch(lock, is_interruptible);
  add_under_lock(counters.replays, 1);
}

void Replay::launch(RuntimeLock& lock, bool is_interruptible) {
  for (const Touch& touch : outer_touches()) inherited_.add(touch.storage->faults);
  announce_work();
  submit(
      lock, *draft_.device, touches_, [&] { return describe(); }, [&] { run_steps(is_interruptible); });
  if (inherited_.empty() && faults_.empty()) return;
  for (const Recording::Binding& binding : recording_.bindings_) {
    if (binding.role != Role::result) continue;
    results_[binding.slot]->faults.add(inherited_);
    if (binding.may_fail) results_[binding.slot]->faults.add(faults_);
  }
}

void Replay::run_steps(bool is_interruptible) {
  if (!inherited_.empty()) {
    inherited_.shorten();
    if (draft_.needs_sound_inputs) std::exchange(inherited_, {}).raise_if_failed();
  }
  is_interruptible = is_interruptible && draft_.steps.size() > 1;
  auto last_check =
      is_interruptible ? std::chrono::steady_clock::now() : std::chrono::steady_clock::time_point();
  Scratch scratch;
  const Recording::Launcher* launcher = recording_.launchers_.data();
  for (const Draft::Step& step : draft_.steps) {
    const auto [script, launches] = *launcher++;
    if (script != nullptr) {
      draft_.device->run_script(script, parameters_.data(), launches, recording_.name_);
    } else if (step.kind == StepKind::commands) {
      run_commands(step, scratch);
    } else if (step.kind == StepKind::stages || step.kind == StepKind::guarded) {
      run_guarded(step, scratch);
    } else if (step.kind == StepKind::raise) {
      std::exchange(faults_, {}).raise_if_failed();
    } else if (step.kind == StepKind::succeed) {
      has_succeeded_ = true;
    } else {
      run_job(step);
    }
    if (is_interruptible) check_for_interrupt_since(last_check);
  }
}

void Replay::resolve(uint32_t first, uint32_t end, Scratch& scratch) const {
  std::size_t operands = 0;
  std::size_t scalars = 0;
  for (uint32_t number = first; number < end; ++number) {
    operands += draft_.kernels[draft_.commands[number].kernel].operands.size();
    scalars += draft_.kernels[draft_.commands[number].kernel].scalar_count;
  }
  scratch.data.resize(operands);
  scratch.scalars.resize(scalars);
  scratch.commands.clear();
  for (uint32_t number = first; number < end; ++number) {
    const Draft::Kernel& kernel = draft_.kernels[draft_.commands[number].kernel];
    const trine_script_command& command = recording_.commands_[number];
    operands -= kernel.operands.size();
    scalars -= kernel.scalar_count;
    const trine_arguments arguments = support::resolve(
        command, parameters_.data(), {scratch.data.data() + operands, kernel.operands.size()},
        {scratch.scalars.data() + scalars, kernel.scalar_count});
    const bool is_piece = number > first && command.joins_level != 0;
    scratch.commands.push_back({command.prepared, arguments, static_cast<std::uint8_t>(is_piece), 0});
  }
}

const ir::Program& Replay::program_of(std::size_t command) const {
  return draft_.kernels[draft_.commands[command].kernel].variant->program;
}

void Replay::run_commands(const Draft::Step& step, Scratch& scratch) const {
  constexpr uint32_t batch_length = 256;
  for (uint32_t first = step.first; first < step.end; first += batch_length) {
    resolve(first, std::min(first + batch_length, step.end), scratch);
    std::size_t started = 0;
    draft_.device->launch(scratch.commands, started, recording_.name_);
  }
}

void Replay::run_guarded(const Draft::Step& step, Scratch& scratch) {
  DeviceState& device = *draft_.device;
  resolve(step.first, step.end, scratch);
  std::shared_ptr<const FaultRecord> record;
  if (!step.sites.empty()) {
    faults_.shorten();
    faults_.add(record = std::make_shared<const FaultRecord>(device, step.sites));
  }
  std::vector<Stage> stages;
  std::size_t number = step.first;
  for (trine_command& command : scratch.commands) {
    command.arguments.fault = record ? record->address() : nullptr;
    if (step.kind == StepKind::stages) {
      stages.push_back({program_of(number++), command.arguments});
    } else {
      device.launch(command.prepared, command.arguments, recording_.name_);
    }
  }
  if (!stages.empty()) device.launch_rows(stages, recording_.name_);
  if (record) FaultRecord::note_launch(std::move(record));
}

void Replay::run_job(const Draft::Step& step) const {
  ShortList<RoutineBuffer> arrays;
  for (const auto& [number, offset, writes] : step.uses) {
    const Draft::Buffer& buffer = draft_.buffers[number];
    if (buffer.role == Role::outer) {
      const Slot& slot = slots_[buffer.slot];
      arrays.push_back({slot.storage->data, slot.storage->bytes, slot.anchor + offset, writes});
    } else {
      arrays.push_back({support::address_of(recording_.places_[number], parameters_.data()), buffer.bytes,
                        offset, writes});
    }
  }
  ShortList<uint64_t> scalars;
  for (const trine_word word : step.scalars) scalars.push_back(support::value_of(word, parameters_.data()));
  step.action({*draft_.device, arrays, scalars, {}});
}

/// Such as "step, replayed (3 commands)". Temporaries need not move to or from memory.
std::pair<std::string, int64_t> Replay::describe() const {
  int64_t bytes = 0;
  for (const Recording::Binding& binding : recording_.bindings_) bytes += binding.bytes;
  const auto count =
      std::ssize(draft_.commands) + std::ranges::count(draft_.steps, StepKind::job, &Draft::Step::kind);
  return {fmt::format("{}, replayed ({} command{})", recording_.name_, count, count == 1 ? "" : "s"), bytes};
}

}  // namespace trine::detail
