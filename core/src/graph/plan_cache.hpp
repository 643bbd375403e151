// Spares a repeated expression the fuser. Everything here needs the RuntimeLock.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "graph/fuser.hpp"

namespace trine::detail {

/// One plan, or the stages of one launch, and how to bind them to any pending graph of the same signature.
struct ReusablePlans {
  /// Where a plan's parts are among the graph's pending storages and inputs.
  struct Places {
    std::uint32_t destination = 0;
    std::vector<std::uint32_t> fused;
    std::vector<std::uint32_t> source_inputs;
    std::vector<std::uint32_t> scalar_words;  ///< Twice the input's number, plus the component.
  };

  std::vector<Plan> plans;
  std::vector<Places> places;
  std::vector<std::int64_t> signature;  ///< Empty if they cannot be reused.
  std::size_t slot = 0;                 ///< Their place in the cache.
};

/// What fills the whole of a pending storage. It is null if `needed` must be filled first.
std::unique_ptr<ReusablePlans> take_plans(Storage& storage, Storage*& needed);
/// Call it once they have run.
void keep_plans(std::unique_ptr<ReusablePlans> plans) noexcept;
void forget_plans();

}  // namespace trine::detail
