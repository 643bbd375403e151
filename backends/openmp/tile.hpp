#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <trine/program.h>

#include "backends/openmp/kernels.hpp"

namespace trine::openmp {

/// A run of consecutive points, in a row-major walk over the axes of a launch.
class Tile {
 public:
  /// With `reduced_first`, the walk has the reduced axes outside the kept ones.
  Tile(const trine_program& program, const trine_arguments& arguments, bool reduced_first);

  void move_to(std::int64_t first_point, int count);
  int count() const { return count_; }

  /// The points fall into blocks of whole rows, and pieces of rows.
  std::size_t block_count() const { return blocks_.size(); }
  Block block(std::size_t index, std::uint32_t operand) const {
    Block result = blocks_[index];
    const std::int64_t* strides = &strides_[operand * rank_];
    for (std::size_t axis = 0; axis < rank_; ++axis) result.offset += corners_[index * rank_ + axis] * strides[axis];
    result.stride = strides[rank_ - 1];
    result.row_stride = rank_ > 1 ? strides[rank_ - 2] : 0;
    return result;
  }
  bool is_one_row() const { return blocks_.size() == 1 && blocks_[0].rows == 1; }

 private:
  std::size_t rank_;
  std::vector<std::int64_t> extents_;
  std::vector<std::int64_t> strides_;
  int count_ = 0;
  std::vector<Block> blocks_;
  std::vector<std::int64_t> corners_;  ///< The coordinates at which each block starts.
};

}  // namespace trine::openmp
