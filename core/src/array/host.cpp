#include <trine/host.hpp>

#include <memory>
#include <utility>

#include <trine/recording.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"
#include "graph/evaluate.hpp"
#include "graph/loans.hpp"
#include "graph/scope.hpp"
#include "runtime/host_pool.hpp"

namespace trine::detail {
namespace {

/// Elements with one of the three things that may keep them alive.
struct Kept : HostElements {
  Kept() = default;
  Kept(const Kept&) = delete;
  Kept& operator=(const Kept&) = delete;
  ~Kept() {
    if (!loan) return;
    const RuntimeLock lock;
    loan.reset();
  }

  std::shared_ptr<Loan> loan;
  Array shared;
  std::unique_ptr<char[]> copy;
};

/// Returns false if the elements must be copied after all.
bool refer_to(const Array& array, Kept& kept) {
  const View& view = state_of(array);
  Storage& storage = *view.storage;
  if (kept.size == 0 || !storage.device.is_synchronous_host()) return false;
  recording::give_up("reads an array's values to the host");
  // Later writes in this call must show in the view.
  if (Scope* scope = Scope::current(); scope != nullptr && storage.shares > 0) scope->note_sharing();
  RuntimeLock lock;
  const Touch touch{&storage, false};
  make_ready(lock, {&touch, 1});
  if (has_loose_bools(&storage, view.dtype)) return false;
  if (storage.shares > 0) {
    kept.shared = array;
  } else if (storage.exposed) {
    return false;  // It could not move to a copy, since other code may still have its address.
  } else {
    kept.loan = Loan::of(storage);
  }
  kept.first = storage.address(view.offset);
  kept.strides = view.strides;
  const Unlocked unlocked(lock);
  storage.faults.raise_if_failed();
  return true;
}

void copy_from(const Array& array, Kept& kept) {
  const std::int64_t bytes = kept.size * itemsize(array.dtype());
  if (bytes > HostPool::instance().total_bytes())
    fail<MemoryError>("host: shape {} does not fit in the host's memory", to_string(kept.shape));
  kept.copy = std::make_unique_for_overwrite<char[]>(static_cast<std::size_t>(bytes));
  array.copy_to_host(kept.copy.get(), kept.size, array.dtype());
  kept.first = kept.copy.get();
  kept.strides = row_major_strides(kept.shape);
}

bool reaches_host(Device device) { return device.uses_host_memory() || Access::state(device).can_map_host(); }

/// Gives an owner that ends the mapping.
std::shared_ptr<const void> map_onto(DeviceState& device, const Memory& elements) {
  const std::int64_t bytes = checked_bytes(elements.shape, itemsize(*elements.data.dtype()), "wrap");
  if (bytes == 0) return nullptr;
  void* const first = elements.data;
  {
    const BackendScope scope;
    device.map_host(first, bytes, elements.writable, "wrap");
  }
  return {first, [&device](void* mapped) {
            const BackendScope scope;
            device.unmap_host(mapped);
          }};
}

}  // namespace

Array wrap_elements(Memory elements, const OptionalShape& shape, std::optional<Device> chosen) {
  const Device device = chosen ? *chosen : reaches_host(default_device()) ? default_device() : host_device();
  if (!reaches_host(device))
    fail<DeviceError>("wrap: {} cannot use the host's memory; asarray copies to it", device.name());
  if (const std::optional<Shape>& given = shape.list()) {
    const std::int64_t count = elements.shape[0];
    if (checked_bytes(*given, 1, "wrap") != count)
      fail<ShapeError>("wrap: shape {} does not have {} elements", to_string(*given), count);
    elements.shape = *given;
    elements.strides = row_major_strides(*given);
  }
  if (!device.uses_host_memory()) elements.owner = map_onto(Access::state(device), elements);
  return from_memory(std::move(elements), device);
}

std::shared_ptr<const HostElements> host_elements(const Array& array, DType dtype) {
  require_castable(array.dtype(), dtype, "host");
  const Array source = in_dtype(array, dtype);
  const auto kept = std::make_shared<Kept>();
  kept->shape = source.shape();
  kept->size = source.size();
  if (!refer_to(source, *kept)) copy_from(source, *kept);
  const bool is_dense = is_row_major(kept->shape, kept->strides);
  kept->run = is_dense ? kept->size : kept->shape.end()[-1];
  kept->step = is_dense ? 1 : kept->strides.end()[-1];
  return kept;
}

void fail_for_indices(const Shape& indices, const Shape& shape) {
  fail<IndexError>("host: {} is not an index of shape {}", to_string(indices), to_string(shape));
}

}  // namespace trine::detail
