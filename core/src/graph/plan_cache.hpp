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
  ir::Program program;
  std::weak_ptr<Prepared> kernel;  ///< The device may unload it at any time.
};

class Plan {
 public:
  explicit Plan(const Pass& pass);

  const std::vector<std::uint64_t> recipe;
  Lowered lowered;  ///< Its classes are those of the latest layout.
  const std::int64_t cost;
  const bool has_loop;

  /// Where the program's operands are for the pass, whose storages must have memory.
  void place(const Pass& pass, std::vector<ir::Placement>& placements) const;
  /// Fills in the layout, and gives the variant for its classes.
  const std::shared_ptr<Variant>& lay_out(const DeviceState& device, const ir::Domain& domain,
                                          std::span<const ir::Placement> placements, ir::Layout& layout);

 private:
  std::vector<std::shared_ptr<Variant>> variants_;  ///< The latest to be used is first.
};

/// The plan is valid until some hundreds of others have been asked for.
Plan& plan_for(const Pass& pass);
void forget_plans();

/// Up to this many points, a launch costs more than its work.
constexpr std::int64_t few_points = 2048;

}  // namespace trine::detail
