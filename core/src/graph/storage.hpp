// Storages and views of them. Everything here needs the RuntimeLock.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "graph/faults.hpp"
#include "graph/node.hpp"
#include "runtime/device_state.hpp"
#include "validation/snapshot.hpp"

namespace trine::detail {

class RuntimeLock;
class Scope;
struct Statement;

/// A block of device memory, or the statement that will fill one. It lives while anything below counts it.
struct Storage : Recycled {
  Storage(DeviceState& owner, std::int64_t size) : device(owner), bytes(size) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  /// Takes a small block that the device has at hand, if it has one.
  bool allocate_quickly() noexcept;
  /// If it is given the lock, it lets go of it meanwhile. No other thread may then know of the storage.
  void allocate(const char* operation, RuntimeLock* lock = nullptr);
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
  bool is_current() const { return producer == nullptr && writers == 0 && launches_writing == 0; }
  /// Whether it is current, and no work is still to read it.
  bool is_idle() const { return is_current() && readers == 0 && launches_reading == 0; }
  /// Whether anything but queued or launched work can still reach it.
  bool is_held() const { return handles > 0 || pins > 0; }

  DeviceState& device;
  const std::int64_t bytes;
  void* data = nullptr;           ///< Until it is exposed, a write may put another block in its place.
  Statement* producer = nullptr;  ///< In the queue.
  Faults faults;                  ///< Fixed once the producer has run.
  std::uint64_t version = 0;      ///< Rises with each write that is called for.
  bool borrowed = false;
  bool retained = false;             ///< Its memory is alive only for the sake of queued statements.
  std::atomic<bool> exposed{false};  ///< Other code can see the memory, or once could.
  /// While other code can see the memory, every statement on it runs at its call. This is lowered without the
  /// lock.
  std::atomic<int> shares{0};

  int handles = 0;  ///< Arrays through which users can reach it.
  int pins = 0;     ///< Other references from outside the queue.
  int readers = 0;  ///< Inputs of queued statements.
  int writers = 0;  ///< Queued statements that change it, other than the producer.
  // Commands that have been planned, and that their device has yet to take.
  int launches_reading = 0;
  int launches_writing = 0;

  /// What one walk over the queue has found out about it.
  struct Notes {
    std::uint64_t walk = 0;
    int reads = 0;
    int surviving_reads = 0;
    int writes = 0;
    int slot = -1;
    bool wanted = false;
    bool overwritten = false;
  };
  /// Blank at first in each walk.
  Notes& notes(std::uint64_t walk) { return notes_.walk == walk ? notes_ : notes_ = {walk}; }

  // Kept only while the device has streams. There is at most one read for each queue.
  std::shared_ptr<const Milestone> last_write;
  std::vector<std::shared_ptr<const Milestone>> last_reads;

  Scope* scope = nullptr;  ///< That of the compiled call which made it, while that call lasts.
  std::uint32_t place_in_scope = 0;

  Storage* next_garbage = nullptr;

 private:
  Notes notes_;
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

/// An input that reads the view's storage with these strides, and converts the elements to `as`.
inline Input read_input(const View& view, const Shape& strides, DType as) {
  return {Input::Source::array, view.dtype, as, view.storage, view.offset, strides};
}

/// An input to gather from: at each point, offsets count from where these strides lead.
inline Input table_input(const View& view, Shape strides) {
  return {Input::Source::table, view.dtype, view.dtype, view.storage, view.offset, std::move(strides)};
}

/// Call it after lowering a count or allocating: frees the storage if nothing refers to it.
void settle(Storage& storage) noexcept;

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
