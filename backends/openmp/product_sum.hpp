// Sums of products, as in a dot product or a convolution, need no tiles: their factors go straight from the
// arrays to the state. Each lane of the state gets the same terms, in the same order, as the interpreter
// would give it, so the bits are the same.
#pragma once

#include <cstdint>

#include "backends/openmp/launch.hpp"
#include "backends/openmp/tile.hpp"
#include "backends/openmp/tile_interpreter.hpp"

namespace trine::openmp {

/// For launches of one shape, of a program that has `factors`.
class ProductSum {
 public:
  /// A band has `width` results. Unless the state runs `along_rows`, it has `state_rows` rows of them.
  ProductSum(const Launch& launch, bool along_rows, int width, int state_rows);

  /// Whether the launch is laid out so that `add` may be called.
  bool applies() const { return applies_; }
  /// Adds the terms of these results, from the reduced point `first` to below `end`.
  void add(const Launch& launch, TileInterpreter& interpreter, const Tile& results, std::int64_t first,
           std::int64_t end) const {
    along_rows_ ? add_along(launch, interpreter, results, first, end)
                : add_across(launch, interpreter, results, first, end);
  }

 private:
  bool suits_across(const Launch& launch, int width) const;
  void add_along(const Launch& launch, TileInterpreter& interpreter, const Tile& results, std::int64_t first,
                 std::int64_t end) const;
  void add_across(const Launch& launch, TileInterpreter& interpreter, const Tile& results, std::int64_t first,
                  std::int64_t end) const;

  bool along_rows_;
  bool applies_ = false;
  int state_rows_;
  /// Across results, the first is contiguous. For a plain sum, they are the same.
  std::uint32_t operands_[2] = {};
};

}  // namespace trine::openmp
