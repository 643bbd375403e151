// The bridge between the public handles and the queue of statements.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include <trine/array.hpp>

#include "graph/storage.hpp"

namespace trine::detail {

/// See "array/scalars.hpp".
enum class ScalarKind : std::uint8_t { none, result, element };

/// See "ops/masks.hpp".
struct MaskFacts;

/// A view that counts as one handle of its storage. Never destroy one with the RuntimeLock held or Unlocked.
class ArrayState : public View {
 public:
  ArrayState(View&& view, bool can_write, std::shared_ptr<const void> lender,
             ScalarKind kind = ScalarKind::none)
      : View(std::move(view)), writable(can_write), scalar_kind(kind), owner(std::move(lender)) {}
  /// The result of a node. It has no storage yet.
  ArrayState(const Node& node, const Shape& over_domain, bool keepdims);
  ArrayState(const ArrayState&) = delete;
  ArrayState& operator=(const ArrayState&) = delete;
  ~ArrayState();

  // Only `as_scalar` changes these two, and only while nobody else has the state.
  bool writable = true;
  ScalarKind scalar_kind = ScalarKind::none;
  /// Of borrowed memory. It is here and not in the storage so that its deleter runs outside the lock.
  const std::shared_ptr<const void> owner;
  /// Whether this is a DeferredState that has not been resolved.
  std::atomic<bool> deferred{false};
  /// Needs the RuntimeLock, but must be dropped without it.
  mutable std::shared_ptr<MaskFacts> mask_facts;
};

/// A writable array of one axis whose length is not known yet, such as `x[mask]`. It has no storage, shape or
/// strides until `state_of` resolves it, and is an ordinary array from then on.
class DeferredState : public ArrayState {
 public:
  DeferredState(DType type, DeviceState& place)
      : ArrayState({nullptr, 0, {}, {}, type}, true, nullptr), device(place) {
    deferred.store(true, std::memory_order_relaxed);
  }
  virtual ~DeferredState() = default;

  /// Any number of threads may call it at once.
  virtual void resolve() = 0;
  /// A copy in another dtype that is deferred too, if there can be one.
  virtual std::optional<Array> cast(DType type) = 0;

  DeviceState& device;

 protected:
  /// Becomes another handle of this view. Needs the RuntimeLock.
  void become(const View& view);
};

/// The private parts of the public classes.
struct Access {
  static Array array(std::shared_ptr<const ArrayState> state) {
    Array result;
    result.state_.swap(state);
    return result;
  }
  static const std::shared_ptr<const ArrayState>& state(const Array& array) { return array.state_; }
  static Device device(DeviceState& state) { return Device(&state); }
  static DeviceState& state(Device device) { return *device.state_; }
  static Array& array(Selector& selector) { return selector.array_; }
  static const std::optional<Index>& index(const Selector& selector) { return selector.index_; }
  static Array& array(Operand& operand) { return operand.array_; }
  static const std::optional<Scalar>& scalar(const Operand& operand) { return operand.scalar_; }
};

/// A handle with a state that is made of these arguments. The caller counts it in its storage.
template <class... Arguments>
Array make_handle(Arguments&&... arguments) {
  return Access::array(std::allocate_shared<ArrayState>(RecyclingAllocator<ArrayState>(),
                                                        std::forward<Arguments>(arguments)...));
}

[[noreturn]] void fail_for_nothing();

/// The state as it is: its storage, offset, shape and strides may not be there yet. Throws ValueError for a
/// handle to nothing.
inline const ArrayState& peek(const Array& array) {
  const ArrayState* state = Access::state(array).get();
  if (state == nullptr) fail_for_nothing();
  return *state;
}

/// Null unless the array is deferred.
inline DeferredState* deferred_of(const Array& array) {
  const ArrayState& state = peek(array);
  if (!state.deferred.load(std::memory_order_acquire)) [[likely]]
    return nullptr;
  return static_cast<DeferredState*>(const_cast<ArrayState*>(&state));
}

/// Resolves a deferred array, which takes the RuntimeLock and waits for the device. So the first call on a
/// user's array must be made with the lock neither held nor Unlocked.
inline const ArrayState& state_of(const Array& array) {
  if (DeferredState* deferred = deferred_of(array)) deferred->resolve();
  return *Access::state(array);
}

/// Lets go of an argument now. Left alone it would live to the end of the caller's statement,
/// and look like a result that someone still wants.
inline Array consume(Array& argument) { return std::move(argument); }

/// The first handle of a storage that no other thread can see yet.
Array adopt(std::unique_ptr<Storage> storage, View&& view, bool writable = true,
            std::shared_ptr<const void> owner = nullptr);

/// The elements that a subscript picks. Throws IndexError.
View subscripted(const View& old, std::span<const Index> indices);

/// Another view of `base`'s storage.
Array make_view(const Array& base, View view, bool writable = true);

/// A new array of unset elements, laid out in this order.
Array make_stored(const Shape& shape, const Shape& order, DType dtype, DeviceState& device,
                  const char* operation);

/// The result of a node, to be computed when it is needed. With `keepdims`, reduced axes stay, with extent 1.
Array make_pending(Node&& node, DeviceState& device, bool keepdims = false);

/// A pending row-major array of one value.
Array make_filled(const Shape& shape, const Scalar& value, DType dtype, DeviceState& device,
                  const char* operation);

/// The array's elements, seen in this shape. Throws ShapeError if they do not broadcast to it.
View broadcast_view(const Array& array, const Shape& shape, const char* operation);

/// An input that reads the array, broadcast to `shape`.
inline Input broadcast_input(const Array& array, const Shape& shape, DType as, const char* operation) {
  const View& view = state_of(array);
  if (view.shape == shape) return read_input(view, view.strides, as);
  return read_input(view, broadcast_strides(view.shape, view.strides, shape, operation), as);
}

/// Throws DeviceError unless the two are on one device.
void require_same_device(const Array& a, const Array& b, const char* operation);

/// A copy in this dtype and memory order.
Array convert(const Array& array, DType dtype, Shape order, const char* operation);

/// The array itself if it has this dtype, and otherwise a cast.
Array in_dtype(Array array, DType dtype);

/// A view of the array's bits as another dtype of the same size. It stores the array.
Array reinterpret(Array array, DType dtype);

/// The order of an array's axes in memory. Those that repeat an element stay in their places.
Shape order_of(const Array& array);

}  // namespace trine::detail
