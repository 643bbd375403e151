#include "graph/running.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "graph/ordering.hpp"
#include "ir/tiling.hpp"
#include "runtime/profile.hpp"
#include "support/text.hpp"
#include "validation/validate.hpp"

namespace trine::detail {
namespace {

std::span<const Touch> touches_of(std::span<Plan> plans) {
  std::vector<Touch>& touches = plans[0].touches;
  touches.clear();
  touches.reserve(plans.size() * plans.back().bindings.size());
  for (const Plan& plan : plans) {
    for (const Binding& binding : plan.destinations()) touches.push_back({binding.storage, true});
    for (const Binding& binding : plan.sources()) {
      if (binding.storage != nullptr) touches.push_back({binding.storage, false});
    }
  }
  return touches;
}

/// Such as "sum, fused with sin, add".
std::string describe(std::span<const Plan> plans) {
  std::vector<std::string> names;
  const auto mention = [&](const char* name) {
    if (std::ranges::count(names, name) == 0) names.emplace_back(name);
  };
  for (const Plan& plan : plans) {
    for (const Storage* storage : plan.fused) {
      if (storage != plan.bindings[0].storage) mention(storage->producer->name);
    }
    if (&plan != &plans.back()) mention(plan.name);
  }
  return plans.back().name + (names.empty() ? "" : ", fused with " + support::join(names, ", "));
}

/// The least that must be read and written: each storage counts once for each.
std::int64_t bytes_moved(std::span<const Plan> plans) {
  std::map<std::pair<const Storage*, bool>, std::int64_t> bytes;
  for (const Plan& plan : plans) {
    for (const Binding& binding : plan.bindings) {
      if (binding.storage == nullptr) continue;
      std::int64_t own = itemsize(binding.dtype);
      for (std::size_t axis = 0; axis < binding.strides.size(); ++axis)
        own *= binding.gathered || binding.strides[axis] != 0 ? plan.domain.extents[axis] : 1;
      std::int64_t& counted = bytes[{binding.storage, &binding < plan.sources().data()}];
      counted = std::max(counted, std::min(own, binding.storage->bytes));
    }
  }
  std::int64_t total = 0;
  for (const auto& [use, count] : bytes) total += count;
  return total;
}

Faults inherited_faults(const Plan& plan) {
  Faults faults;
  for (const Binding& binding : plan.sources()) {
    if (binding.storage != nullptr) faults.add(binding.storage->faults);
  }
  return faults;
}

void* address_of(const Binding& binding) {
  return binding.storage != nullptr ? binding.storage->address(binding.offset) : nullptr;
}

std::vector<ir::Placement> placements_of(const Plan& plan) {
  std::vector<ir::Placement> placements;
  placements.reserve(plan.bindings.size());
  for (const Binding& binding : plan.bindings) placements.push_back({address_of(binding), binding.strides});
  return placements;
}

/// For a launch in one piece. A plan that is reused needs only its new addresses.
const ir::Layout& layout_of(Plan& plan) {
  if (!plan.layout) return plan.layout.emplace(ir::lay_out(plan.program, plan.domain, placements_of(plan)));
  std::ranges::transform(plan.bindings, plan.layout->data.begin(), address_of);
  return *plan.layout;
}

/// While it lives, other threads neither free nor write what the plans read, nor run the pending destinations
/// or `absorbed` themselves.
class Running {
 public:
  explicit Running(std::span<Plan> plans, Storage* absorbed = nullptr)
      : plans_(plans),
        device_(plans[0].bindings[0].storage->device),
        touches_(touches_of(plans)),
        description_(validating() || profiling() ? describe(plans) : std::string()),
        absorbed_(absorbed) {
    for (const Plan& plan : plans) {
      for (Storage* storage : plan.fused) storage->producer->fused_before = true;
    }
    set_running(true);
  }
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() { set_running(false); }

  /// Allocates the destinations and calls `action`, both in an Unlocked scope. Then they are no longer
  /// pending.
  template <class Action>
  void fill(RuntimeLock& lock, const Action& action) const {
    try {
      const Unlocked unlocked(lock);
      for_each_destination([&](Storage& storage) { storage.allocate(plans_.back().name); });
      action();
    } catch (...) {
      for_each_destination([](Storage& storage) { storage.deallocate(); });
      throw;
    }
    for_each_destination(detach_producer);
  }

  void launch(trine_fault* fault) const {
    const auto describe_work = [&] { return std::pair(description_, bytes_moved(plans_)); };
    in_order(device_, touches_, [&] {
      profiled(device_, Activity::run, describe_work,
               [&] { plans_.size() > 1 ? launch_rows() : launch_alone(plans_[0], fault); });
    });
  }

 private:
  template <class Action>
  void for_each_destination(const Action& action) const {
    for (const auto& [storage, writes] : touches_) {
      if (writes) action(*storage);
    }
  }

  void set_running(bool running) const {
    for_each_destination([&](Storage& storage) { storage.running = running && storage.producer; });
    if (absorbed_ != nullptr) absorbed_->running = running;
  }

  void launch_alone(Plan& plan, trine_fault* fault) const {
    if (plan.layout) return launch_over(plan, layout_of(plan), fault, &plan.kernel);
    const std::vector<ir::Piece> pieces =
        ir::pieces_of(plan.program, plan.domain, placements_of(plan), device_.memory() == TRINE_MEMORY_HOST);
    if (pieces.empty()) launch_over(plan, layout_of(plan), fault, &plan.kernel);
    for (const ir::Piece& piece : pieces)
      launch_over(plan, ir::lay_out(plan.program, piece.domain, piece.placements), fault, nullptr);
  }

  void launch_over(const Plan& plan, const ir::Layout& layout, trine_fault* fault, KernelHint* hint) const {
    const trine_arguments arguments = layout.arguments(plan.scalars.data(), fault);
    if (!validating()) return device_.launch(plan.program, arguments, plan.name, hint);
    validation::launch(device_, plan.program, arguments, blocks(), description_);
  }

  std::vector<validation::Block> blocks() const {
    std::vector<validation::Block> all;
    all.reserve(touches_.size());
    for (const Touch& touch : touches_) all.push_back(touch.storage->block());
    return all;
  }

  void launch_rows() const {
    std::vector<Stage> stages;
    stages.reserve(plans_.size());
    for (Plan& plan : plans_)
      stages.push_back({plan.program, layout_of(plan).arguments(plan.scalars.data()), &plan.kernel});
    if (!validating()) return device_.launch_rows(stages, plans_.back().name);
    validation::launch_rows(device_, stages, blocks(), description_);
  }

  const std::span<Plan> plans_;
  DeviceState& device_;
  const std::span<const Touch> touches_;
  const std::string description_;  ///< Made now, since the nodes can be read only under the lock.
  Storage* const absorbed_;
  const Reservation reservation_{touches_};
};

}  // namespace

void produce(RuntimeLock& lock, Plan& plan) {
  Storage& storage = *plan.bindings[0].storage;
  const Running running({&plan, 1});
  Faults faults = inherited_faults(plan);
  running.fill(lock, [&] {
    faults.shorten();
    // Nobody can read a result that carries a failure, and a loop over wrong values might never end.
    if (!faults.empty() && faults.any_failed(plan.program.has_loop())) return;
    std::shared_ptr<const FaultRecord> record;
    if (!plan.sites.empty()) faults.add(record = std::make_shared<FaultRecord>(storage.device, plan.sites));
    running.launch(record ? record->address() : nullptr);
    if (record) FaultRecord::await_report(std::move(record));
  });
  storage.faults = std::move(faults);
}

bool cannot_fail(const Plan& plan) { return plan.sites.empty() && inherited_faults(plan).empty(); }

void produce_together(RuntimeLock& lock, std::span<Plan> plans) {
  const Running running(plans);
  running.fill(lock, [&] { running.launch(nullptr); });
}

void overwrite(RuntimeLock& lock, Plan& plan, Storage* absorbed) {
  Faults faults = inherited_faults(plan);
  faults.add(plan.bindings[0].storage->faults);
  const Running running({&plan, 1}, absorbed);
  {
    const Unlocked unlocked(lock);
    faults.raise_if_failed();
    running.launch(nullptr);
  }
  if (absorbed != nullptr) detach_producer(*absorbed);
}

}  // namespace trine::detail
