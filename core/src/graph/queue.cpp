#include "graph/queue.hpp"

#include <algorithm>
#include <utility>

#include <pthread.h>

#include "graph/scope.hpp"

namespace trine::detail {
namespace {

/// Giant arrays are counted as less, so that no sum overflows.
std::int64_t counted_points(const Statement& statement) {
  return std::min(statement.points, std::int64_t{1} << 40);
}

__attribute__((constructor)) void watch_for_fork() {
  pthread_atfork(nullptr, nullptr, [] { queue.last_inherited = queue.latest_number; });
}

void unlink(Statement& statement) {
  (statement.previous != nullptr ? statement.previous->next : queue.first) = statement.next;
  (statement.next != nullptr ? statement.next->previous : queue.last) = statement.previous;
  --queue.size;
  queue.held -= statement.held ? 1 : 0;
  if (!statement.is_write()) return;
  --queue.writes;
  queue.written_points -= counted_points(statement);
}

/// Storages that nothing refers to, in a chain, so that freeing neither recurses nor allocates.
class Garbage {
 public:
  Garbage() = default;
  Garbage(const Garbage&) = delete;
  Garbage& operator=(const Garbage&) = delete;
  ~Garbage() {
    while (Storage* storage = first_) {
      first_ = storage->next_garbage;
      if (storage->producer != nullptr) drop(*storage->producer);
      delete storage;
    }
  }

  void consider(Storage& storage) {
    const bool is_queued = storage.readers > 0 || storage.writers > 0;
    const bool retained = !storage.is_held() && is_queued && storage.data != nullptr && !storage.borrowed;
    if (std::exchange(storage.retained, retained) != retained)
      queue.retained_bytes += retained ? storage.bytes : -storage.bytes;
    if (storage.handles > 0) return;
    if (storage.producer != nullptr && std::exchange(storage.producer->held, false)) --queue.held;
    if (storage.pins > 0 || is_queued || storage.launches_reading > 0 || storage.launches_writing > 0) return;
    storage.next_garbage = std::exchange(first_, &storage);
  }

  void drop(Statement& statement) {
    if (statement.queued) unlink(statement);
    if (statement.is_write()) {
      --statement.storage().writers;
    } else {
      statement.storage().producer = nullptr;
    }
    for (const Input& input : statement.node.inputs) {
      if (input.storage == nullptr) continue;
      --input.storage->readers;
      consider(*input.storage);
    }
    delete &statement;
  }

 private:
  Storage* first_ = nullptr;
};

}  // namespace

bool Statement::may_change(const Region& region) const {
  if (destination.store >= Store::scattered) return may_overlap(whole_of(storage()), region, quick_search);
  return may_overlap({storage(), destination.offset, node.domain.extents, destination.strides, node.result},
                     region, quick_search);
}

bool Statement::may_change(const Node& reader, const Input& input) const {
  if (input.storage == nullptr || !may_change(*input.storage)) return false;
  if (input.source == Input::Source::table) return may_change(whole_of(*input.storage));
  Shape extents = reader.domain.extents;
  if (const Join* join = reader.join.get()) {
    const auto part = static_cast<std::size_t>(&input - reader.inputs.data());
    extents[join->axis] = join->ends[part] - join->start_of(part);
  }
  return may_change({*input.storage, input.offset, extents, input.strides, input.dtype});
}

Statement& enqueue(Node&& node, Destination&& destination) {
  constexpr int largest_size = 1 << 20;
  Statement& statement = *new Statement(std::move(node), std::move(destination));
  const Subprogram* subprogram = statement.node.subprogram.get();
  statement.points = element_count(statement.node.domain.extents);
  statement.may_fail = statement.node.has_check();
  statement.largest_bytes = statement.storage().data == nullptr ? statement.storage().bytes : 0;
  statement.loops = subprogram != nullptr && subprogram->program.has_loop();
  for (const Input& input : statement.node.inputs) {
    if (input.storage == nullptr) continue;
    ++input.storage->readers;
    statement.may_fail = statement.may_fail || input.storage->faults.may_have_failed();
    if (const Statement* producer = input.storage->producer) {
      statement.may_fail = statement.may_fail || producer->may_fail;
      statement.loops = statement.loops || producer->loops;
      statement.largest_bytes = std::max(statement.largest_bytes, producer->largest_bytes);
      statement.size = std::min(statement.size + producer->size, largest_size);
    }
  }
  if (!statement.is_write()) statement.storage().producer = &statement;
  if (Unqueued::is_on()) return statement;

  statement.queued = true;
  statement.number = ++queue.latest_number;
  statement.thread = std::this_thread::get_id();
  statement.scope = Scope::current();
  statement.previous = std::exchange(queue.last, &statement);
  (statement.previous != nullptr ? statement.previous->next : queue.first) = &statement;
  ++queue.size;
  if (statement.is_write()) {
    ++statement.storage().writers;
    ++queue.writes;
    queue.written_points += counted_points(statement);
  } else {
    statement.held = true;
    ++queue.held;
  }
  return statement;
}

void dequeue(Statement& statement) noexcept {
  const Pin pin(statement.storage());
  Garbage().drop(statement);
}

void settle(Storage& storage) noexcept { Garbage().consider(storage); }

}  // namespace trine::detail
