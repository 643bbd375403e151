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
  CompiledBody compiled;
};

/// A program with its arguments.
struct Launch {
  Launch(trine_prepared* handle, const trine_arguments& given)
      : tiles(reinterpret_cast<Prepared*>(handle)->tiles),
        compiled(reinterpret_cast<Prepared*>(handle)->compiled),
        arena_bytes(reinterpret_cast<Prepared*>(handle)->arena_bytes),
        arguments(given),
        size(support::domain_size(tiles.program, given.extents)),
        points(size.kept * size.reduced) {}

  bool reduces() const { return tiles.program.accumulator_count > 0; }
  /// Whether its contiguous sinks are written past the cache.
  bool streams() const { return points >= tiles.least_streamed_points; }

  const TileProgram& tiles;
  CompiledBody& compiled;
  const std::size_t arena_bytes;
  const trine_arguments& arguments;
  const support::DomainSize size;
  const std::int64_t points;
};

}  // namespace trine::openmp
