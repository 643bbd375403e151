#include "graph/evaluate.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <exception>
#include <utility>

#include <trine/error.hpp>

#include "graph/eager.hpp"
#include "graph/planner.hpp"
#include "graph/schedule.hpp"
#include "runtime/before_work.hpp"
#include "runtime/interrupts.hpp"
#include "runtime/registry.hpp"

namespace trine::detail {
namespace {

using Wish = Demand::Wish;
using Writes = Demand::Writes;

/// Plans and submits one batch after another. The lock is let go for each, so the schedule is made afresh.
void meet(RuntimeLock& lock, Demand demand) {
  for (bool is_under_way = false;;) {
    std::uint64_t number = 0;
    const Outlook outlook = schedule(demand, number, is_under_way);
    if (outlook == Outlook::done) return;
    if (outlook == Outlook::blocked) {
      Batch::wait_for_one(lock);
      continue;
    }
    announce_work();
    std::unique_ptr<Batch> batch = Batch::take();
    bool is_met = false;
    std::exception_ptr failure;
    try {
      is_met = plan(number, demand.may_leave_last, is_under_way, *batch);
    } catch (const std::exception&) {
      // The commands so far may free the memory that was lacking.
      if (!batch->has_commands()) failure = std::current_exception();
    }
    Batch::submit(lock, std::move(batch));
    if (failure) std::rethrow_exception(failure);
    if (is_met) return;
    is_under_way = true;
    const Unlocked unlocked(lock);
    if (launch_is_interrupted()) rethrow_interrupt();
  }
}

/// What fails stays in the queue, and is reported to whoever needs it.
void try_to_meet(RuntimeLock& lock, const Demand& demand) try {
  meet(lock, demand);
} catch (const MemoryError&) {
  return;
}

/// The retained bytes that the latest attempt could not free.
std::int64_t stubborn_bytes = 0;

void free_retained(RuntimeLock& lock, std::int64_t allowed_bytes) {
  for (const Wish wish : {Wish::small, Wish::retaining}) {
    if (queue.retained_bytes > allowed_bytes) try_to_meet(lock, {{}, Writes::all, wish});
  }
  stubborn_bytes = queue.retained_bytes > allowed_bytes ? queue.retained_bytes : 0;
}

/// Only an allocation can add to the memory in use, so this follows or precedes each.
void bound_retained(RuntimeLock& lock) {
  stubborn_bytes = std::min(stubborn_bytes, queue.retained_bytes);
  if (queue.retained_bytes - stubborn_bytes > most_retained_bytes)
    free_retained(lock, most_retained_bytes / 2);
}

/// Wishes give way if memory is short, and so does what the queue keeps alive.
void insist_on(RuntimeLock& lock, Demand demand) {
  try {
    meet(lock, demand);
  } catch (const MemoryError&) {
    if (queue.retained_bytes == 0 && demand.wish == Wish::none && (!demand.may_widen || queue.writes == 0))
      throw;
    free_retained(lock, 0);
    demand.wish = Wish::none;
    demand.may_widen = false;
    meet(lock, demand);
  }
  bound_retained(lock);
}

/// Right after a write, the temporaries of its expression are gone.
void bound_writes(RuntimeLock& lock) {
  constexpr int most_writes = 128;
  // With this much to do, a GPU should not be kept waiting.
  const bool is_due = queue.writes >= most_writes ||
                      (queue.writes >= 32 && queue.written_points >= 1 << 22) ||
                      queue.written_points >= 1 << 29;
  if (!is_due || !queue.last->is_write()) return;
  // Each thread runs its own as long as it can, so that threads work side by side.
  const Writes writes = queue.writes >= 2 * most_writes ? Writes::all : Writes::own;
  insist_on(lock, {.storages = {}, .writes = writes, .wish = Wish::small, .may_leave_last = true});
}

/// A full queue is cut where the fewest results are held, which in a loop is at the same place each time. So
/// little is stored, and the same plans serve again.
void bound_size(RuntimeLock& lock) {
  constexpr int span = 512;
  static int left_over = 0;
  static int fewest_held = 0;
  left_over = std::min(left_over, queue.size);
  const int added = queue.size - left_over;
  if (added < 2 * span) {
    fewest_held = added <= span ? queue.held : std::min(fewest_held, queue.held);
  } else if (queue.held <= fewest_held || added >= 3 * span) {
    insist_on(lock, {{}, Writes::all, left_over > span ? Wish::all : Wish::deep});
    left_over = queue.size;
  }
}

/// A filled array is its value, without the need to wait for it or to keep it alive.
void take_constants(Node& node) {
  for (Input& input : node.inputs) {
    if (input.source != Input::Source::array || input.storage->producer == nullptr ||
        input.storage->writers > 0)
      continue;
    const Node& producer = input.storage->producer->node;
    if (!is_fill(producer) || producer.inputs[0].dtype != input.dtype || producer.result != input.dtype)
      continue;
    input.source = Input::Source::scalar;
    input.storage = nullptr;
    input.bits = producer.inputs[0].bits;
  }
}

bool reads_shared(const Node& node) {
  return std::ranges::any_of(
      node.inputs, [](const Input& input) { return input.storage != nullptr && input.storage->shares > 0; });
}

/// Takes a write back out of the queue, unless it has run.
void withdraw(std::uint64_t number) {
  for (Statement* statement = queue.last; statement != nullptr && statement->number >= number;
       statement = statement->previous) {
    if (statement->number == number && statement->storage().launches_writing == 0) return dequeue(*statement);
  }
}

/// The one place where statements enter the queue.
void enter(RuntimeLock& lock, Node&& node, Destination&& destination, bool runs_at_call) {
  if (!Unqueued::is_on()) {
    bound_writes(lock);
    bound_size(lock);
    runs_at_call = runs_at_call || reads_shared(node) || destination.storage->shares > 0 ||
                   eagerness() == Eagerness::always;
  }
  Statement& statement = enqueue(std::move(node), std::move(destination));
  if (!runs_at_call) return;
  statement.runs_at_call = true;
  const std::uint64_t number = statement.is_write() ? statement.number : 0;
  try {
    evaluate(lock, statement.storage());
  } catch (...) {
    if (number != 0) withdraw(number);
    throw;
  }
}

/// A failed check must be known before anything is overwritten, and so must Ctrl-C in a loop on the host.
void raise_failures(RuntimeLock& lock, const Node& node, Storage& target) {
  Faults faults;
  const auto look_at = [&](Storage* storage) {
    if (storage == nullptr) return;
    const Statement* producer = storage->producer;
    if (producer != nullptr &&
        (producer->may_fail || (producer->loops && storage->device.memory() == TRINE_MEMORY_HOST)))
      evaluate(lock, *storage);
    faults.add(storage->faults);
  };
  for (const Input& input : node.inputs) look_at(input.storage);
  look_at(&target);
  if (faults.empty()) return;
  const Unlocked unlocked(lock);
  faults.raise_if_failed();
}

template <trine_update update>
ir::Value lower_scatter(const Call& call) {
  return ir::scatter(call.table, call[1].re, call[0], update);
}

ir::Value lower_masked_store(const Call& call) {
  const ir::Expr own_place = call.builder.constant(TRINE_TYPE_i64, 0);
  const ir::Expr region = call.builder.emit(TRINE_OP_begin_if, TRINE_TYPE_u8, call[1].re.id);
  ir::scatter(call.table, own_place, call[0], TRINE_UPDATE_STORE);
  call.builder.emit(TRINE_OP_end, TRINE_TYPE_u8, region.id);
  return call[0];
}

}  // namespace

void define(Storage& storage, const Shape& strides, Node&& node) {
  RuntimeLock lock;
  take_constants(node);
  // A number is best left as one.
  const bool is_number = node.domain.extents.empty() && is_fill(node);
  if (is_number || !run_if_tiny(node, storage, 0, strides, Store::defines))
    enter(lock, std::move(node), {&storage, 0, strides}, false);
}

bool write(const View& destination, Input&& source, const std::optional<Scatter>& scatter,
           const char* operation) {
  const std::int64_t points = element_count(destination.shape);
  if (points == 0) return true;
  Storage& target = *destination.storage;
  const Store store =
      !scatter ? Store::assigns : (scatter->picks.dtype == bool_ ? Store::masked : Store::scattered);
  RuntimeLock lock;
  if (source.storage != nullptr && may_share_memory(target, *source.storage)) {
    const Region values(*source.storage, source.offset, destination.shape, source.strides, source.dtype);
    if (store != Store::scattered && same_elements(destination, values)) return true;
    if (may_overlap(store == Store::scattered ? whole_of(target) : destination, values, quick_search))
      return false;
  }
  Node node(operation, pass_through, destination.dtype,
            {destination.shape, memory_order(destination.shape, destination.strides)});
  node.inputs.push_back(std::move(source));
  if (scatter) {
    constexpr std::array lowerings{lower_scatter<TRINE_UPDATE_STORE>, lower_scatter<TRINE_UPDATE_EXCHANGE>,
                                   lower_scatter<TRINE_UPDATE_ADD>, lower_scatter<TRINE_UPDATE_MINIMUM>,
                                   lower_scatter<TRINE_UPDATE_MAXIMUM>};
    node.lower = store == Store::masked ? lower_masked_store : lowerings.at(scatter->kind);
    node.inputs.push_back(read_input(scatter->picks, scatter->picks.strides, scatter->picks.dtype));
  }
  take_constants(node);
  raise_failures(lock, node, target);
  ++target.version;
  if (run_if_tiny(node, target, destination.offset, destination.strides, store)) return true;
  // The caller of a write that may well not find its memory should learn that at once. A stream takes the
  // work that is called for while it is in use.
  const DeviceState& device = target.device;
  const bool is_huge =
      target.data == nullptr && device.total_bytes() > 0 && target.bytes > device.total_bytes() / 8;
  enter(lock, std::move(node), {&target, destination.offset, destination.strides, store},
        is_huge || device.has_streams());
  return true;
}

bool may_fail(const Storage& storage) {
  const RuntimeLock lock;
  return storage.faults.may_have_failed() || (storage.producer != nullptr && storage.producer->may_fail);
}

void finish_writes() {
  RuntimeLock lock;
  if (queue.writes > 0) insist_on(lock, {{}, Writes::all, Wish::small});
  while (Batch::holds_others_writes()) Batch::wait_for_one(lock);
}

void allocate(RuntimeLock& lock, Storage& storage, const char* operation) {
  if (storage.allocate_quickly()) return;
  bound_retained(lock);
  try {
    storage.allocate(operation, &lock);
  } catch (const MemoryError&) {
    if (queue.retained_bytes == 0 || storage.data != nullptr) throw;
    free_retained(lock, 0);
    storage.allocate(operation, &lock);
  }
}

void evaluate(RuntimeLock& lock, std::span<Storage* const> storages) {
  insist_on(lock, {.storages = storages, .may_widen = true});
}

void make_ready(RuntimeLock& lock, std::span<const Touch> touches) {
  for (const auto& [storage, writes] : touches) {
    storage->version += writes ? 1 : 0;
    if (writes && storage->readers > 0) {
      enter(lock, Node("write", nullptr, uint8, {}), {storage, 0, {}, Store::external}, true);
    } else {
      evaluate(lock, *storage);
    }
  }
  const auto is_reserved = [](const Touch& touch) {
    return touch.storage->launches_writing > 0 || (touch.writes && touch.storage->launches_reading > 0);
  };
  while (std::ranges::any_of(touches, is_reserved)) Batch::wait_for_one(lock);
}

void begin_sharing(RuntimeLock& lock, Storage& storage) {
  const Touch touch{&storage, true};
  while (!storage.is_idle()) make_ready(lock, {&touch, 1});
  ++storage.version;
  storage.exposed = true;
  ++storage.shares;
}

void free_spare_memory() {
  drop_dead_writes();
  Recycler::trim();
  for (DeviceState* device : open_devices())
    device->small_blocks.clear([&](void* block, std::int64_t bytes) { device->deallocate(block, bytes); });
}

void clear_planner() {
  forget_plans();
  forget_tiny_kernels();
  free_planner();
  Batch::free_spare();
}

}  // namespace trine::detail
