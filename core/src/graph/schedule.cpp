#include "graph/schedule.hpp"

#include <algorithm>
#include <bit>
#include <thread>

#include "graph/alignment.hpp"
#include "graph/pass.hpp"

namespace trine::detail {
namespace {

using std::int64_t, std::uint64_t;
using Wish = Demand::Wish;

/// A flag beside a context: the values are only moved on their way to a write that may be aligned.
constexpr uint64_t only_moved = 2;

uint64_t unflagged(uint64_t context) { return context & ~only_moved; }

uint64_t mixed(uint64_t hash, uint64_t word) {
  return unflagged((std::rotl(hash, 29) ^ word) * 0x9E3779B97F4A7C15U) | 1U;
}

/// Values in one context are computed by one pass at the same positions, and so only once.
uint64_t context_of(const Statement& reader, const Input& input, const Statement& producer) {
  const uint64_t context = unflagged(reader.notes.context);
  if (context != reader.notes.context && is_move(reader.node)) return reader.notes.context;
  if (reads_whole(reader.node, input, producer)) return context;
  // The parts that a join takes from one array, as in a roll, have no point in common.
  if (reader.node.join) return mixed(mixed(context, reader.number), producer.number);
  uint64_t hash = mixed(context, static_cast<uint64_t>(input.offset / itemsize(producer.node.result)));
  for (const int64_t stride : input.strides) hash = mixed(hash, static_cast<uint64_t>(stride));
  return hash;
}

class Scheduler {
 public:
  explicit Scheduler(const Demand& demand) : demand_(demand) {}

  /// Goes from the end, since a statement depends only on earlier ones.
  void take_statements() {
    const std::thread::id thread = std::this_thread::get_id();
    for (Storage* storage : demand_.storages) {
      storage->notes(walk).wanted = true;
      is_blocked = is_blocked || storage->launches_writing > 0;
    }
    for (Statement* statement = queue.last; statement != nullptr;) {
      if (is_dead(*statement)) {
        Statement* later = statement->next;
        dequeue(*statement);
        statement = later != nullptr ? later->previous : queue.last;
        continue;
      }
      bool is_taken = demand_.writes == Demand::Writes::all || statement->storage().notes(walk).wanted ||
                      (demand_.writes == Demand::Writes::own && statement->thread == thread);
      for (const Input& input : statement->node.inputs) {
        if (input.storage == nullptr) continue;
        Storage::Notes& notes = input.storage->notes(walk);
        ++notes.reads;
        is_taken = is_taken || notes.overwritten;
      }
      if (is_taken && statement->number <= demand_.last) take(*statement);
      statement = statement->previous;
    }
  }

  /// Returns false if nothing is to be stored.
  bool choose_results() {
    for (Storage* storage : demand_.storages) {
      if (storage->producer != nullptr && !storage->notes(walk).overwritten)
        storage->producer->notes.stored = true;
    }
    bool any = false;
    for (Statement* statement = first_; statement != nullptr; statement = statement->next) {
      Statement::Notes& notes = statement->notes;
      if (notes.schedule != walk) continue;
      sum_up_inputs(*statement);
      notes.wished = !notes.stored && !statement->is_write() && is_wished(*statement);
      notes.stored = notes.stored || statement->is_write() || notes.wished;
      has_joins = has_joins || statement->node.join;
      any = any || notes.stored;
    }
    return any;
  }

  /// Marks what the fuser would otherwise find out one attempt at a time.
  void store_shared_values() const {
    const Statement* later_result = nullptr;
    for (Statement* statement = queue.last; statement != first_->previous; statement = statement->previous) {
      Statement::Notes& notes = statement->notes;
      if (notes.schedule != walk) continue;
      notes.stored = notes.stored || (notes.shared && notes.cost >= expensive);
      if (notes.stored) {
        // Neighbours over the same points are likely to share a pass.
        const bool follows =
            later_result != nullptr && later_result->node.domain.extents == statement->node.domain.extents;
        notes.context = follows ? unflagged(later_result->notes.context) : mixed(0, statement->number);
        notes.context |= may_be_aligned(*statement, has_joins ? 0 : most_cells) ? only_moved : 0;
        later_result = statement;
      }
      if (notes.context != 0) hand_context_to_inputs(*statement);
    }
  }

  /// Each join multiplies the pieces of the pass that reads it, and the fuser goes through them one by one.
  void bound_cuts() const {
    constexpr int most_cuts = 16;
    for (Statement* statement = first_; statement != nullptr; statement = statement->next) {
      Statement::Notes& notes = statement->notes;
      if (notes.schedule != walk || notes.context == 0) continue;
      for (const Input& input : statement->node.inputs) {
        const Statement* producer = input.storage != nullptr ? input.storage->producer : nullptr;
        const int cuts = producer != nullptr && !producer->notes.stored ? producer->notes.cuts : 0;
        notes.cuts = statement->node.join ? std::max(notes.cuts, 2 * cuts + 1) : notes.cuts + cuts;
      }
      notes.stored = notes.stored || notes.cuts > most_cuts;
    }
  }

  /// Storing one input after another would keep them all alive until their reader runs. So once they are
  /// large, the part that reads them runs first.
  void cut_piles() const {
    for (Statement* statement = first_; statement != nullptr; statement = statement->next) {
      Statement::Notes& notes = statement->notes;
      if (notes.schedule != walk || notes.context == 0) continue;
      notes.pile = 0;
      for (const Input& input : statement->node.inputs) {
        const Storage* storage = input.storage;
        if (storage == nullptr) continue;
        const bool is_fused = storage->producer != nullptr && !storage->producer->notes.stored;
        const int64_t bytes =
            is_fused ? storage->producer->notes.pile : (storage->is_held() ? 0 : storage->bytes);
        notes.pile += std::min(bytes / storage->readers, int64_t{1} << 50);
      }
      notes.stored =
          notes.stored || (notes.pile > most_retained_bytes && notes.pile / 2 > statement->storage().bytes);
    }
  }

  const uint64_t walk = begin_walk();
  bool is_blocked = false;
  bool has_writes = false;
  bool has_joins = false;

 private:
  /// A forked child cannot use its parent's GPU.
  static bool is_stranded(const Statement& statement) {
    return statement.number <= queue.last_inherited &&
           statement.storage().device.memory() == TRINE_MEMORY_CUDA;
  }

  bool is_dead(const Statement& statement) const {
    Storage& storage = statement.storage();
    return statement.is_write() && !statement.is_launching &&
           ((!storage.is_held() && storage.notes(walk).reads == 0) || is_stranded(statement));
  }

  void take(Statement& statement) {
    statement.notes = {walk};
    first_ = &statement;
    Storage& storage = statement.storage();
    is_blocked = is_blocked || storage.launches_writing > 0;
    if (statement.is_write()) {
      ++storage.notes(walk).writes;
      has_writes = storage.notes(walk).wanted = storage.notes(walk).overwritten = true;
      is_blocked = is_blocked || storage.launches_reading > 0;
    }
    for (const Input& input : statement.node.inputs) {
      if (input.storage == nullptr) continue;
      input.storage->notes(walk).wanted = true;
      is_blocked = is_blocked || input.storage->launches_writing > 0;
    }
  }

  static void sum_up_inputs(Statement& statement) {
    Statement::Notes& notes = statement.notes;
    notes.cost = statement.is_write() ? 0 : cost_of(statement.node);
    for (const Input& input : statement.node.inputs) {
      if (input.storage == nullptr) continue;
      const Statement* producer = input.storage->producer;
      const bool is_pending = producer != nullptr && !producer->notes.stored;
      notes.cost += is_pending && !producer->node.reduces ? producer->notes.cost : 1;
      const bool is_fused = is_pending && input.storage->writers == 0;
      const int64_t bytes = is_fused ? producer->notes.widest_input : input.storage->bytes;
      notes.widest_input = std::max(notes.widest_input, bytes);
      // A temporary that is fused now may have to be stored before a write.
      const int64_t temporary = input.storage->is_held() ? 0 : std::min(bytes, input.storage->bytes);
      notes.widest_temporary =
          std::max({notes.widest_temporary, temporary, is_fused ? producer->notes.widest_temporary : 0});
      notes.retains = notes.retains || input.storage->retained || (is_pending && producer->notes.retains);
    }
    notes.cost = std::min(notes.cost, expensive);
  }

  bool is_wished(const Statement& statement) const {
    constexpr int shallow = 8;
    constexpr int very_deep = 256;
    constexpr int64_t small_bytes = 64 << 10;
    Storage& storage = statement.storage();
    if (demand_.wish == Wish::none || !statement.held || statement.has_failed ||
        storage.notes(walk).overwritten || is_stranded(statement))
      return false;
    // A result that may fail, or may never end, is left to whoever reads it for as long as can be.
    const bool is_safe = !statement.may_fail && !statement.loops;
    const bool is_small = is_safe && storage.bytes <= std::max(statement.notes.widest_input / 64,
                                                               statement.notes.widest_temporary / 4);
    if (demand_.wish == Wish::small) return is_small;
    if (demand_.wish == Wish::retaining)
      return statement.notes.retains && storage.bytes <= queue.retained_bytes;
    // One that is far larger than its inputs, such as an outer product, may be meant never to be stored.
    if (storage.bytes > 16 * small_bytes && storage.bytes / 16 > statement.notes.widest_input)
      return statement.size > very_deep;
    return demand_.wish == Wish::all || is_small || statement.size > shallow ||
           (is_safe && storage.bytes <= small_bytes);
  }

  void hand_context_to_inputs(const Statement& statement) const {
    Storage& storage = statement.storage();
    if (statement.is_write() && --storage.notes(walk).writes == 0 && storage.producer != nullptr &&
        !statement.replaces())
      storage.producer->notes.stored = true;
    for (const Input& input : statement.node.inputs) {
      Statement* producer = input.storage != nullptr ? input.storage->producer : nullptr;
      // Behind a write, it is the write's result that is read.
      if (producer == nullptr || input.storage->notes(walk).writes > 0) continue;
      Statement::Notes& notes = producer->notes;
      const uint64_t context = context_of(statement, input, *producer);
      notes.shared = notes.shared || (notes.context != 0 && unflagged(notes.context ^ context) != 0);
      notes.context = context;
      notes.stored = notes.stored || producer->node.reduces || input.source == Input::Source::table;
    }
  }

  const Demand& demand_;
  Statement* first_ = nullptr;
};

}  // namespace

Outlook schedule(Demand& demand, uint64_t& number, bool is_under_way) {
  const auto is_written = [](const Storage* storage) { return storage->writers > 0; };
  for (bool widens = std::ranges::any_of(demand.storages, is_written);; widens = true) {
    if (widens && std::exchange(demand.may_widen, false)) {
      demand.writes = Demand::Writes::own;
      demand.wish = Wish::small;
    }
    Scheduler scheduler(demand);
    scheduler.take_statements();
    if (scheduler.has_writes && demand.may_widen) continue;
    const bool has_work = scheduler.choose_results();
    const auto is_being_written = [](const Storage* storage) { return storage->launches_writing > 0; };
    if (!has_work)
      return std::ranges::any_of(demand.storages, is_being_written) ? Outlook::blocked : Outlook::done;
    number = scheduler.walk;
    if (scheduler.is_blocked) return Outlook::blocked;
    scheduler.store_shared_values();
    if (scheduler.has_joins) scheduler.bound_cuts();
    if (is_under_way && queue.retained_bytes > most_retained_bytes / 2) scheduler.cut_piles();
    return Outlook::ready;
  }
}

void drop_dead_writes() { Scheduler(Demand{}).take_statements(); }

}  // namespace trine::detail
