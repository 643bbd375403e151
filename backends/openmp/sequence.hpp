// How a list of commands is spread over threads. A batch has this planned for its one run, and a script for
// all of its runs.
//
// Most commands are run whole, by one thread. The others are *cut* into tasks. A *region* is some commands
// that a team runs together; outside the regions, the caller runs the commands in turn, and a cut one may
// start a team of its own.
//
// A region goes in *steps*, with a wait between each and the next. The first thread takes some steps alone.
// Of any other, each thread takes the same share of each *part*, which is some tasks of a cut command, and of
// the *bundles*, which are runs of whole commands. So it finds its rows in its own cache from step to step.
//
// Nothing may fail once a region has begun, or a command would be left half done. So a region gets all its
// memory before that, and a command that may allocate as it goes stays outside.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "backends/openmp/commands.hpp"
#include "backends/openmp/tasks.hpp"

namespace trine::openmp {

template <class... T>
std::size_t capacity_bytes(const std::vector<T>&... lists) {
  return (... + (lists.capacity() * sizeof(T)));
}

struct Sequence {
  struct Cut {
    std::int64_t command;
    Tasks tasks;
    std::size_t
        saved_at;  ///< The place of what its first phase saves, in the memory that a region has for that.
  };
  struct Part {
    std::size_t cut;
    int phase;
    std::int64_t first_task;
    Phase size;
    bool is_shared;  ///< If not, one thread takes all of it.
  };
  struct Step {
    Range parts;
    /// Bundle `b` is the commands from `edges[b]` to below `edges[b + 1]`, but for those that are cut.
    Range bundles;
    bool is_shared;
  };
  enum class Pace : std::uint8_t {
    lockstep,
    wavefront,  ///< Lockstep, over slices.
    free,       ///< One long step of bundles, in which threads help each other.
  };
  struct Region {
    Range commands;
    Range steps;
    Pace pace;
  };

  std::size_t bytes() const { return capacity_bytes(regions, steps, parts, edges, cuts); }

  std::vector<Region> regions;
  std::vector<Step> steps;
  std::vector<Part> parts;
  std::vector<std::int64_t> edges;
  std::vector<Cut> cuts;        ///< In the order of their commands.
  std::size_t arena_bytes = 0;  ///< For one thread.
  std::size_t saved_bytes = 0;
};

/// It looks at addresses only to see which operands overlap.
Sequence plan_sequence(const Commands& commands);

/// Gives the bits of launching the commands in turn. `finished` is 0 at first, and counts those that have
/// run.
void run_sequence(const Sequence& sequence, const Commands& commands, std::uint32_t& finished);

}  // namespace trine::openmp
