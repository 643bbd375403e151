#include "array/transfer.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include <trine/creation.hpp>
#include <trine/manipulation.hpp>
#include <trine/recording.hpp>
#include <trine/runtime.hpp>

#include "array/launch.hpp"
#include "array/state.hpp"
#include "base/fail.hpp"
#include "graph/evaluate.hpp"
#include "graph/ordering.hpp"
#include "graph/recorder.hpp"
#include "graph/scope.hpp"
#include "runtime/counters.hpp"
#include "runtime/host_pool.hpp"
#include "runtime/profile.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine {
namespace detail {
namespace {

constexpr std::int64_t piece_bytes = std::int64_t{4} << 20;

std::int64_t byte_count(const Array& array) { return array.size() * itemsize(array.dtype()); }

void upload(const Array& array, std::int64_t offset, const void* host, std::int64_t bytes) {
  if (bytes == 0) return;
  Storage& storage = *state_of(array).storage;
  const Touch touch{&storage, true};
  RuntimeLock lock;
  if (storage.scope != nullptr && storage.scope->recorder != nullptr)
    storage.scope->recorder->add_upload(storage, offset, host, bytes);
  const Unlocked unlocked(lock);
  // Both copies have ended when they return, so nothing need wait for them.
  wait_for_turn(storage.device, {&touch, 1});
  profiled(
      storage.device, Activity::copy, [&] { return std::pair("copy from the host", bytes); },
      [&] { storage.device.upload(storage.address(offset), host, bytes); });
  counters.bytes_uploaded += bytes;
}

void fetch(const View& view, std::int64_t offset, void* host, std::int64_t bytes) {
  const Touch touch{view.storage, false};
  RuntimeLock lock;
  make_ready(lock, {&touch, 1});
  const Reservation reservation({&touch, 1});
  const Unlocked unlocked(lock);
  view.storage->faults.raise_if_failed();
  if (bytes == 0) return;
  DeviceState& device = view.storage->device;
  wait_for_turn(device, {&touch, 1});
  profiled(
      device, Activity::copy, [&] { return std::pair("copy to the host", bytes); },
      [&] { device.download(host, view.storage->address(view.offset + offset), bytes); });
  counters.bytes_downloaded += bytes;
}

void download(const Array& array, std::int64_t offset, void* host, std::int64_t bytes) {
  const View& view = state_of(array);
  if (Scope* scope = Scope::current()) scope->note_read(*view.storage, Assuming::is_on());
  fetch(view, offset, host, bytes);
  if (Scope* scope = Scope::current()) scope->note_values(*view.storage, view.offset + offset, host, bytes);
}

/// The array itself if it lies in row-major order with this dtype, and otherwise such a copy; evaluated.
Array packed(const Array& array, DType dtype) {
  const bool ready = array.dtype() == dtype && !has_loose_bools(state_of(array).storage, dtype) &&
                     is_row_major(array.shape(), array.strides());
  Array result = ready ? array : convert(array, dtype, row_major_order(array.shape().size()), "copy_to_host");
  eval(result);
  return result;
}

template <class Move>
void for_each_piece(std::int64_t bytes, const Move& move) {
  const auto buffer =
      std::make_unique_for_overwrite<char[]>(static_cast<std::size_t>(std::min(bytes, piece_bytes)));
  for (std::int64_t offset = 0; offset < bytes; offset += piece_bytes) {
    move(offset, buffer.get(), std::min(piece_bytes, bytes - offset));
  }
}

}  // namespace

void* settled_address(const Array& array) {
  recording::give_up("reads an array's values to the host");
  const View& view = state_of(array);
  const BackendScope scope;
  view.storage->faults.raise_if_failed();
  view.storage->device.synchronize_all();
  return view.storage->address(view.offset);
}

void check_on_host(const Array& number, std::function<void(const Scalar&)> judge, const char* operation) {
  const DType dtype = computed_in(number.dtype());
  const ArrayUse use{packed(number, dtype), false};
  const auto action = [judge = std::move(judge), dtype](const Job::Arguments& given) {
    std::array<char, sizeof(ElementBits)> element{};
    given.device.download(element.data(), given.address(0), itemsize(dtype));
    counters.bytes_downloaded += itemsize(dtype);
    judge(scalar_at(element.data(), dtype));
  };
  run_job(state_of(number).storage->device, {&use, 1}, operation, {.action = action, .may_raise = true});
}

void upload_in_pieces(const Array& array, const Piece& supply) {
  for_each_piece(byte_count(array), [&](std::int64_t offset, char* buffer, std::int64_t count) {
    supply(buffer, count);
    // Programs rely on a bool being 0 or 1, and foreign data may use any other byte for true.
    if (array.dtype() == bool_)
      std::transform(buffer, buffer + count, buffer, [](char byte) { return byte != 0; });
    upload(array, offset, buffer, count);
  });
}

void download_in_pieces(const Array& array, const Piece& receive) {
  const Array source = packed(array, array.dtype());
  for_each_piece(byte_count(source), [&](std::int64_t offset, char* buffer, std::int64_t count) {
    download(source, offset, buffer, count);
    receive(buffer, count);
  });
}

}  // namespace detail

using namespace detail;

Array from_host(const void* elements, const Shape& shape, DType dtype, Device device) {
  Array array = make_stored(shape, row_major_order(shape.size()), dtype, Access::state(device), "asarray");
  if (elements == nullptr && array.size() > 0)
    fail<ValueError>("asarray: a null pointer for shape {}", to_string(shape));
  if (dtype == bool_) {
    upload_in_pieces(array,
                     [next = static_cast<const char*>(elements)](char* bytes, std::int64_t count) mutable {
                       std::memcpy(bytes, std::exchange(next, next + count), static_cast<std::size_t>(count));
                     });
  } else {
    upload(array, 0, elements, byte_count(array));
  }
  return array;
}

void Array::copy_to_host(void* destination, std::int64_t count, DType dtype) const {
  if (count != size())
    fail<ShapeError>("copy_to_host: room for {} elements, but shape {}", count, to_string(shape()));
  if (destination == nullptr && count > 0)
    throw ValueError("copy_to_host: the destination is a null pointer");
  const Array source = packed(*this, dtype);
  download(source, 0, destination, byte_count(source));
}

void Array::read_item(void* destination, DType dtype) const {
  if (size() != 1) fail<ShapeError>("item: shape {} does not have exactly one element", to_string(shape()));
  require_castable(this->dtype(), dtype, "item");
  std::array<char, sizeof(ElementBits)> element{};
  const DType held = computed_in(this->dtype());
  copy_to_host(element.data(), 1, held);
  const ElementBits bits = bits_of(scalar_at(element.data(), held), dtype, "item");
  const auto part = static_cast<std::size_t>(itemsize(component_of(dtype)));
  std::memcpy(destination, bits.data(), part);
  if (is_complex(dtype)) std::memcpy(static_cast<char*>(destination) + part, &bits[1], part);
}

std::size_t Array::host_size(std::size_t element_bytes) const {
  if (size() > HostPool::instance().total_bytes() / static_cast<std::int64_t>(element_bytes)) {
    fail<MemoryError>("to_vector: shape {} does not fit in the host's memory", to_string(shape()));
  }
  return static_cast<std::size_t>(size());
}

Array Array::to_device(Device device) const {
  if (device == this->device()) return *this;
  recording::give_up("moves an array to another device");
  // Keeping the memory order spares a transposition, and keeps the order in which later reductions add.
  const Shape order = order_of(*this);
  const Array source = packed(permute_dims(*this, order), dtype());
  Array result = make_stored(shape(), order, dtype(), Access::state(device), "to_device");
  const std::int64_t bytes = byte_count(source);
  if (bytes > piece_bytes && device.uses_host_memory()) {
    download(source, 0, settled_address(result), bytes);
  } else if (bytes > piece_bytes && source.device().uses_host_memory()) {
    upload(result, 0, settled_address(source), bytes);
  } else {
    for_each_piece(bytes, [&](std::int64_t offset, char* buffer, std::int64_t count) {
      download(source, offset, buffer, count);
      upload(result, offset, buffer, count);
    });
  }
  return result;
}

}  // namespace trine
