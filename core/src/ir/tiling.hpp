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

// With fewer points, the lines that a row reads are still in the cache for the next.
constexpr std::int64_t least_tiled_points = std::int64_t{1} << 18;

/// The same points as several launches, or nothing if they are best taken as they are.
///
/// A large launch that transposes goes in tiles that are small along both the axis that is read and the one
/// that is written, and then the edges that are left. On the host, one with very short rows goes down bands
/// of them. Off the host, one of billions of points is first cut into slabs that 32 bits can index, which can
/// be twice as quick on a GPU.
std::vector<Piece> pieces_of(const Program& program, const Domain& domain,
                             std::span<const Placement> placements, bool on_host);

}  // namespace trine::ir
