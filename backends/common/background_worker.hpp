#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace trine::plugin {

/// The thread that compiles behind first calls. At exit, queued jobs are dropped and the one in flight is
/// awaited. In a forked child it accepts no job, since the thread is gone and the compiler's state may be
/// torn.
class BackgroundWorker {
 public:
  static BackgroundWorker& instance();

  /// Jobs must not throw.
  void submit(std::function<void()> job);
  void wait_until_idle();

  /// For the table's `before_exit` and `after_fork_in_child`.
  static void stop();
  static void after_fork_in_child();

 private:
  BackgroundWorker() = default;
  void run();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  bool started_ = false;
  bool busy_ = false;
  bool stopped_ = false;
};

}  // namespace trine::plugin
