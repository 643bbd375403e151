// Spares a repeated expression the fuser. Everything here needs the RuntimeLock.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "graph/fuser.hpp"

namespace trine::detail {

/// A plan, and how to bind it to any pending graph of the same signature.
struct ReusablePlan {
  Plan plan;
  std::vector<std::int64_t> signature;       ///< Empty if it cannot be reused.
  std::vector<std::uint32_t> source_inputs;  ///< For each source, its number among the graph's inputs.
  std::vector<std::uint32_t> scalar_words;   ///< For each scalar, twice that number, plus its component.
};

/// Like `fuse`, for the whole of a pending storage. It is null if `needed` must be filled first.
std::unique_ptr<ReusablePlan> take_plan(Storage& storage, Storage*& needed);
/// Call it once the plan has run.
void keep_plan(std::unique_ptr<ReusablePlan> plan) noexcept;
void forget_plans();

}  // namespace trine::detail
