// One call of a compiled function, as the queue sees it.
//
// While a thread is in a scope, all its statements are queued, even tiny ones and those on shared memory, and
// small ones share passes. A storage is either the scope's *own*, or *outer*: made before the call. An outer
// one gets its values when the scope first uses it, so the scope's passes hold none of the work from before.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/ordering.hpp"
#include "graph/schedule.hpp"
#include "graph/variables.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::random {
class Generator;
}

namespace trine::detail {

class Recorder;

class Scope {
 public:
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  /// This thread's, or null. Each function below may end it, so ask again afterwards.
  static Scope* current() { return PerThread<Scope*, Scope>::get(); }
  /// The number of the call that this thread has begun to record, or 0. What is known about an array's values
  /// holds only under the number with which it was found.
  static std::uint64_t& epoch() { return PerThread<std::uint64_t, Scope>::get(); }

  // These need the RuntimeLock, and may let go of it meanwhile.

  /// Call it before a statement looks at its storages.
  void admit(RuntimeLock& lock, const Node& node, Storage& destination, bool is_write);
  /// The same for a job.
  void admit(RuntimeLock& lock, std::span<const Touch> touches, bool may_raise);
  /// Returns true if it has met the demand in its own way.
  virtual bool meet(RuntimeLock& /*lock*/, const Demand& /*demand*/) { return false; }

  // These need the RuntimeLock, and keep it.

  void add_own(Storage& storage);
  void remove_own(Storage& storage) noexcept;
  /// Whether a statement on shared memory may wait for the end of the call.
  bool defers_shared() {
    has_deferred_shared_ = has_deferred_shared_ || may_defer_shared_;
    return may_defer_shared_;
  }

  // These must be called with no lock.

  /// The host is about to read the storage, perhaps only for an assumption of the library's.
  virtual void note_read(Storage& /*storage*/, bool /*is_assumed*/) {}
  /// What it has found there.
  virtual void note_values(Storage& /*storage*/, std::int64_t /*offset*/, const void* /*host*/,
                           std::int64_t /*bytes*/) {}
  /// Other code is about to see some memory, and expects it to be up to date from then on.
  virtual void note_sharing();
  /// The function does something that a replay would not.
  virtual void give_up(std::string_view /*reason*/) {}
  virtual void pin(std::uint32_t /*tag*/) noexcept {}
  /// The variable's parameter, or 0.
  virtual std::uint32_t parameter_for(std::uint32_t /*tag*/, DType /*dtype*/, const ElementBits& /*bits*/) {
    return 0;
  }
  virtual void note_new(const random::Generator& /*generator*/) {}
  /// Its state is about to be read or set.
  virtual void note_state(const random::Generator& /*generator*/) {}
  /// `count` numbers have been drawn from it, from this counter on. Gives the two their parameters.
  virtual void note_draw(const random::Generator& /*generator*/, std::uint64_t /*count*/, Passed& /*counter*/,
                         Passed& /*seed*/) {}

  Recorder* recorder = nullptr;  ///< While the scope's work is being recorded.

 protected:
  struct Outer {
    Pin pin;
    bool is_written;
  };

  Scope() = default;
  virtual ~Scope() = default;

  // All that follows needs the RuntimeLock.

  void begin() { PerThread<Scope*, Scope>::get() = this; }
  /// The statements that are still queued become ordinary ones.
  void leave() noexcept;
  /// Leaves after an error, with shared memory as up to date as it can be made.
  void abandon(RuntimeLock& lock) noexcept;

  /// The scope is about to use an outer storage for the first time.
  virtual void meet_outer(RuntimeLock& /*lock*/, Storage& /*storage*/) {}
  /// The next work may raise an error for some values.
  virtual void expect_failure(RuntimeLock& /*lock*/) {}
  /// Before each statement or job.
  virtual void review(RuntimeLock& /*lock*/) {}

  /// The outer storages with queued writes.
  std::vector<Storage*> written_outer() const;
  /// Runs the writes, and all the scope's work that someone can still see.
  void finish_all(RuntimeLock& lock);
  /// Does so if some of it is on shared memory, which later statements then keep up to date.
  void finish_shared(RuntimeLock& lock);

  std::vector<Storage*, RecyclingAllocator<Storage*>> own_;
  std::unordered_map<Storage*, Outer, std::hash<Storage*>, std::equal_to<>,
                     RecyclingAllocator<std::pair<Storage* const, Outer>>>
      outer_;

 private:
  /// Returns false if the scope has ended.
  bool admit(RuntimeLock& lock, Storage& storage, bool writes);

  bool may_defer_shared_ = true;
  bool has_deferred_shared_ = false;
};

}  // namespace trine::detail
