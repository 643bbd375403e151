#pragma once

#include <cstdint>
#include <span>

#include "backends/openmp/arena.hpp"
#include "backends/openmp/launch.hpp"
#include "backends/openmp/row_interpreter.hpp"
#include "backends/openmp/tasks.hpp"

namespace trine::openmp {

/// Deals a launch's tasks out to the threads of a region of its own, if it is worth one.
void launch(const Launch& launch);
/// `launch` for tasks that have been cut already. It does not count towards compiling.
void launch_tasks(const Launch& launch, const Tasks& all);

/// Runs all of a launch's tasks on this thread. The arena needs room for what they save too.
void run_tasks_alone(const Launch& launch, Arena arena);

/// `run_tasks_alone`, or a way with less to set up if the launch is small.
inline void run_alone(Prepared& prepared, const trine_arguments& arguments, std::int64_t points,
                      Arena arena) {
  if (prepared.direct.is_ready_for(arguments.extents, points)) {
    if (prepared.tiles.members.empty()) return prepared.direct.run(arguments, nullptr);
    return reduce_row(prepared.tiles, prepared.direct, arguments, arena);
  }
  if (points <= prepared.most_row_points) return interpret_row(prepared.tiles, arguments, arena);
  run_tasks_alone({prepared, arguments}, arena);
}

/// Each thread takes a few rows at a time through all the stages. Returns false, having done nothing, if the
/// rows are too few or too long for that.
bool launch_rows(std::span<const Launch> stages);

}  // namespace trine::openmp
