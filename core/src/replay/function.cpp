// Finds the recording that serves a call, and decides when to make one.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <utility>

#include <trine/recording.hpp>

#include "graph/variables.hpp"
#include "replay/check.hpp"
#include "replay/notices.hpp"
#include "replay/recorded_call.hpp"
#include "replay/rerun.hpp"

namespace trine::recording {

using namespace detail;

namespace {

using Entries = ShortList<std::shared_ptr<const Entry>>;

constexpr std::size_t most_entries = 64;
/// After this many calls in a row that nothing served, a call is recorded only when it comes a second time.
constexpr int most_misses = 16;

/// An entry whose signature is that of a call.
struct Match {
  std::shared_ptr<const Entry> entry;
  std::span<const Slot> slots;
  ShortList<Slot> own_slots = {};  ///< Those without captures share the arguments'.
};

/// Needs the RuntimeLock.
bool matches_with_captures(const Entry& entry, const Call& call, ShortList<Slot>& slots) {
  const std::shared_ptr<Recording> recording = entry.recording.lock();
  if (!recording) return false;
  Signature signature;
  describe(call, signature);
  for (const Pin& capture : recording->captures) {
    // Without a handle, it is no longer what the function captures.
    if ((*capture).handles == 0) return false;
    signature.add(*capture, 0);
  }
  signature.add_overlaps();
  slots = std::move(signature.slots);
  return std::ranges::equal(entry.words, signature.words);
}

Outcome without_variables(Outcome outcome) {
  for (Scalar& number : outcome.numbers) number = peek(number);
  return outcome;
}

}  // namespace

class Function::State {
 public:
  explicit State(std::string given) : name(std::move(given)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { forget(); }

  /// Calls `use` with each match, the latest first, until it returns true.
  template <class Use>
  bool find(const Call& call, const Use& use) {
    for (const Array& array : call.arrays) state_of(array);
    ShortList<Match> matches;
    ShortList<Slot> argument_slots;
    {
      const RuntimeLock lock;
      Signature signature;
      describe(call, signature);
      signature.add_overlaps();
      argument_slots = std::move(signature.slots);
      for (const std::shared_ptr<const Entry>& entry : entries_) {
        if (!entry->has_captures) {
          if (std::ranges::equal(entry->words, signature.words)) matches.emplace_back(entry, argument_slots);
        } else if (ShortList<Slot> slots; matches_with_captures(*entry, call, slots)) {
          matches.push_back({entry, slots, std::move(slots)});
        }
      }
    }
    return std::ranges::any_of(matches, use);
  }

  void note_hit() { misses_.store(0, std::memory_order_relaxed); }

  /// Counts a miss.
  bool is_worth_recording(const Call& call) {
    const RuntimeLock lock;
    if (misses_ < most_misses) return ++misses_ > 0;
    Signature signature;
    describe(call, signature);
    for (const Scalar& number : call.numbers) {
      for (const std::uint64_t part : bits_of(peek(number), complex128, "compile")) signature.add(part);
    }
    const std::uint64_t hash = signature.hash();
    std::uint64_t& seen = seen_[(hash >> 32U) % seen_.size()];
    return std::exchange(seen, seen == hash ? 0 : hash) == hash && ++second_chances_ <= most_entries;
  }

  void add(std::shared_ptr<const Entry> entry) {
    Entries dropped;
    const RuntimeLock lock;
    dropped.reserve(entries_.size() + 1);
    entries_.insert(entries_.begin(), std::move(entry));
    const auto is_alive = [](const auto& each) { return each->is_refused || !each->recording.expired(); };
    const auto end =
        std::min(std::stable_partition(entries_.begin(), entries_.end(), is_alive),
                 entries_.begin() + std::ssize(entries_) - (entries_.size() > most_entries ? 1 : 0));
    std::move(end, entries_.end(), std::back_inserter(dropped));
    entries_.erase(end, entries_.end());
    drop_recordings(dropped);
  }

  void forget() {
    Entries dropped;
    const RuntimeLock lock;
    dropped.swap(entries_);
    drop_recordings(dropped);
    reruns.forget();
  }

  void warn(const Body& body, std::string_view reason) {
    if (body.warn && !has_warned_.exchange(true)) body.warn(reason);
  }

  /// True the first time.
  bool may_retry() { return retries_++ < 1; }

  const std::string name;
  Reruns reruns;

 private:
  static void drop_recordings(const Entries& entries) {
    for (const std::shared_ptr<const Entry>& entry : entries) {
      if (const std::shared_ptr<Recording> recording = entry->recording.lock()) Recording::drop(*recording);
    }
  }

  // These need the RuntimeLock.
  Entries entries_;  ///< The latest is first.
  std::array<std::uint64_t, 64> seen_{};
  std::size_t second_chances_ = 0;

  std::atomic<int> misses_{0};
  std::atomic<int> retries_{0};
  std::atomic<bool> has_warned_{false};
};

Function::Function(std::string name) : state_(std::make_shared<State>(std::move(name))) {}

Verdict Function::replay(const Call& call, Outcome& outcome) const {
  if (Scope::current() != nullptr || Unqueued::is_on()) return Verdict::as_usual;
  Verdict verdict = Verdict::unknown;
  Entry::Values values;
  const bool is_known = state_->find(call, [&](const Match& match) {
    if (match.entry->is_refused) {
      verdict = Verdict::as_usual;
    } else if (!validating() && match.entry->replay(call, match.slots, outcome, values)) {
      verdict = Verdict::replayed;
    }
    return verdict != Verdict::unknown;
  });
  if (is_known) state_->note_hit();
  return verdict;
}

Outcome Function::record(const Call& call, const Body& body) const {
  if (Scope::current() != nullptr || Unqueued::is_on()) return body.run(call.numbers);
  State& state = *state_;
  std::optional<Outcome> checked;
  const auto check = [&](const Match& match) {
    if (!match.entry->is_refused)
      checked = replay_and_check(*match.entry, call, match.slots, body, state.name);
    return checked.has_value();
  };
  if (validating() && state.find(call, check)) {
    state.note_hit();
    return *std::move(checked);
  }
  for (const Array& array : call.arrays) state_of(array);
  if (!state.is_worth_recording(call)) {
    state.warn(
        body,
        "keeps being called with other shapes, integers or captured values, or reads a float that changes");
    return body.run(call.numbers);
  }
  Outcome outcome;
  std::shared_ptr<const Entry> entry;
  {
    RecordedCall recorded(call, body, [&](std::string_view reason) { state.warn(body, reason); });
    outcome = body.run(recorded.variables());
    entry = recorded.finish(outcome, state.name, [&] { return state.may_retry(); });
  }
  if (entry) state.add(std::move(entry));
  return without_variables(std::move(outcome));
}

void Function::rerun(const std::function<void()>& function) const {
  state_->reruns.run(function, state_->name);
}

void Function::forget() const { state_->forget(); }

bool is_on() { return RecordedCall::current() != nullptr; }

void give_up(std::string_view reason) {
  if (Scope* scope = Scope::current()) scope->give_up(reason);
}

bool is_variable(const Scalar& number) {
  const RecordedCall* call = Variables::tag_of(number) != 0 ? RecordedCall::current() : nullptr;
  return call != nullptr && call->find(number).has_value();
}

Scalar peek(const Scalar& number) { return Variables::with_tag(number, 0); }

Scalar pin(const Scalar& number) {
  pin_variable(Variables::tag_of(number));
  return peek(number);
}

Scalar derive(Formula formula, std::span<const Scalar> operands) {
  ShortList<Scalar> constants;
  for (const Scalar& operand : operands) constants.push_back(peek(operand));
  std::optional<Scalar> result;
  try {
    result = peek(formula(constants));
  } catch (...) {
    // The function may go on after the error, which only these values are known to raise.
    for (const Scalar& operand : operands) pin(operand);
    throw;
  }
  if (std::ranges::none_of(operands, is_variable)) return *result;
  return RecordedCall::current()->derive(std::move(formula), operands, *result);
}

}  // namespace trine::recording

namespace trine::detail {

void postpone_recording() {
  if (RecordedCall* call = RecordedCall::current()) call->postpone();
}

void note_assignments() {
  if (RecordedCall* call = RecordedCall::current()) call->note_assignments();
}

}  // namespace trine::detail
