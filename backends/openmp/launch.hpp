#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <trine/plugin.h>

#include "backends/openmp/compiled/body.hpp"
#include "backends/openmp/compiled/direct.hpp"
#include "backends/openmp/tile_program.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {

/// A program in the forms that this backend runs.
struct Prepared {
  explicit Prepared(const trine_program& program);
  static Prepared& of(trine_prepared* handle) { return *reinterpret_cast<Prepared*>(handle); }
  void run(const trine_arguments& arguments);

  const TileProgram tiles;
  const std::size_t arena_bytes;  ///< What one thread needs for any launch of it.
  const int most_row_points;      ///< A launch of up to this many points suits `interpret_row`.
  /// It is a single operation, of which there are too many kinds to compile each that is launched often.
  const bool is_one_operation;
  const bool writes_strided;
  DirectFunction direct;
  CompiledBody body;
  std::atomic<std::int64_t> brief_points{0};  ///< So many were lately too quick to be worth a team.
  std::atomic<unsigned> doubtful_teams{0};    ///< Counts the launches whose team had little to do.
};

/// A program with its arguments.
struct Launch {
  Launch(Prepared& program, const trine_arguments& given)
      : prepared(program),
        tiles(program.tiles),
        arguments(given),
        size(support::domain_size(tiles.program, given.extents)),
        points(size.kept * size.reduced),
        point_cost(points > most_cached_pages ? cost_with_pages() : tiles.point_cost),
        least_threaded_points(point_cost == tiles.point_cost
                                  ? tiles.least_threaded_points
                                  : support::divide_up(least_threaded_work, point_cost)) {}

  bool reduces() const { return tiles.program.accumulator_count > 0; }
  /// Whether its contiguous sinks are written past the cache.
  bool streams() const { return !is_sliced && points >= tiles.least_streamed_points; }
  const std::int64_t* strides_of(std::uint32_t operand) const {
    return arguments.strides + operand * support::rank_of(tiles.program);
  }

  /// Whether so many of its points are worth threads that are already running. Even cheap ones are, if they
  /// are many: its neighbours' data is spread over the threads' caches, and one thread would have to fetch
  /// it all.
  bool is_worth_sharing(std::int64_t some_points) const {
    return some_points > DirectFunction::most_points || some_points >= least_threaded_points;
  }
  /// Whether it is for one thread, and needs no tiles once it is compiled.
  bool is_small() const { return prepared.direct.may_take(points) && points < least_threaded_points; }
  /// One thread's time for it, with the set-up, in additions.
  std::int64_t work() const {
    const std::int64_t set_up = is_small() ? (reduces() ? 768 : 256) : 4096;
    constexpr std::int64_t idle_lanes = 8;
    return set_up + (points + idle_lanes) * point_cost;
  }
  /// Counts it towards compiling the code that would run it.
  void note() const;

  Prepared& prepared;
  const TileProgram& tiles;
  const trine_arguments& arguments;
  const support::DomainSize size;
  const std::int64_t points;
  const std::int64_t point_cost;             ///< In additions.
  const std::int64_t least_threaded_points;  ///< Unless it has a loop.
  bool is_sliced = false;                    ///< It runs in a wavefront, which keeps its data in the caches.

 private:
  /// About as many pages as a core remembers the places of.
  static constexpr std::int64_t most_cached_pages = 1024;

  /// A walk down a long column looks up a page for each element, and so is worth threads sooner.
  std::int64_t cost_with_pages() const;
};

}  // namespace trine::openmp
