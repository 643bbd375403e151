#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

#include "backends/openmp/tasks.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {

/// Divides a phase among a team. Cores that are shared differ in speed, so a thread takes a long share in
/// pieces, and then helps with the others'; it keeps to neighbouring tasks as long as it can.
class Shares {
 public:
  static constexpr std::int64_t most_pieces = 32;

  explicit Shares(Phase phase) : phase_(phase) {}

  /// Call it before the team starts, with the number of pieces that one share is worth.
  void cut(int most_threads, std::int64_t pieces) {
    if (pieces < 4 || most_threads == 1) return;
    progress_ = std::vector<Progress>(most_threads);
    piece_ = support::divide_up(phase_.tasks, most_threads * std::min(pieces, most_pieces));
  }

  /// Calls `run(tasks)` for each range that falls to this thread.
  template <class Run>
  void take(int thread, int threads, const Run& run) {
    const std::int64_t shares = std::ssize(progress_);
    if (const Range own = phase_.share(thread, threads); shares == 0 && own.first < own.end) run(own);
    for (std::int64_t step = 0; step < shares; ++step) {
      const std::int64_t share = (thread + step) % shares;
      const auto [start, end] = phase_.share(share, shares);
      for (std::int64_t first = 0; (first = start + progress_[share].taken.fetch_add(piece_)) < end;)
        run(Range{first, std::min(first + piece_, end)});
    }
  }

 private:
  struct alignas(cache_line) Progress {
    std::atomic<std::int64_t> taken{0};
  };

  const Phase phase_;
  std::vector<Progress> progress_;
  std::int64_t piece_ = 0;
};

}  // namespace trine::openmp
