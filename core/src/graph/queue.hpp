// The statements that have been called for and have not run, in the order of their calls. Everything here
// needs the RuntimeLock.
//
// The invariant: running the queue in order, on memory as it will be once the commands that have been planned
// are done, gives every array the values that it would have had if each statement had run at its call. So a
// write may leave ahead of a definition that reads what it overwrites only if nobody needs that definition.
#pragma once

#include <cstdint>
#include <thread>

#include "graph/regions.hpp"
#include "graph/storage.hpp"
#include "runtime/first_thread.hpp"

namespace trine::detail {

/// How a statement puts its result in its destination.
enum class Store : std::uint8_t {
  defines,    ///< It gives a new storage all of its values, and so may be fused into its readers instead.
  assigns,    ///< To the element at each point.
  masked,     ///< To the element at some points; its lowering does that.
  scattered,  ///< To any element of the storage; its lowering does that.
  external,   ///< A routine, a kernel or other code is about to write anywhere in the storage.
};

/// Where a result goes. The strides are over the domain of the operation.
struct Destination {
  Storage* storage = nullptr;
  std::int64_t offset = 0;
  Shape strides;
  Store store = Store::defines;
};

struct Statement : Recycled {
  Statement(Node&& operation, Destination&& target)
      : node(std::move(operation)), destination(std::move(target)) {}

  Storage& storage() const { return *destination.storage; }
  bool is_write() const { return destination.store != Store::defines; }
  /// Whether it leaves nothing of what its storage held.
  bool replaces() const {
    return destination.store == Store::assigns && points * itemsize(node.result) == storage().bytes;
  }
  /// For a write: whether it may change any of these elements.
  bool may_change(const Region& region) const;
  bool may_change(const Storage& other) const { return may_share_memory(storage(), other); }
  /// For a write: whether it may change what the other statement reads as this input.
  bool may_change(const Node& reader, const Input& input) const;

  Node node;
  Destination destination;
  std::int64_t points = 0;
  std::uint64_t number = 0;  ///< Rises with each call.
  std::thread::id thread;
  Scope* scope = nullptr;  ///< That of the compiled call which made it, while that call lasts.
  Statement* previous = nullptr;
  Statement* next = nullptr;
  bool queued = false;
  bool held = false;  ///< It is a definition, and an array still refers to its storage.

  // These four also tell of the pending definitions that it reads.
  bool may_fail = false;  ///< It has a check, or reads a result whose check may have failed.
  bool loops = false;
  int size = 1;                    ///< Roughly how many operations stand behind the result.
  std::int64_t largest_bytes = 0;  ///< Of the storages that may have to be allocated for it.

  bool is_launching = false;  ///< It is in the tail of a batch.
  bool has_failed = false;    ///< It was wished for, and could not run.
  bool runs_at_call = false;  ///< Its caller waits for it, and takes it back if it fails.
  bool fused_before = false;

  /// What the current schedule has found out about it.
  struct Notes {
    std::uint64_t schedule = 0;  ///< The latest that took it in.
    bool stored = false;         ///< It is to run, and not only to be fused into those that read it.
    bool shared = false;         ///< Two passes, or two positions in one, need its value.
    bool wished = false;
    bool threatened = false;
    bool retains = false;  ///< It keeps a retained storage alive.
    int cost = 0;          ///< In additions, with what would be fused into it.
    int cuts = 0;          ///< A measure of the pieces into which joins would cut its pass.
    std::uint64_t context = 0;
    std::int64_t widest_input = 0;      ///< In bytes, among those that have memory or will get it.
    std::int64_t widest_temporary = 0;  ///< The same, among those that nobody holds.
    std::int64_t pile = 0;              ///< The bytes that would be freed if it ran.
    // Its places in the fuser's lists. They count only if the entries there point back to it.
    std::uint32_t step = 0;
    std::uint32_t fused_place = 0;
  } notes;
};

/// Whether each point of the reader takes the same point of the producer.
inline bool reads_whole(const Node& reader, const Input& input, const Statement& producer) {
  const Shape& extents = producer.node.domain.extents;
  return input.offset == 0 && input.dtype == producer.node.result && !reader.join &&
         reader.domain.extents == extents &&
         same_mapping(extents, input.strides, producer.destination.strides);
}

/// A cost that is about the price of storing a value and reading it back.
constexpr int expensive = 8;
/// Past this, holding memory for the sake of fusion stops.
constexpr std::int64_t most_retained_bytes = std::int64_t{64} << 20;

struct Queue {
  Statement* first = nullptr;
  Statement* last = nullptr;
  std::uint64_t latest_number = 0;
  std::uint64_t latest_walk = 0;
  std::uint64_t last_inherited = 0;  ///< The latest number at the fork that made this process.

  int size = 0;
  int held = 0;
  int writes = 0;
  std::int64_t written_points = 0;
  std::int64_t retained_bytes = 0;
};
inline constinit Queue queue;

/// A number that no storage's or statement's notes have yet.
inline std::uint64_t begin_walk() { return ++queue.latest_walk; }

Statement& enqueue(Node&& node, Destination&& destination);
/// Takes out the statement, and whatever only it kept alive. All of that is earlier in the queue.
void dequeue(Statement& statement) noexcept;

/// While it lives, this thread's operations only describe themselves: nothing ever runs them.
class Unqueued {
 public:
  Unqueued() { ++depth(); }
  Unqueued(const Unqueued&) = delete;
  Unqueued& operator=(const Unqueued&) = delete;
  ~Unqueued() { --depth(); }

  static bool is_on() { return depth() > 0; }

 private:
  static int& depth() { return PerThread<int, Unqueued>::get(); }
};

}  // namespace trine::detail
