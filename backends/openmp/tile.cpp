#include "backends/openmp/tile.hpp"

#include <algorithm>

#include "support/program_info.hpp"

namespace trine::openmp {

using std::int64_t;

Tile::Tile(const trine_program& program, const trine_arguments& arguments, Axes axes, Arena& arena)
    : launch_rank_(support::rank_of(program)),
      // Without kept axes, the one result lies at the start of a reduced one.
      rank_(axes == Axes::kept ? std::max<std::size_t>(program.kept_rank, 1) : launch_rank_),
      extents_(arguments.extents),
      strides_(arguments.strides),
      pieces_(arena.take<Piece>(most_blocks(rank_))),
      corners_(arena.take<int64_t>(most_blocks(rank_) * rank_)) {
  if (axes == Axes::reduced_then_kept) put_reduced_first(program, arena);
}

std::size_t Tile::arena_bytes(const trine_program& program) {
  const std::size_t rank = support::rank_of(program);
  return Arena::bytes_for<Piece>(most_blocks(rank)) + Arena::bytes_for<int64_t>(most_blocks(rank) * rank) +
         Arena::bytes_for<int64_t>((1 + program.operand_count) * rank);
}

void Tile::put_reduced_first(const trine_program& program, Arena& arena) {
  auto* extents = arena.take<int64_t>((1 + program.operand_count) * rank_);
  int64_t* strides = extents + rank_;
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    const std::size_t given =
        axis < program.reduced_rank ? axis + program.kept_rank : axis - program.reduced_rank;
    extents[axis] = extents_[given];
    for (std::uint32_t operand = 0; operand < program.operand_count; ++operand)
      strides[operand * rank_ + axis] = strides_of(operand)[given];
  }
  extents_ = extents;
  strides_ = strides;
}

void Tile::move_to(int64_t first_point, int count) {
  count_ = count;
  const std::size_t rank = rank_;
  const std::size_t last = rank - 1;
  int64_t* corner = corners_;
  int64_t rest = first_point;
  for (std::size_t axis = last; axis > 0; --axis) {
    const int64_t outer = rest < extents_[axis] ? 0 : rest / extents_[axis];
    corner[axis] = rest - outer * extents_[axis];
    rest = outer;
  }
  corner[0] = rest;

  const int64_t row = extents_[last];
  Piece* piece = pieces_;
  for (int lane = 0;; corner += rank) {
    const int left = count - lane;
    const auto length = static_cast<int>(std::min<int64_t>(left, row - corner[last]));
    int64_t rows = last > 0 && length == row ? extents_[last - 1] - corner[last - 1] : 1;
    if (rows * length > left) rows = left / length;
    *piece++ = {lane, static_cast<int>(rows), length};
    lane += static_cast<int>(rows) * length;
    if (lane == count) break;
    // A block that is not the last ends with a row.
    int64_t* next = corner + rank;
    next[last] = 0;
    int64_t carry = rows;
    for (std::size_t axis = last; axis-- > 0;) {
      const int64_t sum = corner[axis] + carry;
      carry = sum == extents_[axis] ? 1 : 0;
      next[axis] = carry != 0 ? 0 : sum;
    }
  }
  block_count_ = static_cast<std::size_t>(piece - pieces_);
}

}  // namespace trine::openmp
