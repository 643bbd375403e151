// Runs statements of the queue: on demand, and to keep the queue within its bounds. Each function needs the
// RuntimeLock, and may let go of it meanwhile.
#pragma once

#include <cstdint>

#include "graph/schedule.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {

/// If a write cannot run, it is dropped with its destination untouched, and its error is thrown. A definition
/// that cannot run stays in the queue, and so does everything after Ctrl-C.
void flush(RuntimeLock& lock, const Demand& demand);
/// What cannot run stays in the queue, and is reported to whoever needs it.
void flush_if_possible(RuntimeLock& lock, const Demand& demand);

/// Call it before a statement enters.
void bound_queue(RuntimeLock& lock);
/// Call it before an allocation, since nothing else can add to the memory in use.
void bound_retained(RuntimeLock& lock);
/// Runs the work that alone keeps memory alive, if that is more than is allowed.
void free_retained(RuntimeLock& lock, std::int64_t allowed_bytes);

/// Takes a write back out of the queue, unless it has run.
void withdraw(RuntimeLock& lock, std::uint64_t number);

}  // namespace trine::detail
