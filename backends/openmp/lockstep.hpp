// The barrier between the steps of a batch.
//
// Each thread counts its finished steps in a cache line of its own, and reads the counts that it depends on.
// Those reads overlap, whereas additions to one shared counter would queue. It also lets a thread wait for
// just the threads that took part in the previous step.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <vector>

namespace trine::openmp {

class Lockstep {
 public:
  /// A thread that has spun for `patience` goes to sleep, since the one that it waits for may need its core.
  Lockstep(int threads, std::chrono::microseconds patience) : counts_(threads), patience_(patience) {}

  /// Says that the thread has done its part in the first `steps` steps.
  void finish(int thread, int steps) {
    counts_[thread].steps = steps;
    if (sleepers_ == 0) return;
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
  }

  /// Returns when the first `threads` threads have finished that many steps.
  void wait(int threads, int steps) {
    constexpr int spins_between_clocks = 64;
    Clock::time_point deadline;
    for (int spins = 1; !have_finished(threads, steps); ++spins) {
      pause();
      if (spins == spins_between_clocks) deadline = Clock::now() + patience_.load();
      if (spins % spins_between_clocks == 0 && Clock::now() >= deadline) return sleep(threads, steps);
    }
  }

  /// The number of steps for which some thread slept. Call it when the threads have ended.
  int stalls() const { return stalls_; }

 private:
  using Clock = std::chrono::steady_clock;
  // Two lines, since processors fetch them in pairs.
  struct alignas(128) Count {
    std::atomic<int> steps{0};
  };

  static void pause() {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }

  bool have_finished(int threads, int steps) const {
    int behind = 0;
    for (int thread = 0; thread < threads; ++thread) behind += counts_[thread].steps < steps ? 1 : 0;
    return behind == 0;
  }

  // The counts and `sleepers_` are sequentially consistent. So either a sleeper sees the new count, or
  // `finish` sees the sleeper.
  void sleep(int threads, int steps) {
    std::unique_lock lock(mutex_);
    if (steps > last_stall_) {
      // If step after step stalls, threads share a core, and spinning only keeps the other from it.
      constexpr int stalls_believed = 3;
      stalls_in_a_row_ = steps == last_stall_ + 1 ? stalls_in_a_row_ + 1 : 1;
      if (stalls_in_a_row_ == stalls_believed) patience_ = std::chrono::microseconds::zero();
      last_stall_ = steps;
      ++stalls_;
    }
    ++sleepers_;
    changed_.wait(lock, [&] { return have_finished(threads, steps); });
    --sleepers_;
  }

  alignas(128) std::vector<Count> counts_;
  std::atomic<std::chrono::microseconds> patience_;
  std::atomic<int> sleepers_{0};
  std::mutex mutex_;
  std::condition_variable changed_;
  int last_stall_ = 0;
  int stalls_ = 0;
  int stalls_in_a_row_ = 0;
};

}  // namespace trine::openmp
