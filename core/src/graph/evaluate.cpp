#include "graph/evaluate.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include <trine/error.hpp>

#include "graph/fuser.hpp"

namespace trine::detail {
namespace {

constexpr int most_pending = 128;

std::span<const Binding> sources_of(const Plan& plan) { return std::span(plan.bindings).subspan(1); }

/// While it lives, other threads neither free nor write what a plan reads, nor run `produced` themselves.
class Reservation {
 public:
  Reservation(const Plan& plan, Storage* produced) : plan_(plan), produced_(produced) {
    for (Storage* storage : plan.fused) storage->producer->fused_before = true;
    for_each_source([](Storage& storage) {
      ++storage.pins;
      ++storage.launches;
    });
    if (produced_ != nullptr) produced_->running = true;
  }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() {
    if (produced_ != nullptr) produced_->running = false;
    for_each_source([](Storage& storage) {
      --storage.launches;
      --storage.pins;
      settle(storage);
    });
  }

 private:
  template <class Visit>
  void for_each_source(const Visit& visit) const {
    for (const Binding& binding : sources_of(plan_)) {
      if (binding.storage != nullptr) visit(*binding.storage);
    }
  }

  const Plan& plan_;
  Storage* produced_;
};

Faults inherited_faults(const Plan& plan) {
  Faults faults;
  for (const Binding& binding : sources_of(plan)) {
    if (binding.storage != nullptr) faults.add(binding.storage->faults);
  }
  return faults;
}

void launch(Plan& plan, trine_fault* fault) {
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
  device.launch(plan.program, arguments, plan.name);
  const auto is_shared = [](const Binding& binding) {
    return binding.storage != nullptr && binding.storage->shares > 0;
  };
  if (std::any_of(plan.bindings.begin(), plan.bindings.end(), is_shared)) device.synchronize();
}

void produce(RuntimeLock& lock, Storage& storage, Plan& plan) {
  const Reservation reservation(plan, &storage);
  Faults faults = inherited_faults(plan);
  try {
    const Unlocked unlocked(lock);
    storage.allocate(plan.name);
    faults.shorten();
    std::shared_ptr<const FaultRecord> record;
    if (!plan.sites.empty()) faults.add(record = std::make_shared<FaultRecord>(storage.device, plan.sites));
    launch(plan, record ? record->address() : nullptr);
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

/// Borrowed memory may be part of another storage.
bool share_bytes(const Storage& a, const Storage& b) {
  const std::less<> before;
  return (a.borrowed || b.borrowed) && before(a.data, b.address(b.bytes)) &&
         before(b.data, a.address(a.bytes));
}

/// Whether a point of the plan may read what another point writes.
bool overlaps_destination(const Plan& plan) {
  const Shape& shape = plan.domain.extents;
  const auto byte_range = [&](const Binding& binding) {
    const Reach reach = reach_of(shape, binding.strides);
    const std::int64_t size = itemsize(binding.dtype);
    return std::pair(binding.offset + reach.lowest * size, binding.offset + (reach.highest + 1) * size);
  };
  const Binding& target = plan.bindings[0];
  const auto sources = sources_of(plan);
  return std::any_of(sources.begin(), sources.end(), [&](const Binding& source) {
    if (source.storage != target.storage)
      return source.storage != nullptr && share_bytes(*source.storage, *target.storage);
    if (source.gathered || target.gathered) return true;
    if (source.offset == target.offset && source.dtype == target.dtype &&
        same_mapping(shape, source.strides, target.strides)) {
      return false;
    }
    return byte_range(source).first < byte_range(target).second &&
           byte_range(target).first < byte_range(source).second;
  });
}

template <trine_sink_kind kind>
ir::Value lower_scatter(const Call& call) {
  call.builder.scatter(kind, call[1].re);
  return call[0];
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

void begin_sharing(RuntimeLock& lock, Storage& storage) {
  evaluate(lock, storage);
  while (true) {
    if (Storage* reader = find_held_reader(storage, nullptr)) {
      evaluate(lock, *reader);
    } else if (storage.launches > 0) {
      lock.wait();
    } else {
      break;
    }
  }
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
    constexpr std::array lowerings{lower_scatter<TRINE_SINK_SCATTER>, lower_scatter<TRINE_SINK_SCATTER_ADD>,
                                   lower_scatter<TRINE_SINK_SCATTER_MAXIMUM>};
    node.lower = lowerings.at(scatter->kind - TRINE_SINK_SCATTER);
    node.inputs.push_back(read_input(scatter->offsets, scatter->offsets.strides, int64));
  }
  evaluate(lock, target);
  while (true) {
    const bool disposable = expiring && origin.producer && origin.handles == 1 && origin.readers == nullptr;
    if (Storage* reader = find_held_reader(target, disposable ? &origin : nullptr)) {
      evaluate(lock, *reader);
      continue;
    }
    if (target.launches > 0) {
      lock.wait();
      continue;
    }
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
    const Reservation reservation(plan, disposable ? &origin : nullptr);
    {
      const Unlocked unlocked(lock);
      faults.raise_if_failed();
      launch(plan, nullptr);
    }
    if (disposable) detach_producer(origin);
    return true;
  }
}

}  // namespace trine::detail
