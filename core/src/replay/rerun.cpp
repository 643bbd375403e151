#include "replay/rerun.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include <trine/error.hpp>

#include "graph/flush.hpp"
#include "graph/recorder.hpp"
#include "graph/scope.hpp"
#include "replay/replay.hpp"

namespace trine::detail {
namespace {

using std::uint32_t, std::uint64_t;

constexpr std::size_t most_flushes = 256;

uint64_t packed(auto... bytes) {
  uint64_t word = 0;
  ((word = word << 8U | static_cast<std::uint8_t>(bytes)), ...);
  return word;
}

}  // namespace

class Reruns::Call final : public Scope {
 public:
  Call(Reruns& known, const std::string& name) : known_(known), name_(name) {
    RuntimeLock lock;
    // Earlier work on the same arrays, such as a total for a log, would have to be planned together with
    // ours.
    if (queue.size > 0) flush_if_possible(lock, {{}, Demand::Writes::own, Demand::Wish::small});
    begin();
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() override {
    RuntimeLock lock;
    abandon(lock);
  }

  void finish() {
    RuntimeLock lock;
    finish_all(lock);
    leave();
  }

  bool meet(RuntimeLock& lock, const Demand& demand) override {
    // A longer call would only push its own first recordings out.
    if (is_meeting_ || validating() || ++flushes_ > most_flushes / 2) return false;
    Description described;
    if (!describe(demand, described)) return false;
    if (const std::shared_ptr<const Flush> known = known_.find(described.signature)) {
      if (const std::shared_ptr<Recording> recording = known->recording.lock())
        return replay(lock, *recording, *known, described);
    }
    record(lock, demand, described, described.signature.hash());
    return true;
  }

 private:
  struct Description {
    Signature signature;
    ShortList<Statement*> statements;
    ShortList<uint64_t> values{0};  ///< The scalars, in order.
  };

  static void describe(const Statement& statement, Description& described) {
    Signature& signature = described.signature;
    const Node& node = statement.node;
    signature.add(node.subprogram ? node.subprogram->number : std::bit_cast<uint64_t>(node.lower));
    signature.add(packed(node.dtype, node.result, node.reduces, statement.destination.store,
                         node.domain.extents.size(), node.join ? node.join->axis + 1 : 0)
                      << 16U |
                  node.inputs.size());
    signature.add(node.domain.extents);
    if (node.domain.order.size() > 1) signature.add(node.domain.order);
    if (node.reduces) signature.add(node.domain.reduced);
    if (node.join) signature.add(node.join->ends);
    signature.add(statement.storage(), statement.destination.offset);
    // A definition's follow from its domain.
    if (statement.is_write()) signature.add(statement.destination.strides);
    for (const Input& input : node.inputs) {
      signature.add(packed(input.source, input.dtype, input.as, input.strides.size()));
      if (input.source == Input::Source::scalar) {
        described.values.push_back(input.bits[0]);
        if (input.dtype >= complex64) described.values.push_back(input.bits[1]);
        continue;
      }
      signature.add(input.strides);
      if (input.storage == nullptr) {
        signature.add(static_cast<uint64_t>(input.offset));
      } else {
        signature.add(*input.storage, input.offset);
        ++input.storage->notes(signature.walk()).reads;
      }
    }
    if (statement.is_write()) ++statement.storage().notes(signature.walk()).writes;
  }

  /// Returns false if the work has checks or loops, or is entangled with work from outside the scope.
  bool describe(const Demand& demand, Description& described) {
    Signature& signature = described.signature;
    if (demand.last != queue.latest_number) return false;
    constexpr std::size_t usual_words_each = 16;
    const auto queued = static_cast<std::size_t>(queue.size);
    signature.words.reserve(usual_words_each * queued);
    signature.slots.reserve(2 * queued);
    described.statements.reserve(queued);
    described.values.reserve(queued);
    for (Statement* statement = queue.first; statement != nullptr; statement = statement->next) {
      if (statement->scope != this) {
        if (statement->is_write() && demand.writes != Demand::Writes::needed) return false;
        continue;
      }
      if (statement->may_fail || statement->loops || statement->runs_at_call || statement->is_launching)
        return false;
      described.statements.push_back(statement);
      describe(*statement, described);
    }
    for (const Slot& slot : signature.slots) {
      const Storage& storage = *slot.storage;
      const Storage::Notes& notes = slot.storage->notes(signature.walk());
      const bool is_fixed = storage.data != nullptr && notes.writes == 0;
      if (storage.writers != notes.writes || storage.launches_writing > 0 ||
          storage.faults.may_have_failed() ||
          (storage.producer != nullptr && storage.producer->scope != this) ||
          (!is_fixed && (storage.readers != notes.reads || storage.launches_reading > 0)))
        return false;
      signature.add(static_cast<uint64_t>(storage.bytes) << 2U | (storage.data != nullptr ? 2U : 0U) |
                    (storage.is_held() ? 1U : 0U));
    }
    // Their order does not matter, and a hash table has given it.
    ShortList<uint64_t> wanted;
    for (Storage* storage : demand.storages) {
      const Slot* slot = signature.find(*storage);
      if (slot == nullptr && !storage->is_current()) return false;
      if (slot != nullptr) wanted.push_back(static_cast<uint64_t>(slot - signature.slots.data()));
    }
    std::ranges::sort(wanted);
    signature.words.insert(signature.words.end(), wanted.begin(), wanted.end());
    signature.add(wanted.size() << 32U |
                  packed(demand.writes, demand.wish, demand.may_widen, demand.may_leave_last));
    signature.add_overlaps();
    return !described.statements.empty();
  }

  static bool replay(RuntimeLock& lock, Recording& recording, const Flush& known,
                     const Description& described) {
    if (!recording.make_ready(nullptr)) return false;
    const std::span<const Slot> slots = described.signature.slots;
    ShortList<Storage*> results;
    results.reserve(known.results.size());
    for (const uint32_t slot : known.results) results.push_back(slots[slot].storage);
    std::optional<Replay> replay;
    try {
      replay.emplace(recording, slots, results);
    } catch (const std::exception&) {
      // The planner needs less memory at a time, and knows what to do if that is short too.
      for (Storage* result : results) result->deallocate();
      return false;
    }
    std::ranges::copy(described.values, replay->values().begin());
    replay->reserve();
    // A statement takes only earlier ones with it.
    for (std::size_t place = 0; place < known.leaves.size(); ++place) {
      if (known.leaves[place]) dequeue(*described.statements[place]);
    }
    replay->run(lock, false);
    return true;
  }

  void record(RuntimeLock& lock, const Demand& demand, const Description& described, uint64_t hash) {
    const std::span<const Slot> slots = described.signature.slots;
    Recorder recording;
    std::vector<uint64_t> numbers;
    for (Statement* statement : described.statements) {
      numbers.push_back(statement->number);
      for (Input& input : statement->node.inputs) {
        if (input.source != Input::Source::scalar) continue;
        input.parameter = recording.add_parameter(input.bits[0]);
        if (input.dtype >= complex64) recording.add_parameter(input.bits[1]);
      }
    }
    // Storages that have blocks must keep them, and the others are looked for afterwards.
    std::vector<Pin> pins;
    std::unordered_map<const Storage*, uint32_t> pending;
    for (uint32_t slot = 0; slot < slots.size(); ++slot) {
      Storage& storage = *slots[slot].storage;
      if (storage.producer != nullptr) {
        pending.emplace(&storage, slot);
      } else {
        recording.add_outer(*pins.emplace_back(storage), slot, slots[slot].anchor);
      }
    }
    std::vector<Recording::Relation> relations = Recording::relations_of(slots);
    flush_into(recording, lock, demand);
    recording.fix_outer_blocks();
    if (recording.obstacle() != nullptr || recording.was_disturbed()) return;

    auto known = std::make_shared<Flush>();
    known->words.assign(described.signature.words.begin(), described.signature.words.end());
    known->leaves.assign(numbers.size(), true);
    for (const Statement* statement = queue.first; statement != nullptr; statement = statement->next) {
      if (statement->scope != this) continue;
      known->leaves[std::ranges::lower_bound(numbers, statement->number) - numbers.begin()] = false;
    }
    for (const Storage* storage : own_) {
      const auto found = pending.find(storage);
      if (found == pending.end() || storage->data == nullptr) continue;
      Draft::Buffer* buffer = recording.buffer_of(*storage);
      if (buffer == nullptr) return;
      buffer->role = Draft::Role::result;
      buffer->slot = static_cast<uint32_t>(known->results.size());
      known->results.push_back(found->second);
    }
    if (known_.flushes_.size() >= most_flushes) known_.forget();
    known->recording =
        Recording::keep(std::make_shared<Recording>(std::move(recording.draft), std::move(relations), name_));
    std::shared_ptr<const Flush>& place = known_.flushes_[hash];
    if (const std::shared_ptr<Recording> old = place ? place->recording.lock() : nullptr)
      Recording::drop(*old);
    known_.latest_ = place = std::move(known);
  }

  void flush_into(Recorder& recording, RuntimeLock& lock, const Demand& demand) {
    recorder = &recording;
    is_meeting_ = true;
    const auto restore = [&] {
      recorder = nullptr;
      is_meeting_ = false;
    };
    try {
      flush(lock, demand);
    } catch (...) {
      restore();
      throw;
    }
    restore();
  }

  Reruns& known_;
  const std::string& name_;
  bool is_meeting_ = false;
  std::size_t flushes_ = 0;
};

void Reruns::run(const std::function<void()>& function, const std::string& name) {
  if (Scope::current() != nullptr || Unqueued::is_on()) return function();
  Call call(*this, name);
  function();
  call.finish();
}

std::shared_ptr<const Reruns::Flush> Reruns::find(const Signature& signature) {
  const auto matches = [&](const Flush& flush) { return std::ranges::equal(flush.words, signature.words); };
  if (latest_ && matches(*latest_)) return latest_;
  const auto found = flushes_.find(signature.hash());
  return found != flushes_.end() && matches(*found->second) ? latest_ = found->second : nullptr;
}

void Reruns::forget() {
  latest_.reset();
  for (const auto& [hash, known] : std::exchange(flushes_, {})) {
    if (const std::shared_ptr<Recording> recording = known->recording.lock()) Recording::drop(*recording);
  }
}

}  // namespace trine::detail
