#pragma once

#include <cstdint>
#include <span>

#include <trine/plugin.h>

#include "backends/cuda/queue.hpp"

namespace trine::cuda {

/// The table's `launch_batch`: runs of tiny commands become sequences, and the launches go into graphs. It
/// needs the context to be current.
void launch_batch(const Queue& queue, std::span<trine_command> commands, std::uint32_t& started);

/// Runs a script's commands in that way.
void launch_in_batches(const Queue& queue, std::span<const trine_script_command> commands,
                       const std::uint64_t* parameters);

}  // namespace trine::cuda
