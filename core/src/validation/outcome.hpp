#pragma once

#include <optional>
#include <span>

#include "validation/judge.hpp"

namespace trine::validation {

/// A routine's entries: before it ran, after it ran, and after the reference ran it.
class Outcome {
 public:
  Outcome(Judge& its_judge, const trine_routine_call& its_call, std::span<void* const> addresses,
          Snapshot before, Snapshot after)
      : judge(its_judge),
        call(its_call),
        start(std::move(before)),
        addresses_(addresses),
        after_(std::move(after)) {}

  /// Of the call's type, unless another is given.
  Elements in(Snapshot& snapshot, int entry, std::optional<unsigned> type = std::nullopt,
              unsigned components = 1) const {
    return {snapshot.at(addresses_[entry]), type.value_or(call.type), type ? components : call.components};
  }
  Elements given(int entry) { return in(start, entry); }
  Elements actual(int entry, std::optional<unsigned> type = std::nullopt, unsigned components = 1) {
    return in(after_, entry, type, components);
  }
  Elements expected(int entry, std::optional<unsigned> type = std::nullopt, unsigned components = 1) {
    if (!expected_) expected_ = run_reference(start);
    return in(*expected_, entry, type, components);
  }
  Snapshot run_reference(const Snapshot& from) const;

  Judge& judge;
  const trine_routine_call& call;
  Snapshot start;

 private:
  std::span<void* const> addresses_;
  Snapshot after_;
  std::optional<Snapshot> expected_;
};

/// By their residuals, since two right answers may be far apart.
void check_factorisations(Outcome& outcome);
void check_triangular(Outcome& outcome);

}  // namespace trine::validation
