#include "replay/entry.hpp"

#include <algorithm>
#include <utility>

#include <trine/error.hpp>

#include "graph/evaluate.hpp"
#include "graph/flush.hpp"
#include "replay/backup.hpp"
#include "replay/replay.hpp"

namespace trine::detail {

void describe(const recording::Call& call, Signature& signature) {
  signature.add(call.arrays.size() << 42U | call.numbers.size() << 21U | call.plain.size());
  for (const Array& array : call.arrays) {
    const ArrayState& state = peek(array);
    signature.add(*state.storage, state.offset);
    // A write to all of a storage may replace its block.
    const bool covers = element_count(state.shape) * itemsize(state.dtype) == state.storage->bytes;
    signature.add(state.shape.size() << 16U | static_cast<unsigned>(state.dtype) << 8U |
                  static_cast<unsigned>(state.scalar_kind) << 3U | (state.storage->shares > 0 ? 4U : 0U) |
                  (state.writable ? 2U : 0U) | (covers ? 1U : 0U));
    signature.add(state.shape);
    signature.add(state.strides);
  }
  for (const Scalar& number : call.numbers) signature.add(static_cast<std::uint64_t>(number.dtype()));
  for (const std::uint64_t word : call.plain) signature.add(word);
}

bool Entry::replay(const recording::Call& call, std::span<const Slot> slots, recording::Outcome& outcome,
                   Values& values) const {
  std::optional<Backup> backup;
  try {
    if (!needs_backup.empty()) backup.emplace(call.arrays, slots, needs_backup);
  } catch (const MemoryError&) {
    return false;  // The function itself needs no copies.
  }
  bool has_begun = false;
  try {
    return run(call, slots, outcome, values, has_begun);
  } catch (const WrongAssumption&) {
    const RuntimeLock lock;
    if (const std::shared_ptr<Recording> held = recording.lock()) Recording::drop(*held);
  } catch (const BackendError&) {
    throw;  // A device that has failed cannot put the arrays back.
  } catch (const MemoryError&) {
    throw;  // It may come after writes that have no backup.
  } catch (const Error&) {
    if (!has_begun || !restarts_after_error) throw;
  }
  if (backup) backup->restore();
  tape.undo_draws(values);
  return false;
}

bool Entry::run(const recording::Call& call, std::span<const Slot> slots, recording::Outcome& outcome,
                Values& values, bool& has_begun) const {
  ShortList<Scalar> played;
  values.assign(value_count, 0);
  if (!tape.play(call.numbers, played, values)) return false;
  // A handle cannot be dropped under the lock, so these have no storage until nothing more can go wrong.
  std::vector<Array> handles = std::move(outcome.arrays);  // For its capacity.
  handles.clear();
  handles.reserve(arrays.size());
  for (const Result& result : arrays) {
    handles.push_back(make_handle(View(result.view), result.writable,
                                  result.argument ? peek(call.arrays[*result.argument]).owner : nullptr,
                                  result.scalar_kind));
  }
  {
    RuntimeLock lock;
    const std::shared_ptr<Recording> held = recording.lock();
    if (!held || !held->make_ready(&lock)) return false;
    ShortList<Pin> pins;
    ShortList<Storage*> results;
    pins.reserve(new_storages.size());
    for (const auto& [device, bytes] : new_storages)
      results.push_back(&*pins.emplace_back(*new Storage(*device, bytes)));
    bound_retained(lock);
    std::optional<Replay> replay;
    try {
      replay.emplace(*held, slots, results);
    } catch (const MemoryError&) {
      return false;  // The function itself needs less memory at a time.
    }
    make_ready(lock, replay->outer_touches());
    if (!replay->is_possible()) return false;
    tape.draw(values);
    has_begun = true;
    std::ranges::copy(values, replay->values().begin());
    replay->reserve();
    replay->run(lock, true);
    for (std::size_t place = 0; place < arrays.size(); ++place) {
      const Result& result = arrays[place];
      auto& state = const_cast<ArrayState&>(peek(handles[place]));
      state.storage = result.is_outer ? slots[result.slot].storage : results[result.slot];
      state.offset += result.is_outer ? slots[result.slot].anchor : 0;
      ++state.storage->handles;
    }
  }
  outcome.arrays = std::move(handles);
  outcome.numbers.clear();
  for (const std::uint32_t number : numbers) outcome.numbers.push_back(played[number]);
  outcome.form = form;
  return true;
}

}  // namespace trine::detail
