// Takes neighbouring passes over large arrays through the caches together, a band of rows at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <trine/plugin.h>

#include "backends/openmp/launch.hpp"
#include "backends/openmp/tasks.hpp"

namespace trine::openmp {

/// Some of a launch's tasks.
struct Slice {
  std::size_t launch;
  Range tasks;
  std::int64_t points;
  bool waits;  ///< If not, it may run beside the slices back to the latest one that waits.
};

/// Whether each point touches only elements of its own, and no result is split.
bool can_be_sliced(const Launch& launch);

/// Slices of launches that can be sliced, in an order that gives what running the launches in turn does. It
/// is empty if the caches would gain little by that.
std::vector<Slice> plan_wavefront(std::span<const trine_command> commands, std::span<const Launch> launches);

}  // namespace trine::openmp
