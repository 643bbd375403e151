#include "graph/evaluate.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <trine/error.hpp>

#include "graph/fuser.hpp"
#include "graph/ordering.hpp"
#include "support/text.hpp"
#include "validation/validate.hpp"

namespace trine::detail {
namespace {

constexpr int most_pending = 128;

std::span<const Binding> sources_of(const Plan& plan) { return std::span(plan.bindings).subspan(1); }

std::vector<Touch> touches_of(const Plan& plan) {
  std::vector<Touch> touches;
  touches.reserve(plan.bindings.size());
  for (const Binding& binding : plan.bindings) {
    if (binding.storage != nullptr) touches.push_back({binding.storage, touches.empty()});
  }
  return touches;
}

/// Such as "sum, fused with sin, add".
std::string describe(const Plan& plan) {
  std::vector<std::string> names;
  for (const Storage* storage : plan.fused) {
    if (std::ranges::count(names, storage->producer->name) == 0) names.emplace_back(storage->producer->name);
  }
  return names.empty() ? plan.name : plan.name + (", fused with " + support::join(names, ", "));
}

/// While it lives, other threads neither free nor write what a plan reads, nor run `produced` themselves.
class Running {
 public:
  Running(const Plan& plan, Storage* produced)
      : touches(touches_of(plan)), description(validating() ? describe(plan) : ""), produced_(produced) {
    for (Storage* storage : plan.fused) storage->producer->fused_before = true;
    if (produced_ != nullptr) produced_->running = true;
  }
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() {
    if (produced_ != nullptr) produced_->running = false;
  }

  const std::vector<Touch> touches;
  const std::string description;  ///< Made now, since the nodes can be read only under the lock.

 private:
  const Reservation reservation_{touches};
  Storage* produced_;
};

Faults inherited_faults(const Plan& plan) {
  Faults faults;
  for (const Binding& binding : sources_of(plan)) {
    if (binding.storage != nullptr) faults.add(binding.storage->faults);
  }
  return faults;
}

void launch(Plan& plan, const Running& running, trine_fault* fault) {
  std::vector<ir::Placement> placements;
  placements.reserve(plan.bindings.size());
  for (const Binding& binding : plan.bindings) {
    placements.push_back(
        {binding.storage != nullptr ? binding.storage->address(binding.offset) : nullptr, binding.strides});
  }
  const ir::Layout layout = ir::lay_out(plan.program, plan.domain, placements);
  const trine_arguments arguments{layout.extents.begin(), layout.data.data(), layout.strides.data(),
                                  plan.scalars.data(), fault};
  DeviceState& device = plan.bindings[0].storage->device;
  in_order(device, running.touches, [&] {
    if (!validating()) return device.launch(plan.program, arguments, plan.name);
    std::vector<validation::Block> blocks;
    for (const Touch& touch : running.touches) blocks.push_back(touch.storage->block());
    validation::launch(device, plan.program, arguments, std::move(blocks), running.description);
  });
}

void produce(RuntimeLock& lock, Storage& storage, Plan& plan) {
  const Running running(plan, &storage);
  Faults faults = inherited_faults(plan);
  try {
    const Unlocked unlocked(lock);
    storage.allocate(plan.name);
    faults.shorten();
    // Nobody can read a result that carries a failure, and a loop over wrong values might never end.
    if (faults.empty() || !faults.any_failed(plan.program.has_loop())) {
      std::shared_ptr<const FaultRecord> record;
      if (!plan.sites.empty()) faults.add(record = std::make_shared<FaultRecord>(storage.device, plan.sites));
      launch(plan, running, record ? record->address() : nullptr);
    }
  } catch (...) {
    storage.deallocate();
    throw;
  }
  storage.faults = std::move(faults);
  detach_producer(storage);
}

int count_pending(const Node& root) {
  const std::uint64_t walk = begin_walk();
  std::vector<const Node*> nodes{&root};
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    for (const Input& input : nodes[next]->inputs) {
      Storage* storage = input.storage;
      if (storage != nullptr && storage->producer && std::exchange(storage->visit, walk) != walk) {
        nodes.push_back(storage->producer.get());
      }
    }
  }
  return static_cast<int>(nodes.size());
}

int pending_size(const Input& input) {
  return input.storage != nullptr && input.storage->producer ? input.storage->producer->size : 0;
}

/// A pending result that depends on `storage` and that someone can still look at.
/// The operations between the two will be fused into it, or stored on its behalf.
Storage* find_held_reader(const Storage& storage, const Storage* ignored) {
  const std::uint64_t walk = begin_walk();
  std::vector<const Input*> stack{storage.readers};
  while (!stack.empty()) {
    const Input* use = stack.back();
    if (use == nullptr) {
      stack.pop_back();
      continue;
    }
    stack.back() = use->next;
    Storage* reader = use->reader;
    if (reader == ignored || std::exchange(reader->visit, walk) == walk) continue;
    if (reader->handles > 0) return reader;
    stack.push_back(reader->readers);
  }
  return nullptr;
}

/// Whether a point of the plan may read what another point writes.
bool overlaps_destination(const Plan& plan) {
  const Shape& shape = plan.domain.extents;
  const auto reach_of = [&](const Binding& binding) {
    if (binding.gathered) return View{binding.storage, 0, binding.storage->bytes, {1}, uint8};
    return View{binding.storage, binding.offset, shape, binding.strides, binding.dtype};
  };
  const Binding& target = plan.bindings[0];
  return std::ranges::any_of(sources_of(plan), [&](const Binding& source) {
    const bool in_step = source.storage == target.storage && !source.gathered && !target.gathered &&
                         source.offset == target.offset && source.dtype == target.dtype &&
                         same_mapping(shape, source.strides, target.strides);
    return source.storage != nullptr && !in_step && may_overlap(reach_of(source), reach_of(target));
  });
}

/// Takes one step toward being able to write the storage. Returns false if none is left.
bool clear_way_to(RuntimeLock& lock, const Storage& storage, const Storage* ignored) {
  if (Storage* reader = find_held_reader(storage, ignored)) {
    evaluate(lock, *reader);
  } else if (storage.launches > 0) {
    lock.wait();
  } else {
    return false;
  }
  return true;
}

template <trine_update update>
ir::Value lower_scatter(const Call& call) {
  return ir::scatter(0, call[1].re, call[0], update);
}

}  // namespace

void evaluate(RuntimeLock& lock, Storage& storage) {
  if (!storage.producer) return;
  std::vector<Pin> stack;
  stack.emplace_back(storage);
  while (!stack.empty()) {
    Storage& next = *stack.back();
    if (!next.producer) {
      stack.pop_back();
    } else if (next.running) {
      lock.wait();
    } else {
      const Node& node = *next.producer;
      Plan plan;
      if (Storage* needed = fuse(node, {&next, 0, node.result_strides(), node.result, false}, plan)) {
        stack.emplace_back(*needed);
      } else {
        produce(lock, next, plan);
      }
    }
  }
}

void bound_pending_work(RuntimeLock& lock, Node& node) {
  node.size = 1;
  for (const Input& input : node.inputs) node.size += pending_size(input);
  // The sum counts shared operations twice, so only an exact count may cut the graph.
  while (node.size > most_pending && (node.size = count_pending(node)) > most_pending) {
    const auto smaller = [](const Input& a, const Input& b) { return pending_size(a) < pending_size(b); };
    evaluate(lock, *std::max_element(node.inputs.begin(), node.inputs.end(), smaller)->storage);
  }
}

void release_orphans(RuntimeLock& lock) {
  while (orphan_bytes() > most_orphan_bytes) {
    const std::int64_t at_stake = orphan_bytes();
    Storage& orphan = pop_orphan();
    // Once a reader has run, the orphan is freed or is back on the list.
    Storage* reader = find_held_reader(orphan, nullptr);
    if (reader == nullptr || reader->bytes > at_stake) continue;
    try {
      evaluate(lock, *reader);
    } catch (const Error&) {
      return;  // The reader stays pending, and reports this when it is read itself.
    }
  }
}

void prepare_to_write(RuntimeLock& lock, Storage& storage) {
  evaluate(lock, storage);
  while (clear_way_to(lock, storage, nullptr)) {
  }
}

void begin_sharing(RuntimeLock& lock, Storage& storage) {
  prepare_to_write(lock, storage);
  storage.exposed = true;
  ++storage.shares;
}

bool write(RuntimeLock& lock, const View& destination, const View& source, bool expiring,
           const std::optional<Scatter>& scatter, const char* operation) {
  Storage& target = *destination.storage;
  Storage& origin = *source.storage;
  Node node(operation, pass_through, source.dtype,
            {source.shape, memory_order(destination.shape, destination.strides)});
  node.inputs.push_back(read_input(source, source.strides, source.dtype));
  if (scatter) {
    constexpr std::array lowerings{lower_scatter<TRINE_UPDATE_STORE>, lower_scatter<TRINE_UPDATE_EXCHANGE>,
                                   lower_scatter<TRINE_UPDATE_ADD>, lower_scatter<TRINE_UPDATE_MINIMUM>,
                                   lower_scatter<TRINE_UPDATE_MAXIMUM>};
    node.lower = lowerings.at(scatter->kind);
    node.inputs.push_back(read_input(scatter->offsets, scatter->offsets.strides, int64));
  }
  evaluate(lock, target);
  while (true) {
    const bool disposable = expiring && origin.producer && origin.handles == 1 && origin.readers == nullptr;
    if (clear_way_to(lock, target, disposable ? &origin : nullptr)) continue;
    Plan plan;
    Storage* needed =
        fuse(node, {&target, destination.offset, destination.strides, destination.dtype, scatter.has_value()},
             plan);
    // A failed check must be known before anything is overwritten.
    const bool direct = needed == nullptr && plan.sites.empty() && !overlaps_destination(plan);
    if (!direct) {
      if (!origin.producer) return false;
      evaluate(lock, needed != nullptr ? *needed : origin);
      continue;
    }
    Faults faults = inherited_faults(plan);
    faults.add(target.faults);
    const Running running(plan, disposable ? &origin : nullptr);
    {
      const Unlocked unlocked(lock);
      faults.raise_if_failed();
      launch(plan, running, nullptr);
    }
    if (disposable) detach_producer(origin);
    return true;
  }
}

}  // namespace trine::detail
