// Work that runs at its call, after the statements that it depends on: routines, and users' kernels.
#pragma once

#include <span>
#include <string_view>

#include "array/state.hpp"
#include "graph/job.hpp"

namespace trine::detail {

struct ArrayUse {
  Array array;
  bool writes;
};

/// Fills the arrays, runs the pending readers of those that are written, and then runs the job on them.
void run_job(DeviceState& device, std::span<const ArrayUse> uses, std::string_view operation, const Job& job);

}  // namespace trine::detail
