// A launch's rows are the steps of its outermost kept axis. Each operand's addresses rise with the row, or
// else are taken to be all touched by every row. So a launch may go on as long as what it touches lies below
// all that an earlier launch has still to touch, wherever one of the two writes. In each round, every launch
// goes on by a band at most: the first leads, and each of the others follows a row or two behind, while the
// band is still in the threads' caches.
#include "backends/openmp/wavefront.hpp"

#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>

#include <unistd.h>

#include "backends/openmp/pointwise.hpp"
#include "backends/openmp/team.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

using std::int64_t;
using support::divide_up;

/// Addresses from `first` to below `end`.
using Intervals = std::vector<Range>;

/// Sorts them, joins those that meet, and gives their length in all.
int64_t unite(Intervals& intervals) {
  std::ranges::sort(intervals, {}, &Range::first);
  Intervals united;
  int64_t bytes = 0;
  for (const auto& [first, end] : intervals) {
    if (united.empty() || first > united.back().end) united.push_back({first, first});
    bytes += std::max<int64_t>(end - united.back().end, 0);
    united.back().end = std::max(united.back().end, end);
  }
  intervals = std::move(united);
  return bytes;
}

/// The addresses that some operands of a launch touch.
struct Footprint {
  Range whole(int64_t rows) const { return {first_row.first, first_row.end + (rows - 1) * row_bytes}; }

  Range first_row;
  int64_t row_bytes;
  bool is_written;
};

/// A launch on its way.
struct Walker {
  Walker(const Launch& launch, const Tasks& tasks)
      : rows(launch.tiles.program.kept_rank > 0 ? launch.arguments.extents[0] : 1),
        row_results(launch.size.kept / rows),
        result_points(launch.size.reduced),
        unit(tasks.results_in_a_task()) {
    const trine_program& program = launch.tiles.program;
    const std::size_t rank = support::rank_of(program);
    for (std::uint32_t operand = 0; operand < program.operand_count; ++operand) {
      const auto size = static_cast<int64_t>(support::element_size(program.operands[operand]));
      if (size == 0) continue;
      touched_bytes += launch.points * size;
      const int64_t* strides = launch.strides_of(operand);
      const auto address = reinterpret_cast<std::intptr_t>(launch.arguments.data[operand]);
      const bool rises = program.kept_rank > 0 && strides[0] > 0;
      Footprint own{{address, address + size}, rises ? strides[0] * size : 0, is_written(program, operand)};
      // A few planes that lie far apart, such as a field's components, are followed one by one.
      constexpr int64_t most_planes = 32;
      int64_t planes = 1;
      int64_t plane_bytes = 0;
      for (std::size_t axis = rises ? 1 : 0; axis < rank; ++axis) {
        const int64_t extent = launch.arguments.extents[axis];
        const int64_t bytes = strides[axis] * size;
        if (rises && planes == 1 && extent <= most_planes && std::abs(bytes) >= rows * own.row_bytes) {
          planes = extent;
          plane_bytes = bytes;
        } else {
          (bytes < 0 ? own.first_row.first : own.first_row.end) += bytes * (extent - 1);
        }
      }
      for (int64_t plane = 0; plane < planes; ++plane) {
        add(own);
        own.first_row = {own.first_row.first + plane_bytes, own.first_row.end + plane_bytes};
      }
    }
  }

  /// The shifted operands of a stencil count as one.
  void add(const Footprint& own) {
    for (auto& [row, row_bytes, written] : footprints) {
      if (row_bytes != own.row_bytes || written != own.is_written ||
          own.first_row.first > row.end + 2 * row_bytes || row.first > own.first_row.end + 2 * row_bytes)
        continue;
      row = {std::min(row.first, own.first_row.first), std::max(row.end, own.first_row.end)};
      return;
    }
    footprints.push_back(own);
  }

  int64_t results() const { return rows * row_results; }

  /// One of its footprints, and one of an earlier launch, that it must stay behind.
  struct Dependence {
    const Footprint* own;
    const Walker* earlier;
    const Footprint* theirs;
  };

  void follow(const Walker& earlier) {
    for (const Footprint& own : footprints) {
      for (const Footprint& theirs : earlier.footprints) {
        const Range a = own.whole(rows);
        const Range b = theirs.whole(earlier.rows);
        if ((own.is_written || theirs.is_written) && a.first < b.end && b.first < a.end)
          dependences.push_back({&own, &earlier, &theirs});
      }
    }
  }

  /// How many of its results may be done by now.
  int64_t reach() const {
    int64_t free_rows = rows;
    for (const auto& [own, earlier, theirs] : dependences) {
      if (earlier->done == earlier->results()) continue;
      const int64_t frontier =
          theirs->first_row.first + earlier->done / earlier->row_results * theirs->row_bytes;
      const int64_t room = frontier - own->first_row.end;
      if (room < 0) return 0;
      if (own->row_bytes > 0) free_rows = std::min(free_rows, room / own->row_bytes + 1);
    }
    return free_rows * row_results;
  }

  const int64_t rows;
  const int64_t row_results;
  const int64_t result_points;
  const int64_t unit;  ///< The results of one task.
  int64_t touched_bytes = 0;
  std::vector<Footprint> footprints;
  std::vector<Dependence> dependences;
  int64_t done = 0;
  int64_t step = -1;  ///< That of its latest slice. A step begins with a slice that waits.
};

/// What the threads can keep in their own caches, beside all else.
int64_t cached_bytes() {
  static const int64_t second_cache = std::clamp<int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), 512 << 10, 4 << 20);
  return available_threads() * second_cache / 2;
}

/// How many bands make the launches' data fit the caches, or 0 if they share too little of it.
int64_t count_bands(std::span<const Walker> walkers) {
  Intervals all;
  int64_t separate_bytes = 0;
  for (const Walker& walker : walkers) {
    Intervals own;
    for (const Footprint& footprint : walker.footprints) own.push_back(footprint.whole(walker.rows));
    // A column spans much more than it touches.
    separate_bytes += std::min(unite(own), walker.touched_bytes);
    all.insert(all.end(), own.begin(), own.end());
  }
  const int64_t bytes = unite(all);
  return separate_bytes < bytes + bytes / 2 ? 0 : bytes / cached_bytes();
}

void link(const Commands& commands, int64_t first, std::span<Walker> walkers) {
  std::size_t first_piece = 0;
  for (std::size_t later = 1; later < walkers.size(); ++later) {
    if (!commands.joins_level(first + static_cast<int64_t>(later))) first_piece = later;
    for (const Walker& earlier : walkers.first(first_piece)) walkers[later].follow(earlier);
  }
}

/// Whether each point touches only elements of its own, and no result is split.
bool can_be_sliced(const Launch& launch, const Tasks& tasks) {
  const trine_program& program = launch.tiles.program;
  const auto strays = [&](const trine_instruction& step) {
    return (step.opcode == TRINE_OP_gather || step.opcode == TRINE_OP_scatter) &&
           !is_pointwise(program, step);
  };
  return launch.points > 0 && !launch.tiles.is_divergent && !launch.tiles.has_tally &&
         std::ranges::none_of(support::body_of(program), strays) && tasks.phase_count() == 1;
}

std::vector<Slice> slice(std::span<Walker> walkers, int64_t bands) {
  // A shorter slice would not be worth the wait that follows it.
  const int64_t least_points = available_threads() * int64_t{1024};
  std::vector<Slice> slices;
  int64_t step = 0;
  int64_t followed_points = 0;
  int64_t all_points = 0;
  for (std::size_t first = 0; first < walkers.size();) {
    for (std::size_t place = first; place < walkers.size(); ++place) {
      Walker& walker = walkers[place];
      // A short launch would only hold up those behind it.
      const bool is_short = walker.results() * walker.result_points < bands * least_points;
      const int64_t band = is_short ? walker.results() : divide_up(walker.results(), bands) + walker.unit;
      int64_t end = std::min(walker.done + band, walker.reach());
      if (end < walker.results()) end -= end % walker.unit;
      if (end <= walker.done) continue;
      const int64_t points = (end - walker.done) * walker.result_points;
      const bool waits = std::ranges::any_of(walker.dependences, [&](const Walker::Dependence& dependence) {
        return dependence.earlier->step == step;
      });
      walker.step = step += waits ? 1 : 0;
      slices.push_back({place, {walker.done / walker.unit, divide_up(end, walker.unit)}, points, waits});
      walker.done = end;
      all_points += points;
      followed_points += place > first && !is_short ? points : 0;
    }
    while (first < walkers.size() && walkers[first].done == walkers[first].results()) ++first;
  }
  // Launches that have to wait for the end of their leaders are quicker by themselves.
  if (followed_points * 3 < all_points) slices.clear();
  return slices;
}

}  // namespace

Wavefront plan_wavefront(const Commands& commands, int64_t first) {
  // Each follows the one before by a row or so, and all must fit in the caches together.
  constexpr int64_t most_launches = 48;
  const int64_t end = std::min(first + most_launches, commands.size());
  Commands::Scratch scratch;
  int large_launches = 0;
  for (int64_t command = first; command < end; ++command)
    large_launches += commands.launch(command, scratch).points >= Wavefront::least_points ? 1 : 0;
  if (large_launches < 2) return {};

  Wavefront wavefront;
  std::vector<Walker> walkers;
  for (int64_t command = first; command < end; ++command) {
    const Launch launch = commands.launch(command, scratch);
    const Tasks tasks(launch);
    if (!can_be_sliced(launch, tasks)) break;
    Walker walker(launch, tasks);
    // With so many streams, as in a lattice Boltzmann step, slicing costs more than the caches save.
    constexpr std::size_t most_footprints = 16;
    if (walker.footprints.size() > most_footprints) break;
    wavefront.tasks.push_back(tasks);
    walkers.push_back(std::move(walker));
  }
  const int64_t bands = count_bands(walkers);
  // With fewer, the caches hold much of the arrays as it is.
  constexpr int64_t least_bands = 4;
  if (bands < least_bands) return {};
  link(commands, first, walkers);
  wavefront.slices = slice(walkers, bands);
  return wavefront.slices.empty() ? Wavefront{} : wavefront;
}

}  // namespace trine::openmp
