#include "graph/alignment.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "graph/eager.hpp"

namespace trine::detail {
namespace {

using std::int64_t;

/// Some points of a member, and where they are among those of a statement whose values they take.
struct Block {
  int64_t position(std::size_t axis) const { return member_extents()[axis] > 1 ? corner[axes[axis]] : 0; }
  const Shape& member_extents() const { return member->node.domain.extents; }

  Statement* member;
  Shape start;
  Shape extents;
  const Statement* source;
  Shape axes;    ///< For each of the member's that is longer than 1, the source's along which it runs.
  Shape corner;  ///< The coordinates in the source of the first point.
};

/// Leaves the block the points that one input of the join supplies, and gives the number of that input.
std::size_t cut_at_join(Block& block, const Join& join, std::vector<Block>& rests) {
  const int64_t first = block.corner[join.axis];
  const auto part = static_cast<std::size_t>(std::ranges::upper_bound(join.ends, first) - join.ends.begin());
  const int64_t inside = join.ends[part] - first;
  for (std::size_t axis = 0; axis < block.axes.size(); ++axis) {
    if (std::cmp_not_equal(block.axes[axis], join.axis) || block.extents[axis] <= inside) continue;
    Block& rest = rests.emplace_back(block);
    rest.start[axis] += inside;
    rest.extents[axis] -= inside;
    rest.corner[join.axis] += inside;
    block.extents[axis] = inside;
  }
  return part;
}

/// Goes on to the definition that the block's source moves, if that is pending and is only shifted.
bool follow_move(Block& block, std::vector<Block>& rests) {
  const Node& node = block.source->node;
  if (!is_move(node)) return false;
  const std::size_t part = node.join ? cut_at_join(block, *node.join, rests) : 0;
  const Input& input = node.inputs[part];
  const Statement* producer = input.storage != nullptr ? input.storage->producer : nullptr;
  if (producer == nullptr || producer->notes.stored || producer->node.reduces ||
      input.dtype != producer->node.result)
    return false;

  int64_t offset = input.offset / itemsize(input.dtype);
  if (node.join) offset -= node.join->start_of(part) * input.strides[node.join->axis];
  for (std::size_t axis = 0; axis < block.corner.size(); ++axis)
    offset += block.corner[axis] * input.strides[axis];
  const Shape corner = coordinates_in(*producer, offset);
  const auto& [extents, order, reduced] = producer->node.domain;
  Shape axes = block.axes;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (block.member_extents()[axis] == 1) continue;
    const int64_t* along = std::ranges::find_if(order, [&](int64_t own) {
      return extents[own] > 1 && producer->destination.strides[own] == input.strides[axes[axis]];
    });
    // A view may run on into another row, or along two axes at once.
    if (along == order.end() || corner[*along] + block.extents[axis] > extents[*along]) return false;
    for (std::size_t earlier = 0; earlier < axis; ++earlier) {
      if (block.member_extents()[earlier] > 1 && axes[earlier] == *along) return false;
    }
    axes[axis] = *along;
  }
  block.source = producer;
  block.axes = std::move(axes);
  block.corner = corner;
  return true;
}

/// Nothing if there would be too many.
std::vector<Block> blocks_of(std::span<Statement* const> members) {
  std::vector<Block> blocks;
  std::vector<Block> rests;
  for (Statement* member : members) {
    const Shape& extents = member->node.domain.extents;
    const Shape origin = Shape::filled(extents.size(), 0);
    rests.push_back({member, origin, extents, member, row_major_order(extents.size()), origin});
    while (!rests.empty()) {
      if (blocks.size() >= most_cells * members.size()) return {};
      Block& block = blocks.emplace_back(std::move(rests.back()));
      rests.pop_back();
      while (follow_move(block, rests)) continue;
    }
  }
  return blocks;
}

/// Keeps the first members, as long as none writes what another does, nor what any of them may come to read.
void keep_independent(std::vector<Statement*>& members) {
  const std::uint64_t schedule = members[0]->notes.schedule;
  const auto drop_from = [&](std::uint64_t number) {
    while (!members.empty() && members.back()->number >= number) members.pop_back();
  };
  for (const Statement* reader = queue.first;
       reader != nullptr && !members.empty() && reader->number <= members.back()->number;
       reader = reader->next) {
    if (reader->notes.schedule != schedule) continue;
    for (const Input& input : reader->node.inputs) {
      const auto writer = std::ranges::find_if(
          members, [&](const Statement* member) { return member->may_change(reader->node, input); });
      if (writer != members.end()) drop_from(std::max(reader->number, (*writer)->number));
    }
  }
  for (std::size_t place = 1; place < members.size(); ++place) {
    const Statement& member = *members[place];
    const Region written(member.storage(), member.destination.offset, member.node.domain.extents,
                         member.destination.strides, member.node.result);
    const auto overlaps = [&](const Statement* earlier) { return earlier->may_change(written); };
    if (std::ranges::any_of(std::span(members).first(place), overlaps)) members.resize(place);
  }
}

/// The positions along the axis at which some block starts or ends, in order.
std::vector<int64_t> cuts_along(std::size_t axis, std::span<const Block> blocks) {
  std::vector<int64_t> cuts;
  for (const Block& block : blocks)
    cuts.insert(cuts.end(), {block.position(axis), block.position(axis) + block.extents[axis]});
  std::ranges::sort(cuts);
  cuts.erase(std::ranges::unique(cuts).begin(), cuts.end());
  return cuts;
}

/// For a box that no block has only a part of.
Cell cell_at(const Shape& position, const Shape& extents, std::span<const Block> blocks) {
  Cell cell{extents, {}};
  for (const Block& block : blocks) {
    Shape start = block.start;
    bool is_inside = true;
    for (std::size_t axis = 0; axis < start.size() && is_inside; ++axis) {
      const int64_t distance = position[axis] - block.position(axis);
      is_inside = distance >= 0 && distance < block.extents[axis];
      start[axis] += distance;
    }
    if (is_inside) cell.parts.push_back({block.member, std::move(start)});
  }
  return cell;
}

/// Nothing if there would be too many.
std::vector<Cell> cells_of(std::span<const Block> blocks) {
  const std::size_t rank = blocks[0].start.size();
  std::vector<std::vector<int64_t>> cuts;
  std::size_t count = 1;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    count *= cuts.emplace_back(cuts_along(axis, blocks)).size() - 1;
    if (count > most_cells) return {};
  }
  std::vector<Cell> cells;
  for (std::size_t number = 0; number < count; ++number) {
    Shape position;
    Shape extents;
    std::size_t rest = number;
    for (const std::vector<int64_t>& own : cuts) {
      const std::size_t place = rest % (own.size() - 1);
      rest /= own.size() - 1;
      position.push_back(own[place]);
      extents.push_back(own[place + 1] - own[place]);
    }
    if (Cell cell = cell_at(position, extents, blocks); !cell.parts.empty()) cells.push_back(std::move(cell));
  }
  return cells;
}

}  // namespace

bool may_be_aligned(const Statement& statement, std::size_t partial_cells) {
  // Planning and starting a cell takes about as long as alignment saves on so many points.
  constexpr int64_t points_for_a_cell = 8192;
  const int64_t least_points = points_for_a_cell * std::max(static_cast<int64_t>(partial_cells), int64_t{1});
  // A GPU has arithmetic to spare, and would take a launch for each cell.
  return statement.destination.store == Store::assigns &&
         (statement.points >= least_points || eagerness() == Eagerness::never) &&
         statement.storage().device.memory() == TRINE_MEMORY_HOST;
}

std::vector<Cell> align(std::vector<Statement*>& members) {
  members.erase(
      std::ranges::find_if_not(members, [](const Statement* each) { return may_be_aligned(*each); }),
      members.end());
  if (members.size() > 1) keep_independent(members);
  if (members.size() < 2) return {};
  const std::vector<Block> blocks = blocks_of(members);
  if (blocks.empty()) return {};
  std::vector<Cell> cells = cells_of(blocks);
  const auto is_partial = [&](const Cell& cell) { return cell.parts.size() < members.size(); };
  if (cells.empty() || !may_be_aligned(*members[0], std::ranges::count_if(cells, is_partial))) return {};
  const auto points = [](const Cell& cell) { return element_count(cell.extents); };
  std::swap(cells[0], *std::ranges::max_element(cells, {}, points));
  const std::vector<Cell::Part>& parts = cells[0].parts;
  const auto is_shifted = [&](const Cell::Part& part) { return part.start != parts[0].start; };
  if (std::ranges::none_of(parts, is_shifted)) return {};
  return cells;
}

Shape coordinates_in(const Statement& definition, int64_t offset) {
  const auto& [extents, order, reduced] = definition.node.domain;
  const Shape& dense = definition.destination.strides;
  Shape coordinates = Shape::filled(extents.size(), 0);
  for (const int64_t axis : order) {
    if (offset >= dense[axis] && extents[axis] > 1)
      offset -= (coordinates[axis] = offset / dense[axis]) * dense[axis];
  }
  return coordinates;
}

}  // namespace trine::detail
