#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

namespace trine::plugin {

/// An urgent job goes ahead of those that are waiting.
enum class Urgency : std::uint8_t { usual, urgent };

/// The thread that compiles behind first calls. At exit, queued jobs are dropped and the one in flight is
/// awaited.
class BackgroundWorker {
 public:
  static BackgroundWorker& instance();

  /// Jobs must not throw.
  void submit(std::function<void()> job, Urgency urgency = Urgency::usual);
  void wait_until_idle();

  /// For the table's `before_exit`.
  static void stop();
  /// The thread is gone. If the compiler lives in this process, its state may be torn: no more jobs are
  /// taken.
  static void after_fork_in_child(bool compiles_in_process);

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
