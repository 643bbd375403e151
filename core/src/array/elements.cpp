#include "array/elements.hpp"

#include <cstring>
#include <utility>

#include <trine/runtime.hpp>

#include "array/state.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {
namespace {

/// An element of a larger result that has never been written to is computed by itself.
constexpr std::int64_t most_bytes_stored_for_a_read = std::int64_t{64} << 20;

/// Validation is there to exercise the backend, so it gets every launch.
[[gnu::always_inline]] inline bool is_in_reach(const View& view) {
  static const bool validates = validating();
  const DeviceState& device = view.storage->device;
  return view.dtype != float16 && device.memory() == TRINE_MEMORY_HOST && !validates;  // STAND-IN
}

/// In bytes. Nothing unless there is one index in range for each axis.
[[gnu::always_inline]] inline std::optional<std::int64_t> offset_of(const View& view,
                                                                    std::span<const Index> indices) {
  if (indices.size() != view.shape.size()) return std::nullopt;
  const std::int64_t* extent = view.shape.begin();
  const std::int64_t* stride = view.strides.begin();
  std::int64_t elements = 0;
  for (const Index& index : indices) {
    const std::int64_t position = index.position() + (index.position() < 0 ? *extent : 0);
    if (position < 0 || position >= *extent++) return std::nullopt;
    elements += position * *stride++;
  }
  return view.offset + elements * itemsize(view.dtype);
}

/// The launches of a current storage have ended, so this waits for nothing.
bool has_failed(const Storage& storage) { return !storage.faults.empty() && storage.faults.any_failed(true); }

template <class Part>
std::uint64_t load(const void* element, std::size_t part = 0) {
  Part value;
  std::memcpy(&value, static_cast<const char*>(element) + part * sizeof value, sizeof value);
  return static_cast<std::uint64_t>(std::int64_t{0} + value);
}

template <class Part>
void store(void* element, const Number& value, std::size_t parts = 1) {
  for (std::size_t part = 0; part < parts; ++part) {
    const auto narrowed = static_cast<Part>(value.bits[part]);
    std::memcpy(static_cast<char*>(element) + part * sizeof narrowed, &narrowed, sizeof narrowed);
  }
}

void store_number(void* element, const Number& value) {
  switch (itemsize(value.dtype)) {
    case 1: return store<std::uint8_t>(element, value);
    case 2: return store<std::uint16_t>(element, value);
    case 4: return store<std::uint32_t>(element, value);
    case 8:
      return value.dtype == complex64 ? store<std::uint32_t>(element, value, 2)
                                      : store<std::uint64_t>(element, value);
    default: return store<std::uint64_t>(element, value, 2);
  }
}

/// It sets the members one by one, since a Number that is built first and then copied stalls the processor.
[[gnu::always_inline]] inline void load_number(const void* element, DType dtype, Number& value) {
  value.dtype = dtype;
  value.bits[1] = 0;
  std::uint64_t& real = value.bits[0];
  switch (dtype) {
    // Other code may have stored any byte for true.
    case bool_: real = load<std::uint8_t>(element) != 0 ? 1 : 0; break;
    case int8: real = load<std::int8_t>(element); break;
    case int16: real = load<std::int16_t>(element); break;
    case int32: real = load<std::int32_t>(element); break;
    case uint8: real = load<std::uint8_t>(element); break;
    case uint16: real = load<std::uint16_t>(element); break;
    case uint32:
    case float32: real = load<std::uint32_t>(element); break;
    case complex64: value.bits = {load<std::uint32_t>(element), load<std::uint32_t>(element, 1)}; break;
    case complex128: value.bits = {load<std::int64_t>(element), load<std::int64_t>(element, 1)}; break;
    default: real = load<std::int64_t>(element);
  }
}

}  // namespace

Number number_at(const void* element, DType dtype) {
  Number value;
  load_number(element, dtype, value);
  return value;
}

bool read_element(const Array& x, std::span<const Index> indices, Number& value) {
  const View& view = state_of(x);
  const std::optional<std::int64_t> offset = is_in_reach(view) ? offset_of(view, indices) : std::nullopt;
  if (!offset) return false;
  const Storage& storage = *view.storage;
  // Another thread may write between the evaluation and the read.
  while (true) {
    {
      const RuntimeLock lock;
      if (storage.is_current()) {
        if (has_failed(storage)) return false;
        load_number(storage.address(*offset), view.dtype, value);
        return true;
      }
      if (storage.version == 0 && storage.bytes > most_bytes_stored_for_a_read) return false;
    }
    eval(x);
  }
}

std::optional<Number> current_value(const Array& x) {
  const View& view = state_of(x);
  if (!is_in_reach(view)) return std::nullopt;
  const RuntimeLock lock;
  if (!view.storage->is_current() || has_failed(*view.storage)) return std::nullopt;
  return number_at(view.storage->address(view.offset), view.dtype);
}

bool write_element(const Array& x, std::span<const Index> indices, const Number& value) {
  const ArrayState& state = state_of(x);
  const std::optional<std::int64_t> offset =
      state.writable && is_in_reach(state) ? offset_of(state, indices) : std::nullopt;
  if (!offset) return false;
  Storage& storage = *state.storage;
  const RuntimeLock lock;
  if (!storage.is_idle() || has_failed(storage)) return false;
  ++storage.version;
  store_number(storage.address(*offset), value);
  return true;
}

Array array_of(const Number& value, Device device) {
  // By way of a Scalar, a thread that flushes subnormals would lose those of float32.
  Input input;
  input.dtype = input.as = value.dtype;
  input.bits = value.bits;
  Node node("scalar", pass_through, value.dtype, {Shape(), Shape()});
  node.inputs.push_back(std::move(input));
  return make_pending(std::move(node), Access::state(device));
}

}  // namespace trine::detail
