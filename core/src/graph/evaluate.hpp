// Runs pending work, in an order that gives the results it would have had at its call.
#pragma once

#include <optional>
#include <span>

#include "graph/storage.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {

/// Fills the storage if it is pending. If that throws, it stays pending.
void evaluate(RuntimeLock& lock, Storage& storage);

/// The same. Those of the others that can be filled in the same pass are.
void evaluate_with_siblings(RuntimeLock& lock, Storage& storage, std::span<Storage* const> others);

/// Evaluates some of a new node's inputs if too many pending operations stand behind it, and sets its size.
void bound_pending_work(RuntimeLock& lock, Node& node);

/// Runs the pending work that alone keeps memory alive, once there is much of that.
void release_orphans(RuntimeLock& lock);

/// Fills the storage, runs its pending readers, and waits until other threads have queued those of theirs.
void prepare_to_write(RuntimeLock& lock, Storage& storage);

/// The same, and counts one more share.
void begin_sharing(RuntimeLock& lock, Storage& storage);

/// Makes a write a scatter, which stores to no element but those that it picks.
struct Scatter {
  trine_update kind;
  /// Of the destination's shape, and outside its storage. Offsets, which must be evaluated and checked, say
  /// how many elements past its own place each point goes. With a mask, only the points where it is true are
  /// stored.
  View picks;
};

/// Overwrites `destination` with `source`, of the same shape and dtype, after running its pending readers.
/// If `source` is `expiring`, nobody will look at it again, so it may be fused although it reads the
/// destination. Returns false, having written nothing, if the two overlap: the source must then be copied
/// first.
[[nodiscard]] bool write(RuntimeLock& lock, const View& destination, const View& source, bool expiring,
                         const std::optional<Scatter>& scatter, const char* operation);

}  // namespace trine::detail
