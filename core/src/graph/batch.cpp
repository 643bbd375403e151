#include "graph/batch.hpp"

#include <algorithm>
#include <exception>
#include <ranges>
#include <thread>
#include <utility>

#include "graph/submit.hpp"
#include "runtime/counters.hpp"
#include "validation/validate.hpp"

namespace trine::detail {
namespace {

// Past these, a longer batch saves nothing, and only holds on to memory and keeps the device or Ctrl-C
// waiting. A CPU takes neighbouring passes through its caches together, and so gains from more of them. Its
// work is counted in additions.
constexpr std::size_t most_commands = 256;
constexpr std::int64_t most_points = std::int64_t{1} << 23;
constexpr std::int64_t most_host_work = std::int64_t{1} << 31;
constexpr std::int64_t most_allocated_bytes = std::int64_t{32} << 20;

// These are never destroyed, since other threads may work during the exit.
Batch* spare = nullptr;
Batch* stalled = nullptr;
int batches_with_others_writes = 0;

void retire(std::span<Statement* const> members) noexcept {
  for (Statement* member : members) {
    Storage& storage = member->storage();
    dequeue(*member);
    // A write has replaced all that the definition would have stored.
    if (storage.producer != nullptr) dequeue(*storage.producer);
  }
}

}  // namespace

std::unique_ptr<Batch> Batch::take() {
  return spare != nullptr ? std::unique_ptr<Batch>(std::exchange(spare, nullptr)) : std::make_unique<Batch>();
}

void Batch::free_spare() { delete std::exchange(spare, nullptr); }
bool Batch::holds_others_writes() { return batches_with_others_writes > 0; }

void Batch::drop_unwanted() {
  const auto is_wanted = [](const Touch& each) {
    return each.writes && (each.storage->is_held() || each.storage->readers > 0);
  };
  for (std::unique_ptr<Batch> rest(std::exchange(stalled, nullptr)); rest;) {
    std::unique_ptr<Batch> batch = std::exchange(rest, nullptr);
    rest = std::move(batch->next_stalled_);
    // The batch alone keeps alive the definitions that it could not take, and they read its results.
    for (const Touch& each : std::views::reverse(batch->touches_)) {
      if (each.writes && !is_wanted(each) && each.storage->producer != nullptr && each.storage->writers == 0)
        dequeue(*each.storage->producer);
    }
    std::ranges::any_of(batch->touches_, is_wanted) ? stall(std::move(batch)) : batch->clear();
  }
}

void Batch::stall(std::unique_ptr<Batch> batch) noexcept {
  batches_with_others_writes -= std::exchange(batch->has_others_writes_, false) ? 1 : 0;
  batch->next_stalled_.reset(stalled);
  stalled = batch.release();
}

void Batch::wait_for_one(RuntimeLock& lock) {
  if (stalled == nullptr) return lock.wait();
  std::unique_ptr<Batch> batch(stalled);
  stalled = batch->next_stalled_.release();
  submit(lock, std::move(batch));
}

bool Batch::has_room_for(DeviceState& device) {
  if (device_ == nullptr) device_ = &device;
  return device_ == &device && tail.members.empty() && commands_.size() < most_commands &&
         (device.memory() == TRINE_MEMORY_HOST ? work_ < most_host_work : points_ < most_points);
}

bool Batch::has_memory_for(std::span<Statement* const> members) const {
  return bytes_allocated_ < most_allocated_bytes ||
         std::ranges::all_of(members, [&](const Statement* member) {
           return member->storage().data != nullptr || find_dead_block(member->storage().bytes) != nullptr;
         });
}

int Batch::reads_of(const Storage& storage) const {
  return static_cast<int>(std::ranges::count_if(
      touches_, [&](const Touch& each) { return each.storage == &storage && !each.writes; }));
}

void Batch::touch(Storage& storage, bool writes) { reserve(touches_.emplace_back(&storage, writes)); }

void Batch::write_to(Storage& storage, const char* operation) {
  touch(storage, true);
  if (storage.data != nullptr) return;
  if (Storage* dead = find_dead_block(storage.bytes)) {
    storage.data = std::exchange(dead->data, nullptr);
    return;
  }
  if (!storage.allocate_quickly()) storage.allocate(operation);
  bytes_allocated_ += storage.bytes;
}

/// A temporary that only this batch's earlier commands still use hands on its block. That is likely to be in
/// a cache, and a loop then has the same addresses at each step.
Storage* Batch::find_dead_block(std::int64_t bytes) const {
  constexpr std::size_t lookback = 128;
  if (device_->has_streams()) return nullptr;
  const std::size_t first = committed_touches_ - std::min(committed_touches_, lookback);
  for (std::size_t place = committed_touches_; place-- > first;) {
    Storage& old = *touches_[place].storage;
    if (old.bytes == bytes && old.data != nullptr && !old.is_held() && old.readers == 0 && old.writers == 0 &&
        old.producer == nullptr && !old.exposed &&
        (old.launches_writing > 0 || old.launches_reading == reads_of(old)))
      return &old;
  }
  return nullptr;
}

Batch::Added Batch::add(Plan& plan, const ir::Domain& domain, std::span<const ir::Walk> walks,
                        std::span<const std::uint64_t> scalars, bool is_piece) {
  const std::size_t most_axes = domain.extents.size() + 2;
  Entry entry{nullptr, sizes_.size(), sizes_.size() + most_axes, addresses_.size(), scalars_.size()};
  sizes_.resize(entry.strides + walks.size() * most_axes);
  addresses_.resize(entry.data + walks.size());
  scalars_.insert(scalars_.end(), scalars.begin(), scalars.end());
  classes_.resize(walks.size());
  const ir::DomainClass merged = ir::merge_axes(
      domain, !plan.lowered.program.accumulators.empty(), walks,
      {&sizes_[entry.extents], &addresses_[entry.data], &sizes_[entry.strides], classes_.data()});
  sizes_.resize(entry.strides + walks.size() * merged.rank());
  entry.kernel = uncommitted_.emplace_back(plan.variant_for(*device_, merged, classes_))->kernel.lock();
  entries_.push_back(std::move(entry));
  commands_.push_back({nullptr, {}, static_cast<std::uint8_t>(is_piece), 0});
  const std::int64_t points = std::min(element_count(domain.extents), most_host_work);
  points_ += points;
  work_ += points * plan.cost;
  const Entry& added = entries_.back();
  return {uncommitted_.back(), std::span(sizes_).subspan(added.extents, merged.rank()),
          std::span(sizes_).subspan(added.strides), std::span(addresses_).subspan(added.data)};
}

void Batch::prepare(const char* operation) {
  for (std::size_t place = 0; place < uncommitted_.size(); ++place) {
    std::shared_ptr<Prepared>& kernel = entries_[committed_ + place].kernel;
    if (!kernel)
      uncommitted_[place]->kernel = kernel = device_->prepare(uncommitted_[place]->program, operation);
  }
}

void Batch::commit(std::span<Statement* const> members) noexcept {
  committed_ = commands_.size();
  committed_touches_ = touches_.size();
  uncommitted_.clear();
  const auto is_others_write = [](const Statement* member) {
    return member->is_write() && member->thread != std::this_thread::get_id();
  };
  if (!has_others_writes_ && std::ranges::any_of(members, is_others_write)) {
    has_others_writes_ = true;
    ++batches_with_others_writes;
  }
  retire(members);
  tail.members.clear();
}

void Batch::drop_uncommitted() noexcept {
  commands_.resize(committed_);
  entries_.resize(committed_);
  uncommitted_.clear();
  for (Statement* member : tail.members) member->is_launching = false;
  tail.members.clear();
}

void Batch::bind() {
  for (std::size_t place = started_; place < commands_.size(); ++place) {
    const auto& [kernel, extents, strides, data, scalars] = entries_[place];
    commands_[place].prepared = kernel ? DeviceState::handle_of(*kernel) : nullptr;
    commands_[place].arguments = {sizes_.data() + extents, addresses_.data() + data, sizes_.data() + strides,
                                  scalars_.data() + scalars, nullptr};
    commands_[place].shared_launch = 0;
  }
}

void Batch::submit(RuntimeLock& lock, std::unique_ptr<Batch> batch) {
  if (batch->tail.members.empty()) batch->drop_uncommitted();
  for (Statement* member : batch->tail.members) member->is_launching = true;
  batch->bind();
  try {
    if (batch->started_ < batch->committed_) batch->launch_committed(lock);
    if (!batch->tail.members.empty()) batch->launch_tail(lock);
  } catch (...) {
    ++counters.failures;
    batch->drop_uncommitted();
    batch->started_ == batch->committed_ ? batch->clear() : stall(std::move(batch));
    throw;
  }
  batch->clear();
  if (spare == nullptr) spare = batch.release();
}

void Batch::launch_committed(RuntimeLock& lock) {
  // Under a profile, each pass is a tail.
  const auto describe = [] { return std::pair("launch", std::int64_t{0}); };
  detail::submit(lock, *device_, touches_, describe,
                 [&] { device_->launch(std::span(commands_).first(committed_), started_, "launch"); });
}

void Batch::launch_tail(RuntimeLock& lock) {
  Faults& faults = tail.inherited;
  const auto keep_kernels = [&] {
    for (std::size_t place = 0; place < uncommitted_.size(); ++place)
      uncommitted_[place]->kernel = entries_[committed_ + place].kernel;
  };
  std::size_t started = committed_;
  try {
    const auto describe = [&] { return std::pair(tail.description, tail.bytes_moved); };
    detail::submit(lock, *device_, std::span(touches_).subspan(committed_touches_), describe, [&] {
      faults.shorten();
      // Nobody can read a result that carries a failure, and a loop over wrong values might never end.
      if (!faults.empty() && faults.any_failed(tail.has_loop)) return;
      if (tail.sites.empty()) return launch_tail_commands(nullptr, started);
      auto record = std::make_shared<const FaultRecord>(*device_, std::move(tail.sites));
      faults.add(record);
      launch_tail_commands(record->address(), started);
      FaultRecord::note_launch(std::move(record));
    });
  } catch (const std::exception&) {
    // What has been written cannot be taken back, so the rest must follow.
    if (started > committed_ && std::ranges::any_of(tail.members, &Statement::is_write)) {
      commit(tail.members);
      started_ = started;
    }
    throw;
  }
  keep_kernels();
  if (faults.may_have_failed()) tail.members[0]->storage().faults = std::move(faults);
  commit(tail.members);
  started_ = committed_;
}

void Batch::launch_tail_commands(trine_fault* fault, std::size_t& started) {
  const char* name = tail.members.back()->node.name;
  std::vector<validation::Block> blocks;
  for (const Touch& each : std::span(touches_).subspan(validating() ? committed_touches_ : touches_.size()))
    blocks.push_back(each.storage->block());
  std::vector<Stage> stages;
  for (std::size_t place = committed_; place < commands_.size(); ++place) {
    const ir::Program& program = uncommitted_[place - committed_]->program;
    trine_command& command = commands_[place];
    command.arguments.fault = fault;
    if (tail.has_stages) {
      stages.push_back({program, command.arguments});
    } else if (validating()) {
      validation::launch(*device_, program, command.arguments, blocks, tail.description);
    } else if (fault != nullptr || tail.has_loop) {
      device_->launch(program, command.arguments, name);
    } else {
      std::shared_ptr<Prepared>& kernel = entries_[place].kernel;
      if (!kernel) kernel = device_->prepare(program, name);
      command.prepared = DeviceState::handle_of(*kernel);
    }
  }
  if (tail.has_stages) {
    validating() ? validation::launch_rows(*device_, stages, blocks, tail.description)
                 : device_->launch_rows(stages, name);
  } else if (!validating() && fault == nullptr && !tail.has_loop) {
    device_->launch(commands_, started, name);
  }
}

void Batch::clear() noexcept {
  for (const Touch& each : touches_) {
    if (each.writes && each.storage->producer != nullptr) each.storage->deallocate();
    release(each);
  }
  batches_with_others_writes -= std::exchange(has_others_writes_, false) ? 1 : 0;
  committed_ = committed_touches_ = started_ = 0;
  points_ = work_ = bytes_allocated_ = 0;
  device_ = nullptr;
  drop_uncommitted();
  touches_.clear();
  sizes_.clear();
  addresses_.clear();
  scalars_.clear();
  tail.sites.clear();
  tail.inherited = {};
}

}  // namespace trine::detail
