#include "backends/openmp/team.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include <dlfcn.h>
#include <omp.h>
#include <unistd.h>
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

#include "backends/common/default_arithmetic.hpp"
#include "backends/common/plugin_support.hpp"
#include "backends/openmp/crowding.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace trine::openmp {
namespace {

using plugin::host;

/// Waits until `is_done()`, and meanwhile calls `should_stop`, which passes Ctrl-C on to the team.
template <class IsDone>
void wait_watchfully(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                     const IsDone& is_done) {
  while (!changed.wait_for(lock, std::chrono::milliseconds(10), is_done)) {
    lock.unlock();
    should_stop();
    lock.lock();
  }
}

/// The first thread of a forked child may have inherited a pool whose workers do not exist, and would wait
/// for them for ever. It hands its regions to this thread, which has no such past.
class Helper {
 public:
  Helper() {
    std::thread([this] { serve(); }).detach();
  }

  void run(const std::function<void()>& job, bool is_interruptible) {
    std::unique_lock lock(mutex_);
    job_ = &job;
    changed_.notify_all();
    const auto is_done = [&] { return job_ == nullptr; };
    is_interruptible ? wait_watchfully(changed_, lock, is_done) : changed_.wait(lock, is_done);
  }

 private:
  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return job_ != nullptr; });
      lock.unlock();
      (*job_)();
      lock.lock();
      job_ = nullptr;
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* job_ = nullptr;
};

int cpus_at_load = 0;
bool forked = false;
Helper* helper = nullptr;
thread_local bool owns_pool = false;
/// Every calling thread has a pool of its own, so they must share the CPUs.
std::atomic<int> busy_threads{0};

const trine_team& begin_team() {
  const trine_team* team = host().begin_team();
  if (team == nullptr) throw std::bad_alloc();
  return *team;
}

bool uses_places() { return omp_get_proc_bind() != omp_proc_bind_false; }

int threads_for(const trine_team& team) {
  if (omp_in_parallel() != 0) return 1;
  static const bool user_set_count = !support::setting("OMP_NUM_THREADS").empty();
  int wanted = team.requested > 0 ? team.requested : omp_get_max_threads();
  // A runtime counts the CPUs of the thread that loads it, once. That count is no wish of the user's.
  const bool from_old_mask = wanted == cpus_at_load || (wanted == 1 && team.undid_pin != 0);
  if (team.requested == 0 && from_old_mask && !user_set_count && !uses_places()) wanted = team.cpus;
  // With places, the caller is bound to one of them, and its mask says nothing about the rest.
  const int cpus = uses_places() ? omp_get_num_procs() : team.cpus;
  return std::min({wanted, cpus, team.quota});
}

/// Takes what other callers leave of the wanted threads, and at least one.
class ThreadShare {
 public:
  explicit ThreadShare(int wanted) {
    int busy = busy_threads;
    do {
      count_ = std::max(wanted - busy, 1);
    } while (!busy_threads.compare_exchange_weak(busy, busy + count_));
  }
  ThreadShare(const ThreadShare&) = delete;
  ThreadShare& operator=(const ThreadShare&) = delete;
  ~ThreadShare() { busy_threads -= count_; }

  int count() const { return count_; }

 private:
  int count_ = 1;
};

/// ThreadSanitizer cannot see OpenMP's barriers. This tells it that what a thread did before `leave` comes
/// before what another does after `arrive`.
class Handover {
 public:
#ifdef __SANITIZE_THREAD__
  void leave() { __tsan_release(this); }
  void arrive() { __tsan_acquire(this); }
#else
  void leave() {}
  void arrive() {}
#endif
};

/// Where a team's first thread waits for the others, since OpenMP's own barrier would keep it from noticing
/// Ctrl-C.
class FinishLine {
 public:
  void cross(int thread, int threads) {
    const auto all_crossed = [&] { return crossed_ == threads - 1; };
    if (thread != 0) {
      if (++crossed_ < threads - 1) return;
      const std::lock_guard lock(mutex_);
      return changed_.notify_one();
    }
    // Threads mostly finish together, and waking from sleep would take longer than they do.
    const Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(1);
    while (!all_crossed() && Clock::now() < deadline) std::this_thread::yield();
    if (all_crossed()) return;
    std::unique_lock lock(mutex_);
    wait_watchfully(changed_, lock, all_crossed);
  }

 private:
  std::atomic<int> crossed_{0};
  std::mutex mutex_;
  std::condition_variable changed_;
};

struct Region;
/// The interruptible region in which this thread takes part, or for which it waits.
thread_local Region* watched = nullptr;

struct Region {
  void take_part() {
    start.arrive();
    if (finish_line) watched = this;
    latecomers.note_start();
    host().join_team(&team);
    if (wakes_threads) ++arrivals;
    try {
      const plugin::DefaultArithmetic arithmetic;
      work(omp_get_thread_num(), omp_get_num_threads());
    } catch (...) {
      fail(std::current_exception());
    }
    latecomers.note_finish();
    if (wakes_threads) let_others_arrive();
    if (finish_line) {
      finish_line->cross(omp_get_thread_num(), omp_get_num_threads());
      watched = nullptr;
    }
    end.leave();
  }

  /// One that was woken on this CPU can move away only once it runs, which OpenMP's spinning would put off.
  void let_others_arrive() const {
    const Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(1);
    while (arrivals < omp_get_num_threads() && Clock::now() < deadline) std::this_thread::yield();
  }

  void fail(std::exception_ptr reason) {
    if (!failed.test_and_set()) failure = std::move(reason);
  }

  const trine_team& team;
  const Work& work;
  const bool wakes_threads;
  std::atomic<int> arrivals = 0;
  std::optional<FinishLine> finish_line = {};  ///< Only if it is interruptible.
  Latecomers latecomers = {};
  std::exception_ptr failure = {};
  std::atomic_flag failed = {};
  Handover start = {};
  Handover end = {};
};

/// Not watched, since the workers read the region's address before they arrive.
__attribute__((no_sanitize_thread, noinline)) void fork_and_join(Region* region, int threads) {
#pragma omp parallel num_threads(threads)
  region->take_part();
}

void run_region(Region& region, int threads) {
  owns_pool = true;
  region.start.leave();
  fork_and_join(&region, threads);
  region.end.arrive();
}

void run(const Plan& plan, const Work& work, bool is_interruptible) {
  const auto work_alone = [&] {
    plan(1);
    work(0, 1);
  };
  // This is a signal handler's work, and the team is busy with the launch that it has interrupted.
  if (watched != nullptr) return work_alone();
  const trine_team& team = begin_team();
  // The share is held whole, since the cores that a crowded team leaves out are not free for other callers.
  const ThreadShare share(threads_for(team));
  if (share.count() == 1) return work_alone();
  thread_local Crowding crowding;
  const Clock::time_point start = Clock::now();
  const int threads = crowding.team_size(share.count(), start);
  if (threads == 1) return work_alone();
  plan(threads);
  Region region{team, work, crowding.may_have_slept(start)};
  if (is_interruptible) region.finish_line.emplace();
  if (forked && gettid() == getpid()) {
    if (helper == nullptr) helper = new Helper;
    watched = is_interruptible ? &region : nullptr;
    helper->run([&] { run_region(region, threads); }, is_interruptible);
    watched = nullptr;
  } else {
    run_region(region, threads);
  }
  crowding.note_region(start, Clock::now(), region.latecomers.count());
  if (region.failure) std::rethrow_exception(region.failure);
}

}  // namespace

void end_teams_before_fork() {
  // OpenMP 5 has this function, but the runtimes inside some Python wheels are older.
  const auto pause =
      reinterpret_cast<int (*)(omp_pause_resource_t)>(dlsym(RTLD_DEFAULT, "omp_pause_resource_all"));
  if (owns_pool && pause != nullptr && pause(omp_pause_soft) == 0) owns_pool = false;
}

void note_fork() {
  forked = true;
  helper = nullptr;
}

void set_up_teams() {
  cpus_at_load = begin_team().cpus;
  constexpr std::size_t flags_field = 9;
  constexpr std::int64_t forked_without_exec = 0x40;
  forked = (support::process_status_field("self", flags_field).value_or(0) & forked_without_exec) != 0;
}

int available_threads() { return threads_for(begin_team()); }

void run_on_team(const Work& work) {
  run([](int /*most_threads*/) {}, work, false);
}
void run_on_planned_team(const Plan& plan, const Work& work) { run(plan, work, false); }
void run_interruptibly(const Plan& plan, const Work& work) { run(plan, work, true); }

bool should_stop() {
  if (watched != nullptr && watched->failed.test()) return true;
  if (!plugin::interrupted()) return false;
  if (watched != nullptr) watched->fail(std::make_exception_ptr(plugin::Interrupted()));
  return true;
}

}  // namespace trine::openmp
