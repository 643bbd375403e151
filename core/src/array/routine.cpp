#include "array/routine.hpp"

#include <utility>
#include <vector>

#include "array/launch.hpp"
#include "runtime/routines.hpp"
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
                 std::initializer_list<Array> written, const char* operation,
                 std::vector<double> coefficients) {
  std::vector<ArrayUse> uses;
  std::vector<bool> is_given;
  for (const auto* list : {&read, &written}) {
    for (const Array& array : *list) {
      is_given.push_back(Access::state(array) != nullptr);
      if (is_given.back()) uses.push_back({array, list == &written});
    }
  }
  auto action = [call, operation, first_written = read.size(), is_given = std::move(is_given),
                 coefficients = std::move(coefficients)](const Job::Arguments& given) {
    trine_routine_call whole = call;
    if (!coefficients.empty()) whole.iir.coefficients = coefficients.data();
    std::vector<RoutineBuffer> buffers;
    buffers.reserve(is_given.size());
    const RoutineBuffer* next = given.arrays.data();
    for (const bool has_array : is_given) buffers.push_back(has_array ? *next++ : RoutineBuffer{});
    const auto run = [&] { run_on_device_or_host(given.device, whole, buffers, operation); };
    if (given.blocks.empty()) return run();
    validation::run_routine(given.device, whole, given.blocks, addresses_of(buffers), first_written,
                            operation, run);
  };
  run_job(Access::state(uses[0].array.device()), uses, operation,
          {.action = std::move(action), .passes_faults = true});
}

}  // namespace trine::detail
