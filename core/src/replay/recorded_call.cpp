#include "replay/recorded_call.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "graph/evaluate.hpp"
#include "graph/flush.hpp"
#include "graph/variables.hpp"

namespace trine::detail {
namespace {

using std::uint32_t, std::uint64_t;

constexpr std::size_t most_numbers = std::size_t{1} << 18;

/// A variable may outlive its call, so tags are not used again for as long as can be.
uint32_t next_tag() {
  static std::atomic<uint32_t> latest{0};
  const uint32_t tag = ++latest;
  return tag != 0 ? tag : ++latest;
}

uint64_t next_epoch() {
  static std::atomic<uint64_t> latest{0};
  return ++latest;
}

}  // namespace

RecordedCall::RecordedCall(const recording::Call& call, const recording::Body& body, Warn warn)
    : call_(call), body_(body), warn_(std::move(warn)), outer_epoch_(epoch()) {
  for (const Scalar& number : call.numbers) variables_.push_back(add_variable(number));
  const RuntimeLock lock;
  Signature signature;
  describe(call, signature);
  slots_.assign(signature.slots.begin(), signature.slots.end());
  argument_slots_ = slots_.size();
  signature.add_overlaps();
  entry_->words.assign(signature.words.begin(), signature.words.end());
  epoch() = next_epoch();
  recorder = &recorder_;
  begin();
}

RecordedCall::~RecordedCall() {
  epoch() = outer_epoch_;
  RuntimeLock lock;
  abandon(lock);
}

void RecordedCall::stop(RuntimeLock& lock, std::string_view reason) {
  if (!is_on()) return;
  obstacle_ = reason;
  recorder = nullptr;
  finish_shared(lock);
  leave();
}

void RecordedCall::give_up(std::string_view reason) {
  {
    RuntimeLock lock;
    stop(lock, reason);
  }
  warn_(reason);
}

void RecordedCall::postpone() {
  RuntimeLock lock;
  stop(lock, {});
}

void RecordedCall::note_read(Storage& storage, bool is_assumed) {
  if (storage.bytes == 0) return;
  if (storage.scope == this || is_assumed) {
    const Touch touch{&storage, false};
    RuntimeLock lock;
    admit(lock, {&touch, 1}, false);
    if (!is_on()) return;
    evaluate(lock, storage);
    // Values that are the same at every call cannot change what the function does.
    if (const Draft::Buffer* buffer = recorder_.buffer_of(storage); buffer != nullptr && !buffer->varies)
      return;
    if (is_assumed && choose_backups()) return;
  }
  give_up("reads an array's values to the host");
}

bool RecordedCall::choose_backups() {
  // With larger arrays, the copies would cost more than a replay saves.
  constexpr std::int64_t most_bytes = std::int64_t{8} << 20;
  std::int64_t bytes = 0;
  std::vector<bool>& wanted = entry_->needs_backup;
  wanted.resize(slots_.size());
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    wanted[slot] = recorder_.has_written(*slots_[slot].storage);
    bytes += wanted[slot] ? slots_[slot].storage->bytes : 0;
  }
  return bytes <= most_bytes;
}

void RecordedCall::prepare_for_errors() {
  Entry& entry = *entry_;
  // Every replay pays for the copies, so a function that changes nothing but arrays has none.
  entry.restarts_after_error = may_fail_ && (has_assignments_ || !entry.tape.draws.empty());
  if (!entry.restarts_after_error) return;
  for (const Draft::Buffer& buffer : recorder_.draft.buffers) {
    if (!buffer.is_written_before_error) continue;
    entry.needs_backup.resize(slots_.size());
    entry.needs_backup[buffer.slot] = true;
  }
}

void RecordedCall::note_values(Storage& storage, std::int64_t offset, const void* host, std::int64_t bytes) {
  const RuntimeLock lock;
  const Draft::Buffer* buffer = recorder_.buffer_of(storage);
  if (recorder == nullptr || bytes == 0 || buffer == nullptr || !buffer->varies) return;
  const auto* first = static_cast<const char*>(host);
  const auto compare = [expected = std::vector(first, first + bytes)](const Job::Arguments& given) {
    std::vector<char> found(expected.size());
    given.device.download(found.data(), given.address(0), std::ssize(found));
    counters.bytes_downloaded += std::ssize(found);
    if (found != expected) throw WrongAssumption();
  };
  const Touch touch{&storage, false};
  const RoutineBuffer place{storage.data, storage.bytes, offset, false};
  recorder_.add_job(storage.device, {compare}, {&touch, 1}, {&place, 1});
  recorder_.draft.other_bytes += bytes;
  // Another thread may have run some of the writes meanwhile.
  choose_backups();
}

void RecordedCall::note_sharing() { give_up("shares an array's memory with other code"); }

void RecordedCall::review(RuntimeLock& lock) {
  if (recorder == nullptr) return stop(lock, obstacle_);
  if (entry_->tape.numbers.size() > most_numbers) return stop(lock, "is too long to record");
  if (const char* reason = recorder_.obstacle()) stop(lock, reason);
}

void RecordedCall::meet_outer(RuntimeLock& lock, Storage& storage) {
  auto slot = std::ranges::find(slots_, &storage, &Slot::storage);
  if (slot == slots_.end()) {
    if (!body_.has_fixed_captures)
      return stop(lock, "uses an array that it reaches in a way that cannot be watched");
    slot = slots_.insert(slot, {&storage, 0, 0});
  }
  recorder_.add_outer(storage, static_cast<uint32_t>(slot - slots_.begin()), slot->anchor);
}

void RecordedCall::expect_failure(RuntimeLock& lock) {
  if (body_.may_catch) return stop(lock, "may catch an error that depends on an array's values");
  may_fail_ = true;
  // If a replay ends at the failure, the writes before it must have been made.
  if (const std::vector<Storage*> storages = written_outer(); !storages.empty()) flush(lock, {storages});
  recorder_.fix_outer_blocks();
}

Scalar RecordedCall::add_variable(const Scalar& value) {
  const uint32_t tag = next_tag();
  places_[tag] = place_on_tape(Variables::with_tag(value, 0));
  return Variables::with_tag(value, tag);
}

uint32_t RecordedCall::place_on_tape(const Scalar& number) {
  if (const std::optional<uint32_t> place = find(number)) return *place;
  is_pinned_.resize(entry_->tape.numbers.size() + 1);
  entry_->tape.numbers.push_back(Variables::with_tag(number, 0));
  return static_cast<uint32_t>(entry_->tape.numbers.size() - 1);
}

std::optional<uint32_t> RecordedCall::find(const Scalar& number) const {
  const auto found = places_.find(Variables::tag_of(number));
  return found != places_.end() ? std::optional(found->second) : std::nullopt;
}

void RecordedCall::pin(uint32_t tag) noexcept {
  if (const auto found = places_.find(tag); found != places_.end()) is_pinned_[found->second] = true;
}

Scalar RecordedCall::derive(recording::Formula formula, std::span<const Scalar> operands,
                            const Scalar& result) {
  if (entry_->tape.numbers.size() > most_numbers) {
    give_up("is too long to record");
    return result;
  }
  Tape::Derivation derivation{std::move(formula), {}, 0};
  for (const Scalar& operand : operands) derivation.operands.push_back(place_on_tape(operand));
  const Scalar variable = add_variable(result);
  derivation.result = place_on_tape(variable);
  entry_->tape.derivations.push_back(std::move(derivation));
  return variable;
}

uint32_t RecordedCall::parameter_for(uint32_t tag, DType dtype, const ElementBits& bits) {
  const auto found = places_.find(tag);
  if (found == places_.end()) return 0;
  uint32_t& parameter = parameters_[uint64_t{found->second} << 8U | static_cast<unsigned>(dtype)];
  if (parameter != 0) return parameter;
  const RuntimeLock lock;
  const uint32_t first = recorder_.add_parameter(bits[0]);
  if (is_complex(dtype)) recorder_.add_parameter(bits[1]);
  entry_->tape.uses.push_back({found->second, dtype, first});
  return parameter = first;
}

void RecordedCall::note_state(const random::Generator& generator) {
  if (!own_generators_.contains(&generator)) give_up("reads or sets the state of a random generator");
}

void RecordedCall::note_draw(const random::Generator& generator, uint64_t count, Passed& counter,
                             Passed& seed) {
  if (own_generators_.contains(&generator)) return;
  std::vector<Tape::Draws>& all = entry_->tape.draws;
  auto draws = std::ranges::find(all, &generator, &Tape::Draws::generator);
  if (draws == all.end()) {
    if (!body_.has_fixed_captures && std::ranges::count(body_.generators, &generator) == 0)
      return give_up("draws from a generator that it reaches in a way that cannot be watched");
    const RuntimeLock lock;
    const uint32_t first = recorder_.add_parameter(counter.bits[0]);
    recorder_.add_parameter(seed.bits[0]);
    draws = all.insert(draws, {&generator, counter.bits[0], 0, first});
  }
  // A replay takes all its numbers at once, so another thread's must not lie between them.
  was_disturbed_ = was_disturbed_ || counter.bits[0] != draws->first + draws->count;
  draws->count += count;
  counter.parameter = draws->parameter;
  seed.parameter = draws->parameter + 1;
}

std::shared_ptr<const Entry> RecordedCall::finish(const recording::Outcome& outcome, const std::string& name,
                                                  const Retry& may_retry) {
  // The length of a masked value must be read.
  for (const Array& array : outcome.arrays) {
    if (is_on()) state_of(array);
  }
  for (const Scalar& number : outcome.numbers) entry_->numbers.push_back(place_on_tape(number));
  for (uint32_t place = 0; place < is_pinned_.size(); ++place) {
    if (is_pinned_[place]) entry_->tape.pinned.push_back(place);
  }
  entry_->form = outcome.form;
  {
    RuntimeLock lock;
    if (const bool is_kept = conclude(lock, outcome, name, may_retry); obstacle_.empty())
      return is_kept ? entry_ : nullptr;
  }
  warn_(obstacle_);
  auto refusal = std::make_shared<Entry>();
  refusal->words = std::move(entry_->words);
  refusal->is_refused = true;
  return refusal;
}

bool RecordedCall::conclude(RuntimeLock& lock, const recording::Outcome& outcome, const std::string& name,
                            const Retry& may_retry) {
  ShortList<Touch> touches;
  for (const Array& array : outcome.arrays) {
    if (is_on()) touches.push_back({peek(array).storage, false});
  }
  if (is_on()) admit(lock, touches, false);
  if (is_on()) finish_all(lock);
  if (is_on()) review(lock);
  if (!is_on() || was_disturbed_ || recorder_.was_disturbed()) return false;
  recorder_.fix_outer_blocks();

  Signature signature;
  describe(call_, signature);
  const std::span captured = std::span(slots_).subspan(argument_slots_);
  for (const Slot& slot : captured) signature.add(*slot.storage, 0);
  signature.add_overlaps();
  if (const char* reason = describe_results(outcome, signature)) {
    if (!may_retry()) stop(lock, reason);
    return false;
  }
  Draft& draft = recorder_.draft;
  Entry& entry = *entry_;
  // Another thread may have shared an argument meanwhile.
  if (captured.empty() && !std::ranges::equal(entry.words, signature.words)) return false;
  entry.words.assign(signature.words.begin(), signature.words.end());
  entry.has_captures = !captured.empty();
  entry.value_count = draft.values.size();
  entry.is_repeatable = draft.is_repeatable;
  entry.is_written.resize(slots_.size());
  if (!entry.needs_backup.empty()) entry.needs_backup.resize(slots_.size());
  for (const Draft::Buffer& buffer : draft.buffers) {
    if (buffer.role == Draft::Role::outer) entry.is_written[buffer.slot] = buffer.is_written;
  }
  prepare_for_errors();
  draft.other_bytes += entry.tape.bytes();
  recorder = nullptr;
  auto recording =
      std::make_shared<Recording>(std::move(draft), Recording::relations_of(signature.slots), name);
  for (const Slot& slot : captured) recording->captures.emplace_back(*slot.storage);
  entry.recording = Recording::keep(std::move(recording));
  leave();
  return true;
}

const char* RecordedCall::describe_results(const recording::Outcome& outcome, const Signature& signature) {
  Entry& entry = *entry_;
  for (const Array& array : outcome.arrays) {
    const ArrayState& state = peek(array);
    Storage& storage = *state.storage;
    Entry::Result& result = entry.arrays.emplace_back(
        Entry::Result{state, state.writable, state.scalar_kind, false, 0, std::nullopt});
    result.view.storage = nullptr;
    if (const Slot* slot = signature.find(storage)) {
      result.is_outer = true;
      result.slot = static_cast<uint32_t>(slot - signature.slots.data());
      result.view.offset -= slot->anchor;
      const auto argument =
          std::ranges::find(call_.arrays, &storage, [](const Array& each) { return peek(each).storage; });
      if (argument != call_.arrays.end()) result.argument = argument - call_.arrays.begin();
      if (!result.argument && storage.borrowed) return "returns wrapped memory that it captures";
      continue;
    }
    Draft::Buffer* buffer = recorder_.buffer_of(storage);
    if (buffer == nullptr && storage.bytes > 0) return "shares its arrays with another thread while it runs";
    if (buffer != nullptr && buffer->role == Draft::Role::result) {
      result.slot = buffer->slot;
      continue;
    }
    result.slot = static_cast<uint32_t>(entry.new_storages.size());
    entry.new_storages.push_back({&storage.device, storage.bytes});
    if (buffer == nullptr) continue;
    buffer->role = Draft::Role::result;
    buffer->slot = result.slot;
  }
  const auto is_kept = [&](const Storage* storage) {
    const Draft::Buffer* buffer = recorder_.buffer_of(*storage);
    return storage->handles > 0 && (buffer == nullptr || buffer->role != Draft::Role::result);
  };
  return std::ranges::any_of(own_, is_kept) ? "keeps an array that it has made, instead of returning it"
                                            : nullptr;
}

}  // namespace trine::detail
