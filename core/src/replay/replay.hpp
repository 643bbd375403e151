// One run of a recording. It needs the RuntimeLock.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "graph/ordering.hpp"
#include "replay/recording.hpp"

namespace trine::detail {

class Replay {
 public:
  /// Gives memory to the temporaries, and to the results, which have none yet. If that throws, nothing else
  /// has happened. The recording must be ready.
  Replay(const Recording& recording, std::span<const Slot> slots, std::span<Storage* const> results);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay();

  /// The uses of outer storages, which the caller must make ready.
  std::span<const Touch> outer_touches() const { return std::span(touches_).first(outer_count_); }
  /// False if other code has come to see a storage whose block the run would replace.
  bool is_possible() const;
  /// The scalars' parameters, for the caller to fill.
  std::span<std::uint64_t> values() { return std::span(parameters_).first(recording_.arena_parameter()); }

  /// From here on, the storages live, and conflicting work waits.
  void reserve();
  /// It lets go of the lock meanwhile. If it throws, the arrays that it writes may hold partial results.
  void run(RuntimeLock& lock, bool is_interruptible);

 private:
  struct Scratch;

  void launch(RuntimeLock& lock, bool is_interruptible);
  void run_steps(bool is_interruptible);
  void run_commands(const Draft::Step& step, Scratch& scratch) const;
  void run_guarded(const Draft::Step& step, Scratch& scratch);
  void run_job(const Draft::Step& step) const;
  /// Leaves the step's commands, from `first` to below `end`, in the scratch.
  void resolve(std::uint32_t first, std::uint32_t end, Scratch& scratch) const;
  const ir::Program& program_of(std::size_t command) const;
  void hand_on_blocks() noexcept;
  std::pair<std::string, std::int64_t> describe() const;

  const Recording& recording_;
  const Draft& draft_;
  std::span<const Slot> slots_;
  std::span<Storage* const> results_;
  ShortList<std::uint64_t> parameters_;
  ShortList<Touch> touches_;
  std::size_t outer_count_ = 0;
  ShortList<std::pair<Pin, Storage*>> successors_;  ///< Each with the storage that is to get its block.
  std::optional<Pin> arena_;
  std::optional<Reservation> reservation_;
  bool has_succeeded_ = false;
  Faults inherited_;
  Faults faults_;  ///< Of this run's checks, since the last that was raised.
};

}  // namespace trine::detail
