#pragma once

#include <cstddef>
#include <cstdint>

#include <trine/program.h>

#include "backends/openmp/arena.hpp"
#include "backends/openmp/kernels.hpp"

namespace trine::openmp {

/// Which axes of a launch are walked, from the outermost to the innermost.
enum class Axes : std::uint8_t { kept_then_reduced, reduced_then_kept, kept };

/// A run of at most `most_tile_lanes` consecutive points, in a row-major walk over the axes of a launch.
class Tile {
 public:
  Tile(const trine_program& program, const trine_arguments& arguments, Axes axes, Arena& arena);
  static std::size_t arena_bytes(const trine_program& program);

  void move_to(std::int64_t first_point, int count);
  int count() const { return count_; }

  /// The points fall into blocks of whole rows, and pieces of rows.
  std::size_t block_count() const { return block_count_; }
  Block block(std::size_t index, std::uint32_t operand) const {
    const Piece& piece = pieces_[index];
    const std::int64_t* corner = corners_ + index * rank_;
    const std::int64_t* strides = strides_of(operand);
    if (rank_ == 1) return {0, 1, piece.length, corner[0] * strides[0], 0, strides[0]};
    std::int64_t offset = corner[0] * strides[0] + corner[1] * strides[1];
    for (std::size_t axis = 2; axis < rank_; ++axis) offset += corner[axis] * strides[axis];
    return {piece.lane, piece.rows, piece.length, offset, strides[rank_ - 2], strides[rank_ - 1]};
  }
  bool is_one_row() const { return pieces_[0].length == count_; }

  /// Whether the walk takes a piece from each of a few of the operand's rows, and then the next of each.
  bool returns_to_rows(std::uint32_t operand) const {
    constexpr std::int64_t few = 1024;
    return rank_ > 2 && extents_[rank_ - 2] <= few && strides_of(operand)[rank_ - 3] == extents_[rank_ - 1];
  }
  /// Which of those rows the block starts in.
  std::int64_t first_row(std::size_t index) const { return corners_[index * rank_ + rank_ - 2]; }

 private:
  struct Piece {
    int lane;
    int rows;
    int length;
  };

  /// With two axes, a tile is at most the end of a row, whole rows, and the start of a row.
  static std::size_t most_blocks(std::size_t rank) { return rank <= 2 ? 3 : most_tile_lanes; }
  const std::int64_t* strides_of(std::uint32_t operand) const { return strides_ + operand * launch_rank_; }
  void put_reduced_first(const trine_program& program, Arena& arena);

  std::size_t launch_rank_;
  std::size_t rank_;  ///< Of the walk.
  const std::int64_t* extents_;
  const std::int64_t* strides_;
  Piece* pieces_;
  std::int64_t* corners_;  ///< The coordinates at which each block starts.
  int count_ = 0;
  std::size_t block_count_ = 0;
};

}  // namespace trine::openmp
