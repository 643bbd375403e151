// How a routine spreads its work, whichever CPU backend runs it.
#pragma once

#include <cstdint>
#include <functional>

namespace trine::cpu {

/// Costs are in about nanoseconds on one thread.
class Team {
 public:
  using Work = std::function<void(int thread, int threads)>;
  using Range = std::function<void(std::int64_t begin, std::int64_t end)>;

  /// The caller alone.
  Team() = default;
  Team(int (*count_threads)(), void (*run)(const Work&)) : count_threads_(count_threads), run_(run) {}

  /// The threads that work of this cost deserves.
  int threads_for(double cost) const;

  /// Gives each thread one stretch of equally costly items. Where they are cut depends on the machine's load.
  void for_each_range(std::int64_t count, double cost_of_each, const Range& work) const;
  /// Hands out tasks of any cost as threads become free.
  void for_each_task(std::int64_t count, double total_cost,
                     const std::function<void(std::int64_t)>& work) const;
  /// For problems that can themselves be spread: either the problems are, or each gets the whole team.
  void for_each_problem(
      std::int64_t count, double cost_of_each,
      const std::function<void(std::int64_t begin, std::int64_t end, const Team& inner)>& work) const;

 private:
  int (*count_threads_)() = nullptr;
  void (*run_)(const Work&) = nullptr;
};

}  // namespace trine::cpu
