#pragma once

#include <array>
#include <cstdint>

#include <trine/program.h>

#include "backends/openmp/arena.hpp"
#include "backends/openmp/launch.hpp"
#include "backends/openmp/tasks.hpp"

namespace trine::openmp {

/// The commands of a batch, or of one run of a script. Threads may share it.
class Commands {
 public:
  /// Holds a command's arguments, if they have to be worked out. Each operand takes two words or more.
  struct Scratch {
    trine_arguments arguments;
    std::array<void*, TRINE_MAX_ARGUMENT_WORDS / 2> data;
    std::array<std::uint64_t, TRINE_MAX_ARGUMENT_WORDS> scalars;
  };

  virtual std::int64_t size() const = 0;
  /// Whether it is in the previous command's level. The commands of a level may run side by side.
  virtual bool joins_level(std::int64_t command) const = 0;
  /// It is valid until the scratch is used again.
  virtual Launch launch(std::int64_t command, Scratch& scratch) const = 0;
  /// Runs them in turn on this thread. Nothing fails, given an arena that is large enough.
  virtual void run_alone(Range commands, Arena arena) const = 0;
  /// Asks for the command's arguments, which can travel while this thread waits for others.
  virtual void prefetch(std::int64_t command) const = 0;

 protected:
  ~Commands() = default;
};

}  // namespace trine::openmp
