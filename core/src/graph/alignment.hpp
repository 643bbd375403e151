// Lets writes that only move values share the work of computing those, wherever each puts them.
//
// In `a[:] = roll(x * e, 1); b[:] = roll(y * e, -1)`, the points of the two writes need `e` at two positions.
// But a pass may as well go through the points of the products, and store each at a shifted place. It is then
// cut into cells, in each of which every write has one shift, or takes no part.
//
// The cells have each point of each member once, in no order, so the members must be independent. Nothing
// else here bears on the results: the fuser maps each member from the first point that its cell gives it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/queue.hpp"

namespace trine::detail {

constexpr std::size_t most_cells = 32;

struct Cell {
  struct Part {
    Statement* member;
    Shape start;  ///< Among the member's points.
  };

  Shape extents;
  std::vector<Part> parts;
};

/// Whether it only copies or joins arrays.
inline bool is_move(const Node& node) { return node.lower == pass_through && !is_fill(node); }
/// Whether it is a write that is large enough to pay for so many cells in which some members take no part.
/// The other cells cost nothing extra, since joins would cut the pass there in any case.
bool may_be_aligned(const Statement& statement, std::size_t partial_cells = 0);

/// Drops the members from the first that cannot be aligned on, and gives the cells of the others, the largest
/// first. It gives none if that would change nothing, or would not be safe.
std::vector<Cell> align(std::vector<Statement*>& members);

/// The point whose value lies this many elements into the result of a definition that is no reduction.
Shape coordinates_in(const Statement& definition, std::int64_t offset);

}  // namespace trine::detail
