#include "array/exports.hpp"

#include <map>
#include <utility>

#include <trine/sharing.hpp>

#include "graph/evaluate.hpp"
#include "graph/scope.hpp"

namespace trine::detail {
namespace {

/// The deleter by whose type `keep_alive` marks an owner.
struct KeepAlive {
  std::shared_ptr<const void> owner;
  void operator()(const void* /*kept*/) { owner.reset(); }
};

/// By device, and then by the address at which their storage begins.
using Exports = std::multimap<std::pair<std::uintptr_t, std::uintptr_t>, const Array*>;

Exports::key_type key_for(const DeviceState& device, const void* address) {
  return {reinterpret_cast<std::uintptr_t>(&device), reinterpret_cast<std::uintptr_t>(address)};
}

/// Needs the RuntimeLock. It is never destroyed, since an owner may be dropped during the exit.
Exports& exports() {
  static auto* const listed = new Exports;
  return *listed;
}

class Export {
 public:
  explicit Export(Array array) : array_(std::move(array)) {
    Storage& storage = *state_of(array_).storage;
    RuntimeLock lock;
    begin_sharing(lock, storage);
  }
  Export(const Export&) = delete;
  Export& operator=(const Export&) = delete;
  ~Export() {
    const RuntimeLock lock;
    if (entry_) exports().erase(*entry_);
    --Access::state(array_)->storage->shares;
  }

  void list() {
    const Storage& storage = *state_of(array_).storage;
    const RuntimeLock lock;
    entry_ = exports().emplace(key_for(storage.device, storage.data), &array_);
  }

 private:
  Array array_;
  std::optional<Exports::iterator> entry_;
};

/// The exported array whose storage holds these bytes, or a handle to nothing.
Array find_export(const DeviceState& device, const void* lowest, std::int64_t bytes) {
  const RuntimeLock lock;
  const Exports::key_type key = key_for(device, lowest);
  auto entry = exports().upper_bound(key);
  if (entry == exports().begin() || (--entry)->first.first != key.first) return {};
  const auto available = static_cast<std::uintptr_t>(state_of(*entry->second).storage->bytes);
  return key.second - entry->first.second + static_cast<std::uintptr_t>(bytes) <= available ? *entry->second
                                                                                            : Array();
}

}  // namespace

std::shared_ptr<const void> keep_alive(std::shared_ptr<const void> owner) {
  const void* const kept = owner.get();
  return {kept, KeepAlive{std::move(owner)}};
}

bool only_keeps_alive(const std::shared_ptr<const void>& owner) {
  return std::get_deleter<KeepAlive>(owner) != nullptr;
}

std::shared_ptr<const void> export_array(const Array& array) {
  if (Scope* scope = Scope::current()) scope->note_sharing();
  const auto made = std::make_shared<Export>(array);
  // Any other owner may not keep the memory alive, and so cannot stand in for one that does.
  if (const ArrayState& state = state_of(array); !state.storage->borrowed || only_keeps_alive(state.owner))
    made->list();
  return keep_alive(made);
}

std::optional<Array> view_of_export(const DeviceState& device, const void* lowest, std::int64_t bytes,
                                    View view, bool writable) {
  const Array base = find_export(device, lowest, bytes);
  if (Access::state(base) == nullptr) return std::nullopt;
  const ArrayState& state = state_of(base);
  view.storage = state.storage;
  view.offset += static_cast<const char*>(lowest) - static_cast<const char*>(state.storage->data);
  if (view.offset % itemsize(view.dtype) != 0) return std::nullopt;
  // The listed array may be a read-only view of a storage that others can write, so `make_view` will not do.
  Array array = make_handle(std::move(view), writable, state.owner);
  const RuntimeLock lock;
  ++state.storage->handles;
  return array;
}

}  // namespace trine::detail
