// Where statements enter the queue, and what makes them run.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "graph/ordering.hpp"
#include "graph/storage.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {

/// Makes the node the producer of a new storage, over which its result lies with these strides.
void define(Storage& storage, const Shape& strides, Node&& node);

/// Makes a write a scatter, which stores to no element but those that it picks.
struct Scatter {
  trine_update kind;
  /// Of the destination's shape, and outside its storage. Offsets, which must be checked, say how many
  /// elements past its own place each point goes. With a mask, only the points where it is true are stored.
  View picks;
};

/// Overwrites `destination` with `source`, of the same shape and dtype. A failed check in anything that it
/// depends on is raised now. Returns false, having done nothing, if the two overlap: the source must then be
/// copied first.
[[nodiscard]] bool write(const View& destination, Input&& source, const std::optional<Scatter>& scatter,
                         const char* operation);

/// Stores the node's result in `destination`, of its shape and dtype, if that is tiny work that can run now.
/// The node must have no check. Otherwise it returns false, and the node is as good as before.
bool write_if_tiny(const View& destination, Node& node);

/// Whether reading it might raise the error of a check.
bool may_fail(const Storage& storage);

/// Hands every write that has been called for, on any thread, to its device.
void finish_writes();

// The functions below need the RuntimeLock, and may let go of it meanwhile.

/// Gives a new storage its memory, after running any work that keeps much of that alive.
void allocate(RuntimeLock& lock, Storage& storage, const char* operation);

/// Runs the statements that give the storages their values.
void evaluate(RuntimeLock& lock, std::span<Storage* const> storages);
inline void evaluate(RuntimeLock& lock, Storage& storage) {
  Storage* const only = &storage;
  if (!storage.is_current()) evaluate(lock, {&only, 1});
}

/// Afterwards, work that is no statement may touch the storages so, as long as the lock is kept or they are
/// reserved.
void make_ready(RuntimeLock& lock, std::span<const Touch> touches);
/// Finishes all work on the storage, and marks it as shared with outside code.
void begin_sharing(RuntimeLock& lock, Storage& storage);

/// Frees what only dead writes keep alive, and the blocks that core keeps at hand.
void free_spare_memory();
/// Forgets every plan.
void clear_planner();

}  // namespace trine::detail
