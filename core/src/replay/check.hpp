// TRINE_VALIDATE: checks a replay against the function itself.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "replay/entry.hpp"

namespace trine::detail {

/// Replays the entry, puts back what that wrote, runs the function, and throws ValidationError unless the two
/// agree. Gives the function's outcome; or nothing, having changed nothing, if the entry does not serve.
std::optional<recording::Outcome> replay_and_check(const Entry& entry, const recording::Call& call,
                                                   std::span<const Slot> slots, const recording::Body& body,
                                                   const std::string& name);

}  // namespace trine::detail
