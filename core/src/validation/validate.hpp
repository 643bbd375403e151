// TRINE_VALIDATE: runs work on its device, and checks it against the reference. docs/validation.md says how.
// Call these in an Unlocked scope. A disagreement throws ValidationError.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "validation/snapshot.hpp"

namespace trine::validation {

/// The blocks hold all of the operands. `operation` also names what was fused.
void launch(detail::DeviceState& device, const ir::Program& program, const trine_arguments& arguments,
            std::vector<Block> blocks, const std::string& operation);

void launch_rows(detail::DeviceState& device, std::span<const detail::Stage> stages,
                 const std::vector<Block>& blocks, const std::string& operation);

/// The blocks hold the entries. There is an address for each, of which those from `first_written` on are
/// written.
void run_routine(detail::DeviceState& device, const trine_routine_call& call, std::span<const Block> blocks,
                 std::span<void* const> addresses, std::size_t first_written, const std::string& operation,
                 const std::function<void()>& run);

}  // namespace trine::validation
