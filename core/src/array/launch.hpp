// Work that runs at its call, after the statements that it depends on: routines, and users' kernels.
#pragma once

#include <functional>
#include <span>

#include "array/state.hpp"

namespace trine::detail {

struct ArrayUse {
  Array array;
  bool writes;
};

/// Their memory, once they have been filled.
std::vector<validation::Block> blocks_of(std::span<const ArrayUse> uses);

/// Fills the arrays, runs the pending readers of those that are written, and calls `action` in an Unlocked
/// scope. `action` is given the failed checks that the arrays may carry.
void run_with_faults(DeviceState& device, std::span<const ArrayUse> uses, std::string_view operation,
                     const std::function<void(Faults&)>& action);

/// The same, but such a failure is raised first.
inline void run_on_arrays(DeviceState& device, std::span<const ArrayUse> uses, std::string_view operation,
                          const std::function<void()>& action) {
  run_with_faults(device, uses, operation, [&](Faults& faults) {
    faults.raise_if_failed();
    action();
  });
}

}  // namespace trine::detail
