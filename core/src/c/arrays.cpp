// The C interface's handles, and the ways in and out.
#include <memory>

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "c/boundary.hpp"

using namespace trine;
using namespace trine::c;

namespace {

Memory memory_from(const void* data, int32_t dtype, int32_t ndim, const int64_t* shape,
                   const int64_t* strides) {
  Memory memory{const_cast<void*>(data), list_from(ndim, shape), {}, dtype_from(dtype)};
  detail::checked_bytes(memory.shape, itemsize(memory.dtype), "the caller's memory");
  memory.strides = strides != nullptr ? list_from(ndim, strides) : detail::row_major_strides(memory.shape);
  return memory;
}

/// The order of the axes in which the memory has no gaps, if there is one.
std::optional<Shape> dense_order(const Memory& memory) {
  Shape order = detail::memory_order(memory.shape, memory.strides);
  if (!detail::same_mapping(memory.shape, memory.strides, detail::dense_strides(memory.shape, order)))
    return std::nullopt;
  return order;
}

Array upload(const Memory& memory, Device device) {
  const std::optional<Shape> order = dense_order(memory);
  if (!order) return copy(from_memory(memory, host_device())).to_device(device);
  Shape shape;
  for (const int64_t axis : *order) shape.push_back(memory.shape[axis]);
  return moveaxis(from_host(memory.data, shape, memory.dtype, device), detail::row_major_order(shape.size()),
                  *order);
}

void download(const Array& x, const Memory& memory) {
  if (x.shape() != memory.shape)
    detail::fail<ShapeError>("to_host: the array has shape {}, and the destination {}", to_string(x.shape()),
                             to_string(memory.shape));
  const std::optional<Shape> order = dense_order(memory);
  if (order) return permute_dims(x, *order).copy_to_host(memory.data, x.size(), memory.dtype);
  from_memory(memory, host_device()).assign(x.to_device(host_device()));
}

struct Deleter {
  Deleter() = default;
  Deleter(const Deleter&) = delete;
  Deleter& operator=(const Deleter&) = delete;
  ~Deleter() {
    if (function != nullptr) function(context);
  }

  void (*function)(void*) = nullptr;
  void* context = nullptr;
};

trine_code weak(Scalar value, trine_array** result) {
  return giving([&] { return trine_array{broadcast_to(full({}, value), {}), value}; }, result);
}

}  // namespace

const char* trine_version() { return version().data(); }
void trine_release(trine_array* x) { delete x; }

int32_t trine_ndim(const trine_array* x) { return x != nullptr ? static_cast<int32_t>(x->array.ndim()) : -1; }
int64_t trine_size(const trine_array* x) { return x != nullptr ? x->array.size() : -1; }
int32_t trine_dtype(const trine_array* x) {
  return x != nullptr ? static_cast<int32_t>(x->array.dtype()) : -1;
}
const int64_t* trine_shape(const trine_array* x) { return x != nullptr ? x->array.shape().begin() : nullptr; }
const int64_t* trine_strides(const trine_array* x) {
  return x != nullptr ? x->array.strides().begin() : nullptr;
}
const char* trine_device(const trine_array* x) {
  return x != nullptr ? x->array.device().name().c_str() : nullptr;
}

trine_code trine_from_host(const void* data, int32_t dtype, int32_t ndim, const int64_t* shape,
                           const int64_t* strides, const char* device, trine_array** result) {
  return giving([&] { return upload(memory_from(data, dtype, ndim, shape, strides), device_from(device)); },
                result);
}

trine_code trine_to_host(const trine_array* x, void* data, int32_t dtype, int32_t ndim, const int64_t* shape,
                         const int64_t* strides) {
  return guarded([&] { download(array_of(x), memory_from(data, dtype, ndim, shape, strides)); });
}

trine_code trine_wrap(void* data, int32_t dtype, int32_t ndim, const int64_t* shape, const int64_t* strides,
                      const char* device, void (*deleter)(void*), void* context, trine_array** result) {
  return guarded([&] {
    const auto owner = std::make_shared<Deleter>();
    Memory memory = memory_from(data, dtype, ndim, shape, strides);
    memory.owner = owner;
    std::array<trine_array, 1> made{from_memory(std::move(memory), device_from(device))};
    hand_over(made, std::array{result});
    // Only now, so that a failure leaves the memory with the caller.
    owner->function = deleter;
    owner->context = context;
  });
}

trine_code trine_to_dlpack(const trine_array* x, DLManagedTensorVersioned** result) {
  return guarded([&] {
    require(result, "the place for a result");
    *result = to_dlpack(array_of(x));
  });
}

trine_code trine_from_dlpack(DLManagedTensorVersioned* tensor, trine_array** result) {
  return giving([&] { return from_dlpack(tensor); }, result);
}

trine_code trine_to_device(const trine_array* x, const char* device, trine_array** result) {
  return giving([&] { return array_of(x).to_device(device_from(device)); }, result);
}

trine_code trine_load(const char* path, const char* device, trine_array** result) {
  return giving(
      [&] {
        require(path, "the path");
        return load(path, device_from(device));
      },
      result);
}

trine_code trine_save(const char* path, const trine_array* x) {
  return guarded([&] {
    require(path, "the path");
    save(path, array_of(x));
  });
}

trine_code trine_eval(const trine_array* x) {
  return guarded([&] { eval(array_of(x)); });
}
trine_code trine_synchronize() { return guarded(synchronize); }
int64_t trine_bytes_in_use() { return stats().bytes_in_use; }

trine_code trine_integer(int64_t value, trine_array** result) { return weak(value, result); }
trine_code trine_number(double value, trine_array** result) { return weak(value, result); }
