#include "graph/flush.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <utility>
#include <vector>

#include <trine/error.hpp>

#include "graph/planner.hpp"
#include "graph/scope.hpp"
#include "runtime/before_work.hpp"
#include "runtime/counters.hpp"
#include "runtime/interrupts.hpp"

namespace trine::detail {
namespace {

using Wish = Demand::Wish;
using Writes = Demand::Writes;

/// Plans and submits one batch after another. The lock is let go for each, so the schedule is made afresh.
void meet(RuntimeLock& lock, Demand demand) {
  std::chrono::steady_clock::time_point last_check;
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
      ++counters.failures;
      // The commands so far may free the memory that was lacking.
      if (!batch->has_commands()) failure = std::current_exception();
    }
    Batch::submit(lock, std::move(batch));
    if (failure) std::rethrow_exception(failure);
    if (is_met) return;
    // Most demands are one batch, and are spared the clock.
    if (!std::exchange(is_under_way, true)) last_check = std::chrono::steady_clock::now();
    const Unlocked unlocked(lock);
    check_for_interrupt_since(last_check);
  }
}

/// Returns false if the demand had no wish.
bool give_up_largest_wish(Demand demand) {
  std::uint64_t number = 0;
  if ((demand.wish == Wish::none && !demand.may_widen) || schedule(demand, number, false) == Outlook::done)
    return false;
  Statement* largest = nullptr;
  for (Statement* statement = queue.first; statement != nullptr; statement = statement->next) {
    if (statement->notes.schedule == number && statement->notes.wished &&
        (largest == nullptr || statement->largest_bytes > largest->largest_bytes))
      largest = statement;
  }
  if (largest != nullptr) largest->has_failed = true;
  return largest != nullptr;
}

/// Runs the demand's writes one by one. The first that fails would stand in the way of all later work.
void drop_failing_write(RuntimeLock& lock, Demand demand) {
  std::uint64_t number = 0;
  if (schedule(demand, number, false) == Outlook::done) return;
  std::vector<std::pair<Pin, std::uint64_t>> writes;
  for (const Statement* statement = queue.first; statement != nullptr; statement = statement->next) {
    if (statement->notes.schedule == number && statement->is_write() && !statement->runs_at_call)
      writes.emplace_back(Pin(statement->storage()), statement->number);
  }
  for (const auto& [destination, write] : writes) {
    Storage* const storage = &*destination;
    try {
      meet(lock, {.storages = {&storage, 1}, .last = write});
    } catch (const Error&) {
      withdraw(lock, write);
      throw;
    }
  }
}

/// The retained bytes that the latest attempt could not free.
std::int64_t stubborn_bytes = 0;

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
  flush(lock, {.storages = {}, .writes = writes, .wish = Wish::small, .may_leave_last = true});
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
    flush(lock, {{}, Writes::all, left_over > span ? Wish::all : Wish::deep});
    left_over = queue.size;
  }
}

}  // namespace

void flush(RuntimeLock& lock, const Demand& demand) {
  if (Scope* scope = Scope::current(); scope != nullptr && scope->meet(lock, demand))
    return bound_retained(lock);
  for (bool has_freed = false;;) {
    try {
      meet(lock, demand);
      break;
    } catch (const Error& error) {
      const bool lacks_memory = dynamic_cast<const MemoryError*>(&error) != nullptr;
      if (lacks_memory && queue.retained_bytes > 0 && !std::exchange(has_freed, true)) {
        free_retained(lock, 0);
      } else if (!give_up_largest_wish(demand)) {
        drop_failing_write(lock, demand);
        throw;
      }
    }
  }
  bound_retained(lock);
}

void flush_if_possible(RuntimeLock& lock, const Demand& demand) try {
  meet(lock, demand);
} catch (const Error&) {
  return;
}

void bound_queue(RuntimeLock& lock) {
  bound_writes(lock);
  bound_size(lock);
}

void bound_retained(RuntimeLock& lock) {
  stubborn_bytes = std::min(stubborn_bytes, queue.retained_bytes);
  if (queue.retained_bytes - stubborn_bytes > most_retained_bytes)
    free_retained(lock, most_retained_bytes / 2);
}

void free_retained(RuntimeLock& lock, std::int64_t allowed_bytes) {
  for (const Wish wish : {Wish::small, Wish::retaining}) {
    if (queue.retained_bytes > allowed_bytes) flush_if_possible(lock, {{}, Writes::all, wish});
  }
  stubborn_bytes = queue.retained_bytes > allowed_bytes ? queue.retained_bytes : 0;
}

void withdraw(RuntimeLock& lock, std::uint64_t number) {
  for (Statement* statement = queue.last; statement != nullptr && statement->number >= number;) {
    if (statement->number > number) {
      statement = statement->previous;
    } else if (statement->is_launching) {
      lock.wait();
      statement = queue.last;
    } else {
      return dequeue(*statement);
    }
  }
}

}  // namespace trine::detail
