#include "replay/recording.hpp"

#include <algorithm>
#include <new>
#include <optional>
#include <utility>

#include <trine/error.hpp>

#include "replay/arena.hpp"
#include "replay/levels.hpp"
#include "runtime/before_work.hpp"
#include "runtime/counters.hpp"
#include "runtime/log.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {
namespace {

using std::int64_t, std::uint32_t, std::uint64_t;
using StepKind = Draft::Step::Kind;
using Role = Draft::Role;

constexpr std::size_t most_recordings = 1024;
constexpr int64_t most_bytes = int64_t{512} << 20;

/// The latest to be used is first. It is never destroyed, since other threads may work during the exit.
std::list<std::shared_ptr<Recording>>& kept() {
  static auto& list = *new std::list<std::shared_ptr<Recording>>;
  return list;
}

/// A level counts as one, and so does a run of small levels.
int64_t count_launches(const Draft& draft, const Draft::Step& step) {
  constexpr int64_t most_small_points = 4096;
  int64_t launches = 0;
  bool follows_small = false;
  for (uint32_t number = step.first; number < step.end;) {
    int64_t points = draft.points_of(draft.commands[number]);
    while (++number < step.end && draft.commands[number].joins_level)
      points = std::max(points, draft.points_of(draft.commands[number]));
    const bool is_small = points <= most_small_points;
    launches += std::exchange(follows_small, is_small) && is_small ? 0 : 1;
  }
  return launches;
}

/// Gives the uploads that need to be made only once. The commands on both sides of each become one list.
std::vector<Draft::Step> take_out_constants(Draft& draft) {
  std::vector<Draft::Step> uploads;
  std::vector<Draft::Step> others;
  for (Draft::Step& step : draft.steps) {
    Draft::Buffer* target = step.kind == StepKind::upload ? &draft.buffers[step.uses[0].buffer] : nullptr;
    if (target != nullptr && !target->is_written &&
        (target->role == Role::temporary || target->role == Role::constant)) {
      target->role = Role::constant;
      uploads.push_back(std::move(step));
    } else if (step.kind == StepKind::commands && !others.empty() &&
               others.back().kind == StepKind::commands) {
      others.back().end = step.end;
    } else {
      others.push_back(std::move(step));
    }
  }
  draft.steps = std::move(others);
  return uploads;
}

}  // namespace

std::vector<Recording::Relation> Recording::relations_of(std::span<const Slot> slots) {
  std::vector<Relation> relations;
  for (const Slot& slot : slots) {
    const bool leads = slot.leader == relations.size();
    relations.push_back({slot.leader, leads ? 0 : slot.address() - slots[slot.leader].address()});
  }
  return relations;
}

Recording::Recording(Draft&& draft, std::vector<Relation> relations, std::string name)
    : draft_(std::move(draft)), name_(std::move(name)), relations_(std::move(relations)) {}

Recording::~Recording() {
  count_bytes(0);
  for (const Launcher& launcher : launchers_) {
    if (launcher.script != nullptr) draft_.device->release_script(launcher.script);
  }
  if (!constants_ || !draft_.device->has_streams()) return;
  try {
    draft_.device->synchronize_all();
  } catch (const std::exception&) {
    return;  // A device that has failed runs nothing that could read them.
  }
}

std::weak_ptr<Recording> Recording::keep(std::shared_ptr<Recording> recording) {
  Recording& newest = *kept().emplace_front(std::move(recording));
  newest.place_ = kept().begin();
  counters.recordings = std::ssize(kept());
  newest.count_bytes(newest.draft_.bytes());
  newest.note_use();
  return kept().front();
}

void Recording::note_use() {
  if (!place_) return;
  kept().splice(kept().begin(), kept(), *place_);
  while (kept().size() > most_recordings || (counters.recording_bytes > most_bytes && kept().size() > 1))
    drop(*kept().back());
}

void Recording::drop(Recording& recording) {
  if (!recording.place_) return;
  recording.count_bytes(0);
  kept().erase(*std::exchange(recording.place_, std::nullopt));
  counters.recordings = std::ssize(kept());
}

void Recording::drop_all() {
  while (!kept().empty()) drop(*kept().back());
}

void Recording::count_bytes(int64_t bytes) {
  add_under_lock(counters.recording_bytes, bytes - std::exchange(counted_bytes_, bytes));
}

bool Recording::make_ready(RuntimeLock* lock) {
  if (stage_ == Stage::drafted) {
    stage_ = Stage::busy;
    announce_work();
    try {
      std::optional<Unlocked> unlocked;
      if (lock != nullptr) unlocked.emplace(*lock);
      std::vector<Draft::Step> uploads;
      if (draft_.device != nullptr) {
        join_overlapping_buffers();
        uploads = take_out_constants(draft_);
        sort_into_levels(draft_);
        cut_long_steps();
      }
      place_buffers();
      upload_constants(uploads);
      make_scripts();
    } catch (const std::exception& error) {
      // The function itself can still run, and will report whatever is wrong with the device.
      drop(*this);
      log(name_ + ": a recording is dropped: " + error.what());
      return false;
    }
    stage_ = Stage::ready;
    if (place_) count_bytes(draft_.bytes() + constant_bytes_ + script_bytes_);
  }
  note_use();
  return stage_ == Stage::ready;
}

/// Commands then reach overlapping storages through one buffer, so that their dependences are seen.
void Recording::join_overlapping_buffers() {
  const auto leads = [&](const Relation& relation) { return &relation == &relations_[relation.leader]; };
  if (std::ranges::all_of(relations_, leads)) return;
  std::vector<uint64_t> shared(relations_.size());
  for (const Draft::Command& command : draft_.commands) {
    for (trine_word& address : draft_.addresses_of(command)) {
      if (draft_.buffers[address.parameter].role != Role::outer) continue;
      const Relation& own = relations_[draft_.buffers[address.parameter].slot];
      uint64_t& buffer = shared[own.leader];
      if (buffer == 0) buffer = address.parameter;
      const int64_t distance = own.distance - relations_[draft_.buffers[buffer].slot].distance;
      address = {address.constant + static_cast<uint64_t>(distance), buffer};
    }
  }
}

/// Ctrl-C is noticed between steps.
void Recording::cut_long_steps() {
  constexpr int64_t most_work = int64_t{1} << 32;
  if (!draft_.device->is_synchronous_host()) return;
  std::vector<Draft::Step> steps;
  for (Draft::Step& step : draft_.steps) {
    int64_t work = 0;
    for (uint32_t number = step.first; number < step.end && step.kind == StepKind::commands; ++number) {
      Draft::Command& command = draft_.commands[number];
      if (work >= most_work) {
        steps.push_back({StepKind::commands, std::exchange(step.first, number), number});
        command.joins_level = false;
        work = 0;
      }
      work += std::min(draft_.points_of(command), most_work) * draft_.kernels[command.kernel].cost;
    }
    steps.push_back(std::move(step));
  }
  draft_.steps = std::move(steps);
}

void Recording::place_buffers() {
  parameter_count_ = slot_parameter(relations_.size());
  const Arenas arenas = draft_.device != nullptr ? lay_out_buffers(draft_)
                                                 : Arenas{std::vector<int64_t>(draft_.buffers.size())};
  arena_bytes_ = arenas.temporary_bytes;
  constant_bytes_ = arenas.constant_bytes;
  places_.resize(draft_.buffers.size());
  for (std::size_t number = 1; number < places_.size(); ++number) {
    const Draft::Buffer& buffer = draft_.buffers[number];
    trine_word& place = places_[number];
    if (buffer.role == Role::temporary || buffer.role == Role::constant) {
      place = {static_cast<uint64_t>(arenas.offsets[number]),
               buffer.role == Role::constant ? constants_parameter() : arena_parameter()};
      continue;
    }
    if (buffer.role == Role::outer) {
      const auto [leader, distance] = relations_[buffer.slot];
      place = {static_cast<uint64_t>(distance), slot_parameter(leader)};
    } else {
      place = {0, parameter_count_++};
    }
    bindings_.push_back({buffer.role, buffer.slot, static_cast<uint32_t>(place.parameter), buffer.bytes,
                         buffer.is_written, buffer.may_fail});
  }
  for (const Draft::Command& command : draft_.commands) {
    for (trine_word& address : draft_.addresses_of(command))
      address = {address.constant + places_[address.parameter].constant,
                 places_[address.parameter].parameter};
  }
}

void Recording::upload_constants(std::span<const Draft::Step> uploads) {
  if (constant_bytes_ == 0) return;
  DeviceState& device = *draft_.device;
  constants_ = device.temporary(constant_bytes_, name_);
  for (const Draft::Step& step : uploads) {
    const auto offset = static_cast<int64_t>(places_[step.uses[0].buffer].constant) + step.uses[0].offset;
    const RoutineBuffer place{constants_.get(), constant_bytes_, offset, true};
    step.action({device, {&place, 1}, {}, {}});
  }
  // Other streams may read them.
  device.synchronize();
}

void Recording::make_scripts() {
  for (Draft::Kernel& kernel : draft_.kernels)
    kernel.prepared = draft_.device->prepare(kernel.variant->program, name_);
  commands_.reserve(draft_.commands.size());
  for (const Draft::Command& command : draft_.commands) {
    const Draft::Kernel& kernel = draft_.kernels[command.kernel];
    const int64_t* sizes = draft_.sizes.data() + command.sizes;
    const trine_word* words = draft_.words.data() + command.words;
    commands_.push_back({DeviceState::handle_of(*kernel.prepared), sizes, sizes + kernel.rank, words,
                         words + kernel.operands.size(), static_cast<std::uint8_t>(command.joins_level)});
  }
  launchers_.reserve(draft_.steps.size());
  for (const Draft::Step& step : draft_.steps) {
    Launcher& launcher = launchers_.emplace_back();
    if (step.kind != StepKind::commands) continue;
    launcher.launches = count_launches(draft_, step);
    launcher.script =
        draft_.device->prepare_script(std::span(commands_).subspan(step.first, step.end - step.first),
                                      parameter_count_, script_bytes_, name_);
  }
}

}  // namespace trine::detail
