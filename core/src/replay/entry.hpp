// What a Function knows about one class of calls.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include <trine/recording.hpp>

#include "array/state.hpp"
#include "replay/recording.hpp"
#include "replay/tape.hpp"

namespace trine::detail {

/// Thrown by a replay that finds other values than those on which the library chose its way in the recording.
struct WrongAssumption : std::exception {};

/// It has the front end's formulas and form, so destroy it with no lock held. It never changes.
struct Entry {
  /// What a replay has taken for its scalars' parameters.
  using Values = ShortList<std::uint64_t>;

  /// How to make one of the call's arrays.
  struct Result {
    View view;  ///< Without its storage. In an outer one, the offset counts from the anchor.
    bool writable;
    ScalarKind scalar_kind;
    bool is_outer;
    std::uint32_t slot;
    std::optional<std::size_t> argument;  ///< One with the same storage, and so with its memory's owner.
  };
  struct NewStorage {
    DeviceState* device;
    std::int64_t bytes;
  };

  /// Runs the recording, unless the call turns out to need another, or memory is short. The caller has
  /// matched the signature, and holds no lock.
  bool replay(const recording::Call& call, std::span<const Slot> slots, recording::Outcome& outcome,
              Values& values) const;

  std::vector<std::uint64_t> words;
  bool is_refused = false;  ///< Such calls run as usual.
  bool has_captures = false;
  std::weak_ptr<Recording> recording;  ///< Lock it only with the RuntimeLock held.
  std::size_t value_count = 0;
  std::vector<bool> is_written;  ///< For each slot.
  /// For each slot, whether it is written before a point from which the call may start again. May be empty.
  std::vector<bool> needs_backup;
  /// Whether a replay that fails is taken back, so that the function itself runs as far as the error.
  bool restarts_after_error = false;
  bool is_repeatable = true;
  Tape tape;
  std::vector<NewStorage> new_storages;
  std::vector<Result> arrays;
  std::vector<std::uint32_t> numbers;  ///< On the tape.
  std::shared_ptr<const void> form;

 private:
  /// Sets `has_begun` once it has advanced the generators.
  bool run(const recording::Call& call, std::span<const Slot> slots, recording::Outcome& outcome,
           Values& values, bool& has_begun) const;
};

/// The arguments' part of a call's signature. They must have been resolved.
void describe(const recording::Call& call, Signature& signature);

}  // namespace trine::detail
