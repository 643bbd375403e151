#include "array/routine.hpp"

#include <vector>

#include "graph/evaluate.hpp"
#include "runtime/routines.hpp"

namespace trine::detail {
namespace {

/// While it lives, other threads do not write these storages.
class Reading {
 public:
  explicit Reading(const std::vector<Storage*>& storages) : storages_(storages) {
    for (Storage* storage : storages_) ++storage->launches;
  }
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  ~Reading() {
    for (Storage* storage : storages_) --storage->launches;
  }

 private:
  const std::vector<Storage*>& storages_;
};

}  // namespace

trine_routine_call routine_call(trine_routine routine, DType dtype) {
  trine_routine_call call{};
  call.routine = routine;
  call.type = ir::type_of(dtype);
  call.components = is_complex(dtype) ? 2 : 1;
  return call;
}

Array dense(Array array, DType dtype, const char* operation) {
  const View& view = state_of(array);
  const auto start = reinterpret_cast<std::uintptr_t>(view.storage->borrowed ? view.storage->data : nullptr);
  const bool ready = view.dtype == dtype && !has_loose_bools(view.storage, dtype) &&
                     (start + static_cast<std::uintptr_t>(view.offset)) % 16 == 0 &&
                     same_mapping(view.shape, view.strides, row_major_strides(view.shape));
  const Shape order = row_major_order(view.shape.size());
  return ready ? consume(array) : convert(consume(array), dtype, order, operation);
}

Array fresh(const Shape& shape, DType dtype, const Array& beside, const char* operation) {
  return make_stored(shape, row_major_order(shape.size()), dtype, Access::state(beside.device()), operation);
}

void run_routine(trine_routine_call call, std::initializer_list<Array> read,
                 std::initializer_list<Array> written, const char* operation) {
  std::vector<Storage*> storages;
  std::vector<RoutineBuffer> buffers;
  Faults faults;
  bool shared = false;
  RuntimeLock lock;
  for (const auto& list : {read, written}) {
    for (const Array& array : list) {
      const ArrayState* view = Access::state(array).get();
      if (view == nullptr) {
        buffers.emplace_back();
        continue;
      }
      Storage& storage = *storages.emplace_back(view->storage);
      evaluate(lock, storage);
      faults.add(storage.faults);
      shared = shared || storage.shares > 0;
      buffers.push_back({storage.data, storage.bytes, view->offset, buffers.size() >= read.size()});
    }
  }
  {
    const Reading reading(storages);
    const Unlocked unlocked(lock);
    faults.shorten();
    run_on_device_or_host(storages[0]->device, call, buffers, operation);
    if (shared) storages[0]->device.synchronize();
  }
  for (const Array& array : written) {
    if (Access::state(array)) state_of(array).storage->faults = faults;
  }
}

}  // namespace trine::detail
