// Storages and the links between them. Everything here needs the RuntimeLock.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "graph/faults.hpp"
#include "graph/node.hpp"
#include "runtime/device_state.hpp"
#include "validation/snapshot.hpp"

namespace trine::detail {

/// A block of device memory, or the pending operation that will fill one.
/// It lives while it has a handle, a pin or a reader.
struct Storage {
  Storage(DeviceState& owner, std::int64_t size) : device(owner), bytes(size) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() { deallocate(); }

  /// May be called in an Unlocked scope by the one thread that fills the storage.
  void allocate(const char* operation);
  void deallocate() noexcept;
  /// Uses someone else's memory, which is shared for good.
  void borrow(void* memory) {
    data = memory;
    borrowed = true;
    exposed = true;
    shares = 1;
  }
  void* address(std::int64_t offset) const { return static_cast<char*>(data) + offset; }
  validation::Block block() const { return {data, bytes, !borrowed}; }
  /// Whether the memory holds the present values, and no work is on its way to change them.
  bool is_current() const { return !producer && !running; }
  /// Whether it is current, and no work is still to read it.
  bool is_idle() const { return is_current() && readers == nullptr && launches == 0; }
  void leave_watch() {
    if (watched_from == nullptr) return;
    if (next_watched != nullptr) next_watched->watched_from = watched_from;
    *std::exchange(watched_from, nullptr) = next_watched;
  }

  DeviceState& device;
  const std::int64_t bytes;
  void* data = nullptr;
  std::optional<Node> producer;
  Faults faults;  ///< Fixed once the producer has run.
  bool borrowed = false;
  std::uint64_t version = 0;         ///< Rises with each write that is called for.
  std::atomic<bool> exposed{false};  ///< Other code can see the memory, or once could.
  /// While other code can see the memory, it has no pending readers. This is lowered without the lock.
  std::atomic<int> shares{0};

  int handles = 0;       ///< Arrays through which users can reach it.
  int pins = 0;          ///< Other references from outside the graph.
  int launches = 0;      ///< Launches that read it and are being queued right now.
  bool running = false;  ///< Its producer is being queued right now.
  Input* readers = nullptr;
  std::uint64_t visit = 0;  ///< The latest walk that saw it.

  // Kept only while the device has streams. There is at most one read for each queue.
  std::shared_ptr<const Milestone> last_write;
  std::vector<std::shared_ptr<const Milestone>> last_reads;

  // Its place in a Watch's list, while it is pending.
  Storage** watched_from = nullptr;
  Storage* next_watched = nullptr;

  // An orphan holds memory that only pending work keeps alive.
  bool orphan = false;
  Storage* older = nullptr;
  Storage* newer = nullptr;
};

/// Elements of a storage.
struct View {
  Storage* storage = nullptr;
  std::int64_t offset = 0;  ///< In bytes.
  Shape shape;
  Shape strides;
  DType dtype = float64;
};

/// All that a gather or a scatter may touch.
inline View whole_of(Storage& storage) { return {&storage, 0, storage.bytes, {1}, uint8}; }

/// Programs rely on a bool being 0 or 1, but other code may store any other byte for true.
inline bool has_loose_bools(const Storage* storage, DType dtype) {
  return dtype == bool_ && storage != nullptr && storage->exposed;
}

/// Whether the two may have a byte in common. Borrowed memory may be part of another storage.
bool may_overlap(const View& a, const View& b);

/// An input that reads the view's storage with these strides, and converts the elements to `as`.
inline Input read_input(const View& view, Shape strides, DType as) {
  return {Input::Source::array, view.dtype, as, view.storage, view.offset, std::move(strides)};
}

/// An input to gather from: at each point, offsets count from where these strides lead.
inline Input table_input(const View& view, Shape strides) {
  return {Input::Source::table, view.dtype, view.dtype, view.storage, view.offset, std::move(strides)};
}

/// Makes `node` the producer of `storage`, and so a reader of its inputs.
void attach_producer(Storage& storage, Node&& node) noexcept;
/// Drops the producer, and whatever only it kept alive.
void detach_producer(Storage& storage) noexcept;
/// Call after lowering `handles` or `pins`: frees the storage if nothing refers to it.
void settle(Storage& storage) noexcept;

/// A number that no storage's `visit` has yet.
std::uint64_t begin_walk();

/// Past this, holding memory for the sake of fusion stops.
constexpr std::int64_t most_orphan_bytes = std::int64_t{64} << 20;
std::int64_t orphan_bytes();
/// Takes the oldest orphan off the list.
Storage& pop_orphan();

/// Keeps a storage alive across an Unlocked scope.
class Pin {
 public:
  explicit Pin(Storage& storage) : storage_(&storage) { ++storage.pins; }
  Pin(Pin&& other) noexcept : storage_(std::exchange(other.storage_, nullptr)) {}
  Pin& operator=(Pin&&) = delete;
  ~Pin() {
    if (storage_ == nullptr) return;
    --storage_->pins;
    settle(*storage_);
  }
  Storage& operator*() const { return *storage_; }

 private:
  Storage* storage_;
};

}  // namespace trine::detail
