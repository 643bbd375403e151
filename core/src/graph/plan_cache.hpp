// Gives a pass its Program. Everything here needs the RuntimeLock.
//
// A plan serves every pass with its recipe, whatever the sizes, offsets and scalars. It has a variant for
// each class of layout that it has met, so a loop whose slices grow or move is lowered once.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "graph/pass.hpp"

namespace trine::detail {

struct Variant {
  const DeviceState* device;
  ir::DomainClass domain;
  std::vector<std::uint8_t> operands;
  ir::Program program;
  std::weak_ptr<Prepared> kernel;  ///< The device may unload it at any time.
};

class Plan {
 public:
  explicit Plan(const Pass& pass);

  const std::vector<std::uint64_t> recipe;
  const Lowered lowered;
  const std::int64_t cost;
  const bool has_loop;

  /// Where the program's operands are for the pass, whose storages must have memory.
  void place(const Pass& pass, std::vector<ir::Walk>& walks) const;
  const std::shared_ptr<Variant>& variant_for(const DeviceState& device, const ir::DomainClass& domain,
                                              std::span<const std::uint8_t> operands);

 private:
  std::vector<std::shared_ptr<Variant>> variants_;  ///< The latest to be used is first.
};

/// The plan is valid until some hundreds of others have been asked for.
Plan& plan_for(const Pass& pass);
void forget_plans();

}  // namespace trine::detail
