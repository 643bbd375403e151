#pragma once

#include <cstdint>
#include <vector>

#include <trine/program.h>

namespace trine::openmp {

/// Which of a thread's scatters need not be atomic.
enum class Privacy : std::uint8_t { none, own_tallies, alone };

struct ThreadArguments : trine_arguments {
  Privacy privacy;

  bool shares(const trine_operand& operand) const {
    return privacy < (operand.tally != 0 ? Privacy::own_tallies : Privacy::alone);
  }
};

/// One thread's copies of the tables that a program only adds to, if its `points` are worth that.
class Tallies {
 public:
  Tallies(const trine_program& program, const trine_arguments& arguments, std::int64_t points, int threads);

  const ThreadArguments& arguments() const { return own_; }
  /// Adds the copies to the tables.
  void finish() const;

 private:
  const trine_program& program_;
  const trine_arguments& shared_;
  ThreadArguments own_;
  std::vector<void*> data_;
  std::vector<std::vector<char>> copies_;  ///< For each operand.
};

}  // namespace trine::openmp
