#pragma once

#include <cstddef>
#include <cstdint>

#include <trine/plugin.h>

#include "backends/openmp/compiled/body.hpp"
#include "backends/openmp/tile_program.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {

/// A program in the forms that this backend runs.
struct Prepared {
  explicit Prepared(const trine_program& program);
  void run(const trine_arguments& arguments);

  const TileProgram tiles;
  const std::size_t arena_bytes;  ///< What one thread needs for any launch of it.
  /// A launch of up to this many points goes to `run_single_step`.
  const int most_single_step_points;
  CompiledBody compiled;
};

/// A program with its arguments.
struct Launch {
  Launch(trine_prepared* handle, const trine_arguments& given)
      : tiles(reinterpret_cast<Prepared*>(handle)->tiles),
        compiled(reinterpret_cast<Prepared*>(handle)->compiled),
        arena_bytes(reinterpret_cast<Prepared*>(handle)->arena_bytes),
        most_single_step_points(reinterpret_cast<Prepared*>(handle)->most_single_step_points),
        arguments(given),
        size(support::domain_size(tiles.program, given.extents)),
        points(size.kept * size.reduced),
        least_threaded_points(points > most_cached_pages ? count_threaded_points()
                                                         : tiles.least_threaded_points) {}

  bool reduces() const { return tiles.program.accumulator_count > 0; }
  /// Whether its contiguous sinks are written past the cache.
  bool streams() const { return !is_sliced && points >= tiles.least_streamed_points; }

  const TileProgram& tiles;
  CompiledBody& compiled;
  const std::size_t arena_bytes;
  const int most_single_step_points;
  const trine_arguments& arguments;
  const support::DomainSize size;
  const std::int64_t points;
  const std::int64_t least_threaded_points;  ///< Unless it has a loop.
  bool is_sliced = false;                    ///< It runs in a wavefront, which keeps its data in the caches.

 private:
  /// About as many pages as a core remembers the places of.
  static constexpr std::int64_t most_cached_pages = 1024;

  /// A walk down a long column looks up a page for each element, and so is worth threads sooner.
  std::int64_t count_threaded_points() const;
};

}  // namespace trine::openmp
