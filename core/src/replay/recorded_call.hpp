// The scope of a call that is recorded whole, so that later ones need not run the function.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/recorder.hpp"
#include "graph/scope.hpp"
#include "replay/entry.hpp"

namespace trine::detail {

/// Use it with no lock held.
class RecordedCall final : public Scope {
 public:
  using Warn = std::function<void(std::string_view reason)>;
  using Retry = std::function<bool()>;

  RecordedCall(const recording::Call& call, const recording::Body& body, Warn warn);
  RecordedCall(const RecordedCall&) = delete;
  RecordedCall& operator=(const RecordedCall&) = delete;
  ~RecordedCall() override;

  /// This thread's, unless it has given up.
  static RecordedCall* current() { return dynamic_cast<RecordedCall*>(Scope::current()); }

  /// The call's numbers, as variables.
  std::span<const Scalar> variables() const { return variables_; }
  /// The number's place on the tape, if it is a variable.
  std::optional<std::uint32_t> find(const Scalar& number) const;
  Scalar derive(recording::Formula formula, std::span<const Scalar> operands, const Scalar& result);

  /// See `notices.hpp`.
  void postpone();
  void note_assignments() { has_assignments_ = true; }

  /// Runs what is left. Gives null if the next call should try again, which `may_retry` allows for a function
  /// that has kept an array, since it may have been filling a cache.
  std::shared_ptr<const Entry> finish(const recording::Outcome& outcome, const std::string& name,
                                      const Retry& may_retry);

  void note_read(Storage& storage, bool is_assumed) override;
  void note_values(Storage& storage, std::int64_t offset, const void* host, std::int64_t bytes) override;
  void note_sharing() override;
  void give_up(std::string_view reason) override;
  void pin(std::uint32_t tag) noexcept override;
  std::uint32_t parameter_for(std::uint32_t tag, DType dtype, const ElementBits& bits) override;
  void note_new(const random::Generator& generator) override { own_generators_.insert(&generator); }
  void note_state(const random::Generator& generator) override;
  void note_draw(const random::Generator& generator, std::uint64_t count, Passed& counter,
                 Passed& seed) override;

 protected:
  void meet_outer(RuntimeLock& lock, Storage& storage) override;
  void expect_failure(RuntimeLock& lock) override;
  void review(RuntimeLock& lock) override;

 private:
  bool is_on() const { return Scope::current() == this; }
  /// The rest of the call runs as usual.
  void stop(RuntimeLock& lock, std::string_view reason);
  /// Notes the outer storages that have been written so far. Returns false if they are too large to copy.
  bool choose_backups();
  /// Lets a replay that fails start again as usual, if that can be had cheaply.
  void prepare_for_errors();
  Scalar add_variable(const Scalar& value);
  std::uint32_t place_on_tape(const Scalar& number);
  /// Gives the reason why a replay could not leave behind what the function has, or null.
  const char* describe_results(const recording::Outcome& outcome, const Signature& signature);
  /// Returns whether it has kept a recording.
  bool conclude(RuntimeLock& lock, const recording::Outcome& outcome, const std::string& name,
                const Retry& may_retry);

  const recording::Call& call_;
  const recording::Body& body_;
  const Warn warn_;
  const std::uint64_t outer_epoch_;
  const std::shared_ptr<Entry> entry_ = std::make_shared<Entry>();
  Recorder recorder_;
  std::vector<Slot> slots_;  ///< The arguments', and then those of fixed captures.
  std::size_t argument_slots_ = 0;
  std::string obstacle_;
  bool was_disturbed_ = false;
  bool may_fail_ = false;
  bool has_assignments_ = false;

  std::vector<Scalar> variables_;
  std::unordered_map<std::uint32_t, std::uint32_t> places_;      ///< On the tape, by tag.
  std::vector<bool> is_pinned_;                                  ///< For each place.
  std::unordered_map<std::uint64_t, std::uint32_t> parameters_;  ///< By place and dtype.
  std::unordered_set<const random::Generator*> own_generators_;
};

}  // namespace trine::detail
