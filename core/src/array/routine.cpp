#include "array/routine.hpp"

#include <vector>

#include "array/launch.hpp"
#include "runtime/routines.hpp"
#include "runtime/runtime_lock.hpp"
#include "validation/validate.hpp"

namespace trine::detail {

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
                     is_row_major(view.shape, view.strides);
  const Shape order = row_major_order(view.shape.size());
  return ready ? consume(array) : convert(consume(array), dtype, order, operation);
}

Array fresh(const Shape& shape, DType dtype, const Array& beside, const char* operation) {
  return make_stored(shape, row_major_order(shape.size()), dtype, Access::state(beside.device()), operation);
}

void run_routine(trine_routine_call call, std::initializer_list<Array> read,
                 std::initializer_list<Array> written, const char* operation) {
  std::vector<ArrayUse> uses;
  for (const auto* list : {&read, &written}) {
    for (const Array& array : *list) {
      if (Access::state(array)) uses.push_back({array, list == &written});
    }
  }
  DeviceState& device = Access::state(uses[0].array.device());
  Faults inherited;
  run_with_faults(device, uses, operation, [&](Faults& faults) {
    std::vector<RoutineBuffer> buffers;
    for (const auto* list : {&read, &written}) {
      for (const Array& array : *list) {
        const ArrayState* view = Access::state(array).get();
        buffers.push_back(view == nullptr ? RoutineBuffer{}
                                          : RoutineBuffer{view->storage->data, view->storage->bytes,
                                                          view->offset, list == &written});
      }
    }
    faults.shorten();
    const auto run = [&] { run_on_device_or_host(device, call, buffers, operation); };
    if (validating()) {
      validation::run_routine(device, call, blocks_of(uses), addresses_of(buffers), read.size(), operation,
                              run);
    } else {
      run();
    }
    inherited = faults;
  });
  const RuntimeLock lock;
  for (const ArrayUse& use : uses) {
    if (use.writes) state_of(use.array).storage->faults = inherited;
  }
  inherited = {};
}

}  // namespace trine::detail
