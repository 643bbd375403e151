#include "graph/evaluate.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <trine/error.hpp>

#include "graph/eager.hpp"
#include "graph/flush.hpp"
#include "graph/loans.hpp"
#include "graph/planner.hpp"
#include "graph/recorder.hpp"
#include "graph/scope.hpp"
#include "runtime/registry.hpp"

namespace trine::detail {
namespace {

using Wish = Demand::Wish;
using Writes = Demand::Writes;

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
    input.set({producer.inputs[0].bits, producer.inputs[0].parameter});
  }
}

bool reads_shared(const Node& node) {
  return std::ranges::any_of(
      node.inputs, [](const Input& input) { return input.storage != nullptr && input.storage->shares > 0; });
}

/// Whether it is likely that memory cannot be found for this many bytes.
bool is_huge(const DeviceState& device, std::int64_t bytes) {
  return device.total_bytes() > 0 && bytes > device.total_bytes() / 8;
}

/// The one place where statements enter the queue.
void enter(RuntimeLock& lock, Node&& node, Destination&& destination, bool runs_at_call) {
  if (!Unqueued::is_on()) {
    bound_queue(lock);
    const bool is_shared = reads_shared(node) || destination.storage->shares > 0;
    Scope* scope = Scope::current();
    runs_at_call = runs_at_call || (is_shared && (scope == nullptr || !scope->defers_shared())) ||
                   eagerness() == Eagerness::always;
  }
  Statement& statement = enqueue(std::move(node), std::move(destination));
  Storage* const storage = &statement.storage();
  // The caller of a write that may well not find its memory should learn that at once.
  statement.runs_at_call =
      runs_at_call || (statement.is_write() && is_huge(storage->device, statement.largest_bytes));
  if (!statement.runs_at_call) return;
  const std::uint64_t write = statement.is_write() ? statement.number : 0;
  try {
    flush(lock, {{&storage, 1}});
  } catch (...) {
    if (write != 0) withdraw(lock, write);
    throw;
  }
}

/// A tiny write is queued if work on its arrays is, and would make the next one wait in turn. So after a run
/// of them, that work is done.
void end_run_of_tiny_writes(RuntimeLock& lock, const Node& node, Storage& target) {
  constexpr int longest_run = 16;
  constexpr std::int64_t most_stored_bytes = std::int64_t{64} << 20;
  static int run = 0;
  if (queue.writes == 0 || !is_tiny(target.device, element_count(node.domain.extents))) run = 0;
  if (++run <= longest_run) return;
  run = 0;
  std::vector<Storage*> storages{&target};
  for (const Input& input : node.inputs) {
    if (input.storage != nullptr && input.storage->bytes <= most_stored_bytes)
      storages.push_back(input.storage);
  }
  evaluate(lock, storages);
}

/// A short reduction to one number mostly feeds arithmetic on scalars, which costs nothing once its
/// value is known, and a statement for each step otherwise. So the few writes that it waits for are done
/// first.
void clear_way_for_number(RuntimeLock& lock, const Node& node, const Storage& result) {
  constexpr std::int64_t most_written_points = 16384;
  if (!node.reduces || queue.writes == 0 || queue.written_points > most_written_points ||
      result.bytes != itemsize(node.result) || !is_tiny(result.device, node))
    return;
  std::vector<Storage*> storages;
  for (const Input& input : node.inputs) {
    if (input.storage != nullptr && input.storage->producer != nullptr) return;
    if (input.storage != nullptr && input.storage->writers > 0) storages.push_back(input.storage);
  }
  if (!storages.empty()) evaluate(lock, storages);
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
  if (Scope* scope = Scope::current(); scope != nullptr && !Unqueued::is_on())
    scope->admit(lock, node, storage, false);
  take_constants(node);
  clear_way_for_number(lock, node, storage);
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
  Loan::before_write(lock, target);
  if (!scatter && copy_if_tiny(destination, points, source)) return true;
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
  if (Scope* scope = Scope::current()) scope->admit(lock, node, target, true);
  take_constants(node);
  raise_failures(lock, node, target);
  ++target.version;
  if (run_if_tiny(node, target, destination.offset, destination.strides, store)) return true;
  end_run_of_tiny_writes(lock, node, target);
  if (run_if_tiny(node, target, destination.offset, destination.strides, store)) return true;
  // A stream takes the work that is called for while it is in use, and validation should blame the right
  // line.
  enter(lock, std::move(node), {&target, destination.offset, destination.strides, store},
        target.device.has_streams() || validating());
  return true;
}

bool write_if_tiny(const View& destination, Node& node) {
  Storage& target = *destination.storage;
  const std::int64_t points = element_count(destination.shape);
  // In borrowed memory, two points may have one element.
  if (points == 0 || target.borrowed || !is_tiny(target.device, points)) return false;
  RuntimeLock lock;
  Loan::before_write(lock, target);
  if (!target.is_idle() || target.faults.may_have_failed()) return false;
  for (const Input& input : node.inputs) {
    if (input.storage == nullptr || !may_share_memory(target, *input.storage)) continue;
    const Region values(*input.storage, input.offset, destination.shape, input.strides, input.dtype);
    if (!same_elements(destination, values) && may_overlap(destination, values, quick_search)) return false;
  }
  take_constants(node);
  if (!run_if_tiny(node, target, destination.offset, destination.strides, Store::assigns)) return false;
  ++target.version;
  return true;
}

bool may_fail(const Storage& storage) {
  const RuntimeLock lock;
  return storage.faults.may_have_failed() || (storage.producer != nullptr && storage.producer->may_fail);
}

void finish_writes() {
  RuntimeLock lock;
  if (queue.writes > 0) flush(lock, {{}, Writes::all, Wish::small});
  while (Batch::holds_others_writes()) lock.wait();
}

void allocate(RuntimeLock& lock, Storage& storage, const char* operation) {
  if (Scope* scope = Scope::current(); scope != nullptr && storage.bytes > 0) {
    scope->add_own(storage);
    if (scope->recorder != nullptr) scope->recorder->add_buffer(storage, true);
  }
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
  flush(lock, {.storages = storages, .may_widen = true});
}

void make_ready(RuntimeLock& lock, std::span<const Touch> touches) {
  for (const auto& [storage, writes] : touches) {
    if (writes) Loan::before_write(lock, *storage);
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
  Loan::before_write(lock, storage);
  while (!storage.is_idle()) make_ready(lock, {&touch, 1});
  ++storage.version;
  storage.exposed = true;
  ++storage.shares;
}

void free_spare_memory() {
  Batch::drop_unwanted();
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
