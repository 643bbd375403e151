#pragma once

#include <span>
#include <vector>

#include "ir/layout.hpp"

namespace trine::ir {

/// Some of a launch's points.
struct Piece {
  Domain domain;
  std::vector<Placement> placements;
};

/// For a large launch that transposes, the same points in tiles that are small along both the axis that is
/// read and the one that is written, and then the edges that are left. For any other launch, nothing.
std::vector<Piece> tiled(const Program& program, const Domain& domain, std::span<const Placement> placements,
                         bool on_host);

/// For a launch of billions of points, the same points in slabs that 32 bits can index, which can be twice as
/// quick on a GPU. For any other launch, nothing.
std::vector<Piece> slabs(const Program& program, const Domain& domain, std::span<const Placement> placements);

}  // namespace trine::ir
