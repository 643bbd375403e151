#include "graph/scope.hpp"

#include <algorithm>
#include <utility>

#include "graph/evaluate.hpp"
#include "graph/flush.hpp"
#include "graph/recorder.hpp"

namespace trine::detail {

void pin_variable(std::uint32_t variable) noexcept {
  if (Scope* scope = Scope::current()) scope->pin(variable);
}

Passed pass_variable(const Scalar& number, DType dtype, std::string_view operation) {
  const ElementBits bits = bits_of(Variables::with_tag(number, 0), dtype, operation);
  Scope* scope = Scope::current();
  // A kernel that is being traced would keep the bits.
  if (Unqueued::is_on()) pin_variable(Variables::tag_of(number));
  return {bits, scope != nullptr ? scope->parameter_for(Variables::tag_of(number), dtype, bits) : 0};
}

void Scope::abandon(RuntimeLock& lock) noexcept {
  if (current() != this) return;
  recorder = nullptr;
  try {
    finish_shared(lock);
  } catch (const std::exception&) {
    return leave();  // What could not run reports that when it is read.
  }
  leave();
}

void Scope::leave() noexcept {
  if (current() != this) return;
  PerThread<Scope*, Scope>::get() = nullptr;
  recorder = nullptr;
  for (Statement* statement = queue.first; statement != nullptr; statement = statement->next) {
    if (statement->scope == this) statement->scope = nullptr;
  }
  for (Storage* storage : own_) storage->scope = nullptr;
  own_.clear();
  outer_.clear();
}

void Scope::add_own(Storage& storage) {
  own_.push_back(&storage);
  storage.scope = this;
  storage.place_in_scope = static_cast<std::uint32_t>(own_.size() - 1);
}

void Scope::remove_own(Storage& storage) noexcept {
  own_.back()->place_in_scope = storage.place_in_scope;
  own_[storage.place_in_scope] = own_.back();
  own_.pop_back();
  if (recorder != nullptr) recorder->forget(storage);
}

bool Scope::admit(RuntimeLock& lock, Storage& storage, bool writes) {
  if (storage.scope == this || storage.bytes == 0) return true;
  auto found = outer_.find(&storage);
  if (found == outer_.end()) {
    evaluate(lock, storage);
    meet_outer(lock, storage);
    if (current() != this) return false;
    // The queue takes two storages to be independent, so work on ones that overlap must run at its call.
    const auto overlaps = [&](const auto& other) { return blocks_overlap(storage, *other.first); };
    if (storage.exposed && may_defer_shared_ && std::ranges::any_of(outer_, overlaps)) finish_shared(lock);
    found = outer_.emplace(&storage, Outer{Pin(storage), false}).first;
  }
  found->second.is_written = found->second.is_written || writes;
  return true;
}

void Scope::admit(RuntimeLock& lock, const Node& node, Storage& destination, bool is_write) {
  review(lock);
  if (current() != this) return;
  for (const Input& input : node.inputs) {
    if (input.storage != nullptr && !admit(lock, *input.storage, false)) return;
  }
  if (!is_write) {
    add_own(destination);
  } else if (!admit(lock, destination, true)) {
    return;
  }
  if (node.has_check()) expect_failure(lock);
}

void Scope::admit(RuntimeLock& lock, std::span<const Touch> touches, bool may_raise) {
  review(lock);
  if (current() != this) return;
  for (const auto& [storage, writes] : touches) {
    if (!admit(lock, *storage, writes)) return;
  }
  if (may_raise) expect_failure(lock);
}

std::vector<Storage*> Scope::written_outer() const {
  std::vector<Storage*> storages;
  for (const auto& [storage, outer] : outer_) {
    if (outer.is_written && !storage->is_current()) storages.push_back(storage);
  }
  return storages;
}

void Scope::finish_all(RuntimeLock& lock) {
  std::vector<Storage*> storages = written_outer();
  std::vector<Pin> pins;
  for (Storage* storage : own_) {
    if (storage->handles == 0 || storage->is_current()) continue;
    storages.push_back(storage);
    pins.emplace_back(*storage);
  }
  if (!storages.empty()) flush(lock, {storages});
}

void Scope::finish_shared(RuntimeLock& lock) {
  may_defer_shared_ = false;
  if (std::exchange(has_deferred_shared_, false)) finish_all(lock);
}

void Scope::note_sharing() {
  RuntimeLock lock;
  finish_shared(lock);
}

}  // namespace trine::detail
