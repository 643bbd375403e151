#include "bench/turns.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "bench/jobs.hpp"

namespace trine::bench {
namespace {

constexpr int warming_rounds = 2;
constexpr int timed_rounds = 5;
// Rounding in double precision stays far below this.
constexpr double largest_difference = 1e-10;

}  // namespace

void print_heading(std::string_view unit, std::string_view rival) {
  fmt::print("\n| Simulation | Size | Launches | Trine ({0}) | {1} ({0}) | {1} ÷ Trine | Difference |\n",
             unit, rival);
  fmt::print("|---|---|---:|---:|---:|---:|---:|\n");
}

bool compare(const Row& row, const std::function<Array()>& ours, const std::function<void()>& theirs,
             const std::function<Array()>& their_result) {
  Array result;
  std::vector<std::pair<double, double>> times;
  std::int64_t launches = 0;
  for (int round = -warming_rounds; round < timed_rounds; ++round) {
    launches = -stats().launches;
    const double our_ms = milliseconds([&] {
      result = ours();
      eval(result);
      synchronize();
    });
    launches += stats().launches;
    finish_compiling();
    const double their_ms = milliseconds(theirs);
    if (round >= 0) times.emplace_back(our_ms / row.steps, their_ms / row.steps);
  }
  std::ranges::sort(times, {}, [](const auto& pair) { return pair.second / pair.first; });
  const auto [our_ms, their_ms] = times[timed_rounds / 2];
  const double difference = relative_difference(result, their_result());
  fmt::print("| {} | {} | {:.3g} | {:.4g} | {:.4g} | {:.3f} | {:.0e} |\n", row.name, row.size,
             static_cast<double>(launches) / row.steps, our_ms * row.units_per_ms,
             their_ms * row.units_per_ms, their_ms / our_ms, difference);
  std::fflush(stdout);
  return difference < largest_difference;
}

}  // namespace trine::bench
