// Takes neighbouring passes over large arrays through the caches together, a band of rows at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "backends/openmp/commands.hpp"
#include "backends/openmp/tasks.hpp"

namespace trine::openmp {

/// Some of a launch's tasks.
struct Slice {
  std::size_t launch;  ///< Its place in the wavefront.
  Range tasks;
  std::int64_t points;
  bool waits;  ///< If not, it may run beside the slices back to the latest one that waits.
};

struct Wavefront {
  /// Only a launch of so many points can lead one.
  static constexpr std::int64_t least_points = std::int64_t{1} << 18;

  std::vector<Tasks> tasks;   ///< For each launch.
  std::vector<Slice> slices;  ///< In an order that gives what running the launches in turn does.
};

/// For some commands from `first` on. It is empty if the caches would gain little by it.
Wavefront plan_wavefront(const Commands& commands, std::int64_t first);

}  // namespace trine::openmp
