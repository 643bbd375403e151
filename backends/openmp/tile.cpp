#include "backends/openmp/tile.hpp"

#include <algorithm>

#include "support/program_info.hpp"

namespace trine::openmp {

Tile::Tile(const trine_program& program, const trine_arguments& arguments, bool reduced_first,
           std::pmr::memory_resource& room)
    : rank_(support::rank_of(program)),
      extents_(rank_, &room),
      strides_(rank_ * program.operand_count, &room),
      pieces_(1, &room),
      corners_(rank_, &room) {
  const auto reorder = [&](const std::int64_t* list, std::int64_t* walked) {
    std::rotate_copy(list, list + (reduced_first ? program.kept_rank : 0), list + rank_, walked);
  };
  reorder(arguments.extents, extents_.data());
  for (std::size_t first = 0; first < strides_.size(); first += rank_)
    reorder(arguments.strides + first, &strides_[first]);
}

void Tile::move_to(std::int64_t first_point, int count) {
  count_ = count;
  block_count_ = 0;
  for (int lane = 0; lane < count; ++block_count_) {
    if (block_count_ == pieces_.size()) {
      pieces_.emplace_back();
      corners_.resize(pieces_.size() * rank_);
    }
    std::int64_t* corner = &corners_[block_count_ * rank_];
    std::int64_t rest = first_point + lane;
    for (std::size_t axis = rank_ - 1; axis > 0; --axis) {
      corner[axis] = rest % extents_[axis];
      rest /= extents_[axis];
    }
    corner[0] = rest;

    const std::int64_t row = extents_[rank_ - 1];
    const int left = count - lane;
    const auto length = static_cast<int>(std::min<std::int64_t>(left, row - corner[rank_ - 1]));
    const bool whole_rows = rank_ > 1 && length == row;
    const auto rows =
        whole_rows ? static_cast<int>(std::min(left / row, extents_[rank_ - 2] - corner[rank_ - 2])) : 1;
    pieces_[block_count_] = {lane, rows, length};
    lane += rows * length;
  }
}

}  // namespace trine::openmp
