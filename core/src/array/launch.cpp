#include "array/launch.hpp"

#include <algorithm>
#include <vector>

#include "graph/evaluate.hpp"
#include "graph/recorder.hpp"
#include "graph/scope.hpp"
#include "graph/submit.hpp"

namespace trine::detail {

void run_job(DeviceState& device, std::span<const ArrayUse> uses, std::string_view operation,
             const Job& job) {
  std::vector<Touch, RecyclingAllocator<Touch>> touches;
  touches.reserve(uses.size());
  for (const ArrayUse& use : uses) touches.push_back({state_of(use.array).storage, use.writes});
  RuntimeLock lock;
  if (Scope* scope = Scope::current()) scope->admit(lock, touches, job.may_raise);
  make_ready(lock, touches);
  Faults faults;
  std::vector<RoutineBuffer, RecyclingAllocator<RoutineBuffer>> arrays;
  arrays.reserve(uses.size());
  std::vector<validation::Block> blocks;
  for (const ArrayUse& use : uses) {
    const View& view = peek(use.array);
    faults.add(view.storage->faults);
    arrays.push_back({view.storage->data, view.storage->bytes, view.offset, use.writes});
    if (validating()) blocks.push_back(view.storage->block());
  }
  if (const Scope* scope = Scope::current(); scope != nullptr && scope->recorder != nullptr)
    scope->recorder->add_job(device, job, touches, arrays);
  const Reservation reservation(touches);
  const auto describe = [&] {
    std::int64_t bytes = 0;
    for (const ArrayUse& use : uses)
      bytes += std::min(use.array.size() * itemsize(use.array.dtype()), peek(use.array).storage->bytes);
    return std::pair(std::string(operation), bytes);
  };
  try {
    submit(lock, device, touches, describe, [&] {
      job.passes_faults ? faults.shorten() : faults.raise_if_failed();
      job.action({device, arrays, job.scalars, blocks});
    });
  } catch (...) {
    ++counters.failures;
    throw;
  }
  for (const Touch& touch : touches) {
    if (touch.writes && job.passes_faults) touch.storage->faults = faults;
  }
}

}  // namespace trine::detail
