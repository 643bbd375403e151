#include "array/launch.hpp"

#include <algorithm>
#include <vector>

#include "graph/evaluate.hpp"
#include "graph/submit.hpp"

namespace trine::detail {

std::vector<validation::Block> blocks_of(std::span<const ArrayUse> uses) {
  std::vector<validation::Block> blocks;
  for (const ArrayUse& use : uses) blocks.push_back(state_of(use.array).storage->block());
  return blocks;
}

void run_with_faults(DeviceState& device, std::span<const ArrayUse> uses, std::string_view operation,
                     const std::function<void(Faults&)>& action) {
  std::vector<Touch> touches;
  touches.reserve(uses.size());
  for (const ArrayUse& use : uses) touches.push_back({state_of(use.array).storage, use.writes});
  RuntimeLock lock;
  make_ready(lock, touches);
  Faults faults;
  for (const Touch& touch : touches) faults.add(touch.storage->faults);
  const Reservation reservation(touches);
  const auto describe = [&] {
    std::int64_t bytes = 0;
    for (const ArrayUse& use : uses)
      bytes += std::min(use.array.size() * itemsize(use.array.dtype()), state_of(use.array).storage->bytes);
    return std::pair(std::string(operation), bytes);
  };
  submit(lock, device, touches, describe, [&] { action(faults); });
}

}  // namespace trine::detail
