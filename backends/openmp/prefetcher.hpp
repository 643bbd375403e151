#pragma once

#include <cstdint>
#include <vector>

#include "backends/openmp/tile.hpp"
#include "backends/openmp/tile_program.hpp"

namespace trine::openmp {

/// Between the steps of one tile the memory bus would be idle, so each step is followed by a share of the
/// requests for the next tile.
class Prefetcher {
 public:
  /// It costs a smaller launch, which may be in the cache, more than it saves.
  static constexpr std::int64_t least_points = std::int64_t{1} << 21;

  /// With `streams`, the sinks are written past the cache.
  Prefetcher(const TileProgram& tiles, void* const* data, bool streams)
      : tiles_(tiles), data_(data), streams_(streams) {}

  /// Returns false if there is nothing to ask for.
  bool plan(const Tile& upcoming);
  void ask_for_share();

 private:
  /// Runs of `bytes`, which start `step` bytes apart.
  struct Patch {
    const char* first;
    std::int64_t bytes;
    std::int64_t step;
    std::int64_t runs;
  };

  void add_source(std::uint32_t operand, const Block& block);
  void add_ragged_ends(std::uint32_t operand, const Block& block);
  std::int64_t size_of(std::uint32_t operand) const;
  const char* start_of(std::uint32_t operand, const Block& block) const;

  const TileProgram& tiles_;
  void* const* const data_;
  const bool streams_;
  std::vector<Patch> patches_;  ///< What has not been asked for yet.
  std::int64_t share_ = 0;      ///< In cache lines.
};

}  // namespace trine::openmp
