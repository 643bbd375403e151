#include "backends/cpu/team.hpp"

#include <algorithm>
#include <atomic>

namespace trine::cpu {
namespace {

// Waking idle threads costs about half of this.
constexpr double least_threaded_cost = 100'000;

}  // namespace

int Team::threads_for(double cost) const {
  return run_ != nullptr && cost >= least_threaded_cost ? count_threads_() : 1;
}

void Team::for_each_range(std::int64_t count, double cost_of_each, const Range& work) const {
  if (count < 2 || threads_for(static_cast<double>(count) * cost_of_each) == 1) return work(0, count);
  run_([&](int thread, int threads) {
    const auto start = [&](std::int64_t part) {
      return count / threads * part + std::min(part, count % threads);
    };
    if (start(thread) < start(thread + 1)) work(start(thread), start(thread + 1));
  });
}

void Team::for_each_task(std::int64_t count, double total_cost,
                         const std::function<void(std::int64_t)>& work) const {
  std::atomic<std::int64_t> next{0};
  // A thread begins with the same task at each call, and so may find its data in its cache.
  const auto take_tasks = [&](int thread, int threads) {
    for (std::int64_t task = thread; task < count; task = threads + next++) work(task);
  };
  if (count < 2 || threads_for(total_cost) == 1) return take_tasks(0, 1);
  run_(take_tasks);
}

void Team::for_each_problem(std::int64_t count, double cost_of_each,
                            const std::function<void(std::int64_t, std::int64_t, const Team&)>& work) const {
  // Only a large problem keeps many threads busy.
  if (count == 1 || count < threads_for(cost_of_each / 50)) return work(0, count, *this);
  for_each_range(count, cost_of_each,
                 [&](std::int64_t begin, std::int64_t end) { work(begin, end, Team()); });
}

}  // namespace trine::cpu
