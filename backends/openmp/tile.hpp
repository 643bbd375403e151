#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include <trine/program.h>

#include "backends/openmp/kernels.hpp"

namespace trine::openmp {

/// A run of consecutive points, in a row-major walk over the axes of a launch.
class Tile {
 public:
  /// With `reduced_first`, the walk has the reduced axes outside the kept ones.
  Tile(const trine_program& program, const trine_arguments& arguments, bool reduced_first,
       std::pmr::memory_resource& room);

  void move_to(std::int64_t first_point, int count);
  int count() const { return count_; }

  /// The points fall into blocks of whole rows, and pieces of rows.
  std::size_t block_count() const { return block_count_; }
  Block block(std::size_t index, std::uint32_t operand) const {
    const std::int64_t* corner = &corners_[index * rank_];
    const std::int64_t* strides = &strides_[operand * rank_];
    std::int64_t offset = corner[0] * strides[0];
    for (std::size_t axis = 1; axis < rank_; ++axis) offset += corner[axis] * strides[axis];
    const Piece& piece = pieces_[index];
    return {piece.lane,        piece.rows, piece.length, offset, rank_ > 1 ? strides[rank_ - 2] : 0,
            strides[rank_ - 1]};
  }
  bool is_one_row() const { return pieces_[0].length == count_; }

  /// Whether the walk takes a piece from each of a few of the operand's rows, and then the next of each.
  bool returns_to_rows(std::uint32_t operand) const {
    constexpr std::int64_t few = 1024;
    return rank_ > 2 && extents_[rank_ - 2] <= few &&
           strides_[operand * rank_ + rank_ - 3] == extents_[rank_ - 1];
  }
  /// Which of those rows the block starts in.
  std::int64_t first_row(std::size_t index) const { return corners_[index * rank_ + rank_ - 2]; }

 private:
  struct Piece {
    int lane;
    int rows;
    int length;
  };

  std::size_t rank_;
  std::pmr::vector<std::int64_t> extents_;
  std::pmr::vector<std::int64_t> strides_;
  int count_ = 0;
  std::size_t block_count_ = 0;
  std::pmr::vector<Piece> pieces_;          ///< These two only grow.
  std::pmr::vector<std::int64_t> corners_;  ///< The coordinates at which each block starts.
};

}  // namespace trine::openmp
