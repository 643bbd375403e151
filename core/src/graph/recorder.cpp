#include "graph/recorder.hpp"

#include <algorithm>
#include <utility>

#include "support/program_info.hpp"

namespace trine::detail {
namespace {

using std::int64_t, std::uint32_t, std::uint64_t;
using StepKind = Draft::Step::Kind;

constexpr std::size_t most_commands = std::size_t{1} << 19;
constexpr int64_t most_bytes = int64_t{160} << 20;
constexpr const char* too_long = "is too long to record";

template <class List>
uint32_t size_of(const List& list) {
  return static_cast<uint32_t>(list.size());
}

/// What the values that one launch writes depend on.
struct Sources {
  void add(const Draft::Buffer& read) {
    varies = varies || read.varies;
    may_fail = may_fail || read.may_fail;
  }
  void mark(Draft::Buffer& written) const {
    written.is_written = true;
    written.varies = varies;
    written.may_fail = may_fail;
  }

  bool varies = false;
  bool may_fail = false;
};

}  // namespace

void Recorder::add_outer(const Storage& storage, uint32_t slot, int64_t anchor) {
  const uint32_t buffer = size_of(draft.buffers);
  draft.buffers.push_back({.bytes = storage.bytes, .role = Draft::Role::outer, .slot = slot, .varies = true});
  places_[&storage] = {buffer, anchor, buffer};
  outer_buffers_.push_back(buffer);
}

void Recorder::add_buffer(const Storage& storage, bool starts_unset) {
  draft.buffers.push_back({.bytes = storage.bytes, .starts_unset = starts_unset});
  places_[&storage] = {size_of(draft.buffers) - 1};
}

Draft::Buffer* Recorder::buffer_of(const Storage& storage) {
  const auto found = places_.find(&storage);
  return found != places_.end() ? &draft.buffers[found->second.buffer] : nullptr;
}

bool Recorder::has_written(const Storage& storage) const {
  const auto found = places_.find(&storage);
  return found != places_.end() && found->second.outer != 0 && draft.buffers[found->second.outer].is_written;
}

uint32_t Recorder::add_parameter(uint64_t value) {
  draft.values.push_back(value);
  return size_of(draft.values) - 1;
}

bool Recorder::allows_hand_over(const Storage& target) const {
  const auto found = places_.find(&target);
  return !has_fixed_outer_blocks_ || found == places_.end() || found->second.outer == 0;
}

void Recorder::hand_over(const Storage& source, const Storage& target) {
  const auto buffer = static_cast<uint32_t>(locate(&source, 0).parameter);
  Place& place = places_[&target];
  place.buffer = buffer;
  place.anchor = 0;
  if (place.outer == 0) return;
  begin_pass(true);
  draft.buffers[place.outer].is_written = true;
}

void Recorder::fix_outer_blocks() {
  if (std::exchange(has_fixed_outer_blocks_, true)) return;
  bool any = false;
  for (const auto& [storage, place] : places_) {
    if (place.outer == 0 || place.outer == place.buffer) continue;
    draft.buffers[place.buffer].role = Draft::Role::successor;
    draft.buffers[place.buffer].slot = draft.buffers[place.outer].slot;
    any = true;
  }
  if (any) add_step(StepKind::succeed);
}

trine_word Recorder::locate(const Storage* storage, int64_t offset) {
  if (storage == nullptr || storage->bytes == 0) return {0, 0};
  use_device(storage->device);
  const auto found = places_.find(storage);
  if (found != places_.end())
    return {static_cast<uint64_t>(offset - found->second.anchor), found->second.buffer};
  obstacle_ = "shares its arrays with another thread while it runs";
  return {0, 0};
}

trine_word Recorder::word_of(uint64_t bits, uint32_t parameter) const {
  return {bits - draft.values[parameter], parameter};
}

void Recorder::use_device(DeviceState& device) {
  if (draft.device == nullptr) draft.device = &device;
  if (draft.device != &device) obstacle_ = "works on several devices";
}

Draft::Step& Recorder::add_step(StepKind kind) {
  draft.steps.push_back({kind, size_of(draft.commands), size_of(draft.commands)});
  return draft.steps.back();
}

void Recorder::note_possible_error() {
  for (const uint32_t outer : outer_buffers_)
    draft.buffers[outer].is_written_before_error = draft.buffers[outer].is_written;
}

void Recorder::begin_pass(bool guards) {
  draft.needs_sound_inputs = draft.needs_sound_inputs || guards;
  if (guards && std::exchange(has_unraised_checks_, false)) {
    add_step(StepKind::raise);
    note_possible_error();
  }
  pass_start_ = size_of(draft.commands);
}

uint32_t Recorder::kernel_for(const Pass& pass, const Plan& plan, const Batch::Added& command) {
  if (const auto found = kernels_.find(command.variant.get()); found != kernels_.end()) return found->second;
  const ir::Program& program = command.variant->program;
  Draft::Kernel kernel{command.variant,     nullptr,   {},        command.variant->domain.rank(),
                       pass.scalars.size(), plan.cost, UINT32_MAX};
  for (std::size_t place = 0; place < program.operands.size(); ++place) {
    kernel.operands.push_back({static_cast<int64_t>(support::element_size(program.operands[place])),
                               place < plan.lowered.written,
                               pass.operands[plan.lowered.operands[place]].gathered});
  }
  draft.is_repeatable = draft.is_repeatable && program.is_repeatable();
  draft.kernels.push_back(std::move(kernel));
  return kernels_[command.variant.get()] = size_of(draft.kernels) - 1;
}

void Recorder::add(const Pass& pass, const Plan& plan, const Batch::Added& command, bool is_piece) {
  const uint32_t number = kernel_for(pass, plan, command);
  Draft::Kernel& kernel = draft.kernels[number];
  std::vector<int64_t>& sizes = draft.sizes;
  if (kernel.latest_sizes == UINT32_MAX ||
      !std::equal(command.extents.begin(), command.extents.end(), sizes.begin() + kernel.latest_sizes) ||
      !std::equal(command.strides.begin(), command.strides.end(),
                  sizes.begin() + kernel.latest_sizes + std::ssize(command.extents))) {
    kernel.latest_sizes = size_of(sizes);
    sizes.insert(sizes.end(), command.extents.begin(), command.extents.end());
    sizes.insert(sizes.end(), command.strides.begin(), command.strides.end());
  }
  const uint32_t first_word = size_of(draft.words);
  Sources sources{!pass.parameters.empty(), !pass.sites.empty()};
  for (std::size_t place = 0; place < command.data.size(); ++place) {
    const Storage* storage = pass.operands[plan.lowered.operands[place]].storage;
    const int64_t offset =
        storage != nullptr ? static_cast<char*>(command.data[place]) - static_cast<char*>(storage->data) : 0;
    sources.add(draft.buffers[draft.words.emplace_back(locate(storage, offset)).parameter]);
  }
  for (std::size_t place = 0; place < plan.lowered.written; ++place)
    sources.mark(draft.buffers[draft.words[first_word + place].parameter]);
  const std::size_t first_scalar = draft.words.size();
  for (const uint64_t bits : pass.scalars) draft.words.push_back({bits, 0});
  for (const auto& [scalar, parameter] : pass.parameters)
    draft.words[first_scalar + scalar] = word_of(pass.scalars[scalar], parameter);
  draft.commands.push_back({number, kernel.latest_sizes, first_word, is_piece});
}

void Recorder::end_pass(bool has_stages, bool has_loop, std::span<const FaultSite> sites) {
  StepKind kind =
      has_stages ? StepKind::stages : (has_loop || !sites.empty() ? StepKind::guarded : StepKind::commands);
  // Small stages gain nothing from running together, and would stand between the commands around them.
  constexpr int64_t least_staged_points = 1 << 15;
  if (kind == StepKind::stages && draft.points_of(draft.commands.back()) < least_staged_points) {
    kind = StepKind::commands;
    for (Draft::Command& stage : std::span(draft.commands).subspan(pass_start_)) stage.joins_level = false;
  }
  if (kind != StepKind::commands || draft.steps.empty() || draft.steps.back().kind != StepKind::commands)
    add_step(kind).first = pass_start_;
  draft.steps.back().end = size_of(draft.commands);
  draft.steps.back().sites.assign(sites.begin(), sites.end());
  has_unraised_checks_ = has_unraised_checks_ || !sites.empty();
}

void Recorder::add_job(DeviceState& device, const Job& job, std::span<const Touch> touches,
                       std::span<const RoutineBuffer> arrays) {
  use_device(device);
  begin_pass(!job.passes_faults);
  Draft::Step& step = add_step(StepKind::job);
  step.action = job.action;
  Sources sources;
  for (std::size_t place = 0; place < job.scalars.size(); ++place) {
    step.scalars.push_back(word_of(job.scalars[place], job.parameters[place]));
    sources.varies = sources.varies || job.parameters[place] != 0;
  }
  for (std::size_t place = 0; place < arrays.size(); ++place) {
    const auto [offset, buffer] = locate(touches[place].storage, arrays[place].offset);
    step.uses.push_back({static_cast<uint32_t>(buffer), static_cast<int64_t>(offset), touches[place].writes});
    sources.add(draft.buffers[buffer]);
  }
  for (const Draft::Use& use : step.uses) {
    if (use.writes && use.buffer != 0) sources.mark(draft.buffers[use.buffer]);
  }
  note_possible_error();
  draft.is_repeatable = draft.is_repeatable && job.is_repeatable;
  constexpr int64_t typical_action_bytes = 512;
  draft.other_bytes += typical_action_bytes;
}

void Recorder::add_upload(const Storage& storage, int64_t offset, const void* host, int64_t bytes) {
  draft.other_bytes += bytes;
  if (obstacle() != nullptr) return;
  const trine_word place = locate(&storage, offset);
  Draft::Step& step = add_step(StepKind::upload);
  step.uses.push_back({static_cast<uint32_t>(place.parameter), offset, true});
  const auto* first = static_cast<const char*>(host);
  step.action = [copy = std::vector(first, first + bytes)](const Job::Arguments& given) {
    given.device.upload(given.address(0), copy.data(), std::ssize(copy));
  };
}

const char* Recorder::obstacle() const {
  if (obstacle_ != nullptr) return obstacle_;
  return draft.commands.size() > most_commands || draft.bytes() > most_bytes ? too_long : nullptr;
}

}  // namespace trine::detail
