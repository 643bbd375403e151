#pragma once

#include <cstdint>
#include <span>

#include <trine/plugin.h>

namespace trine::openmp {

/// Runs the commands in turn, as far as it can in one parallel region. `finished` is 0 at first, and counts
/// the commands that have run.
void launch_batch(std::span<trine_command> commands, std::uint32_t& finished);

}  // namespace trine::openmp
