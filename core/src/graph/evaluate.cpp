#include "graph/evaluate.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <trine/error.hpp>

#include "graph/plan_cache.hpp"
#include "graph/running.hpp"

namespace trine::detail {
namespace {

constexpr int most_pending = 128;

/// Fills the storage, or else returns another that must be filled first.
Storage* try_to_produce(RuntimeLock& lock, Storage& storage) {
  Storage* needed = nullptr;
  std::unique_ptr<ReusablePlans> reusable = take_plans(storage, needed);
  if (!reusable) return needed;
  std::vector<Plan>& plans = reusable->plans;
  plans.size() == 1 ? produce(lock, plans[0]) : produce_together(lock, plans);
  keep_plans(std::move(reusable));
  return nullptr;
}

/// The first, and those of the others that could share its pass.
std::vector<Storage*> siblings_among(Storage& first, std::span<Storage* const> others) {
  constexpr std::size_t most_siblings = 8;
  const auto is_waiting = [](const Storage& storage) {
    return storage.producer && !storage.running && !storage.producer->reduces;
  };
  if (!is_waiting(first)) return {};
  std::vector<Storage*> siblings{&first};
  for (Storage* other : others.first(std::min<std::size_t>(others.size(), 4 * most_siblings))) {
    if (siblings.size() < most_siblings && is_waiting(*other) && &other->device == &first.device &&
        other->producer->domain == first.producer->domain && std::ranges::count(siblings, other) == 0) {
      siblings.push_back(other);
    }
  }
  return siblings;
}

int count_pending(const Node& root) {
  const std::uint64_t walk = begin_walk();
  std::vector<const Node*> nodes{&root};
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    for (const Input& input : nodes[next]->inputs) {
      Storage* storage = input.storage;
      if (storage != nullptr && storage->producer && std::exchange(storage->visit, walk) != walk) {
        nodes.push_back(&*storage->producer);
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
    if (binding.gathered) return whole_of(*binding.storage);
    return View{binding.storage, binding.offset, shape, binding.strides, binding.dtype};
  };
  const Binding& target = plan.bindings[0];
  return std::ranges::any_of(plan.sources(), [&](const Binding& source) {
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

ir::Value lower_masked_store(const Call& call) {
  const ir::Expr own_place = call.builder.constant(TRINE_TYPE_i64, 0);
  const ir::Expr region = call.builder.emit(TRINE_OP_begin_if, TRINE_TYPE_u8, call[1].re.id);
  ir::scatter(0, own_place, call[0], TRINE_UPDATE_STORE);
  call.builder.emit(TRINE_OP_end, TRINE_TYPE_u8, region.id);
  return call[0];
}

}  // namespace

void evaluate(RuntimeLock& lock, Storage& storage) {
  if (!storage.producer) return;
  const Pin pin(storage);
  std::vector<Pin> stack;
  while (storage.producer) {
    Storage& next = stack.empty() ? storage : *stack.back();
    if (!next.producer) {
      stack.pop_back();
    } else if (next.running) {
      lock.wait();
    } else if (Storage* needed = try_to_produce(lock, next)) {
      stack.emplace_back(*needed);
    }
  }
}

void evaluate_with_siblings(RuntimeLock& lock, Storage& storage, std::span<Storage* const> others) {
  while (true) {
    const std::vector<Storage*> siblings = siblings_among(storage, others);
    if (siblings.size() < 2) break;
    Plan plan;
    if (Storage* needed = fuse_siblings(siblings, plan)) {
      evaluate(lock, *needed);
    } else if (cannot_fail(plan) && !plan.program.has_loop()) {
      // A loop gains nothing by sharing a pass, and might keep its siblings from being validated.
      return produce_together(lock, {&plan, 1});
    } else {
      break;
    }
  }
  evaluate(lock, storage);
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
  ++storage.version;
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
    const View& picks = scatter->picks;
    node.lower = picks.dtype == bool_ ? lower_masked_store : lowerings.at(scatter->kind);
    node.inputs.push_back(read_input(picks, picks.strides, picks.dtype));
  }
  ++target.version;
  evaluate(lock, target);
  while (true) {
    const bool disposable = expiring && origin.producer && origin.handles == 1 && origin.readers == nullptr;
    if (clear_way_to(lock, target, disposable ? &origin : nullptr)) continue;
    Plan plan;
    Storage* needed =
        fuse(node, {&target, destination.offset, destination.strides, destination.dtype, scatter.has_value()},
             plan);
    // A failed check must be known before anything is overwritten, and so must Ctrl-C in a loop on the host.
    const bool may_stop =
        !plan.sites.empty() ||
        (origin.producer && target.device.memory() == TRINE_MEMORY_HOST && plan.program.has_loop());
    const bool direct = needed == nullptr && !may_stop && !overlaps_destination(plan);
    if (!direct) {
      const auto pending = std::ranges::find_if(
          node.inputs, [](const Input& input) { return input.storage->producer.has_value(); });
      if (pending == node.inputs.end()) return false;
      evaluate(lock, needed != nullptr ? *needed : *pending->storage);
      continue;
    }
    overwrite(lock, plan, disposable ? &origin : nullptr);
    return true;
  }
}

}  // namespace trine::detail
