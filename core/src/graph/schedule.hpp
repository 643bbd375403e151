// Chooses the statements that must be looked at for a demand, and those of them that are to run. It needs the
// RuntimeLock.
#pragma once

#include <cstdint>
#include <span>

#include "graph/queue.hpp"

namespace trine::detail {

struct Demand {
  enum class Writes : std::uint8_t {
    needed,  ///< Only those on which the storages depend.
    own,     ///< All of this thread's too.
    all,
  };
  /// Results that someone holds and nobody has asked for, but that are better stored now.
  enum class Wish : std::uint8_t {
    none,
    small,      ///< Those that are much smaller than what they read, such as a loop's list of totals.
    retaining,  ///< Those that keep more than their own size alive.
    deep,       ///< Those with much work behind them, and small ones.
    all,
  };

  std::span<Storage* const> storages;  ///< They are to hold their values.
  Writes writes = Writes::needed;
  Wish wish = Wish::none;
  /// If a write is needed, it takes `own` and `small`: the planner does best when it sees everything.
  bool may_widen = false;
  /// The last pass may stay in the queue, since statements that are still to come could share it.
  bool may_leave_last = false;
  std::uint64_t last = queue.latest_number;  ///< Later statements do not count.
};

enum class Outlook : std::uint8_t {
  done,
  blocked,  ///< Some of the storages are reserved by a batch.
  ready,
};

/// Unless it is done, notes `number` in the statements that it takes, and marks those that are to be stored.
/// `is_under_way` says that some of the demand has been met already.
Outlook schedule(Demand& demand, std::uint64_t& number, bool is_under_way);

/// Drops the writes that nobody can see.
void drop_dead_writes();

}  // namespace trine::detail
