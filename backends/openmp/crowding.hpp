// Notices when a team has more threads than there are free cores.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

namespace trine::openmp {

using Clock = std::chrono::steady_clock;

/// Counts the threads of a region that start their work long after another has finished its own.
class Latecomers {
 public:
  void note_start() {
    const Clock::time_point deadline = deadline_;
    if (deadline != none && Clock::now() > deadline) ++count_;
  }
  void note_finish() {
    if (deadline_.load() == none) deadline_ = Clock::now() + patience;
  }
  int count() const { return count_; }

 private:
  static constexpr std::chrono::milliseconds patience{1};
  static constexpr Clock::time_point none = Clock::time_point::max();

  std::atomic<Clock::time_point> deadline_{none};
  std::atomic<int> count_{0};
};

/// OpenMP's threads spin while they wait. Two that are on one core, because another program has taken the
/// other, thus cost every region two of the scheduler's time slices. A smaller team is then far quicker.
class Crowding {
 public:
  /// At least half of those wanted, since the next region may be a long one, which a stall hardly delays.
  int team_size(int wanted, Clock::time_point now) const {
    return wanted - std::min(excess(now), wanted / 2);
  }

  bool may_have_slept(Clock::time_point now) const {
    return now - last_end_ > std::chrono::microseconds(500);
  }

  void note_region(Clock::time_point start, Clock::time_point end, int latecomers) {
    if (latecomers == 0 || start - last_end_ > longest_pause) stalls_ = 0;
    last_end_ = end;
    if (latecomers == 0 || ++stalls_ < stalls_believed) return;
    excess_ = excess(start) + latecomers;
    retry_ = end + time_until_retry;
    stalls_ = 0;
  }

 private:
  int excess(Clock::time_point now) const { return now < retry_ ? excess_ : 0; }

  // Threads that have slept may be late on a free core too, so only an unbroken run of stalls counts.
  static constexpr int stalls_believed = 3;
  static constexpr std::chrono::milliseconds longest_pause{10};
  static constexpr std::chrono::milliseconds time_until_retry{250};

  int stalls_ = 0;
  int excess_ = 0;
  Clock::time_point last_end_;
  Clock::time_point retry_;
};

}  // namespace trine::openmp
