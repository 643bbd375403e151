#include "backends/common/background_worker.hpp"

#include <cstdlib>
#include <new>
#include <thread>

#include "backends/common/plugin_support.hpp"

namespace trine::plugin {

BackgroundWorker& BackgroundWorker::instance() {
  static BackgroundWorker& worker = *new BackgroundWorker;  // Never destroyed: its thread outlives main.
  return worker;
}

void BackgroundWorker::submit(std::function<void()> job, Urgency urgency) {
  const std::lock_guard lock(mutex_);
  if (stopped_) return;
  if (!started_) {
    host().begin_team();  // The new thread inherits this one's affinity.
    std::thread([this] { run(); }).detach();
    started_ = true;
    std::atexit(stop);
  }
  jobs_.insert(urgency == Urgency::urgent ? jobs_.begin() : jobs_.end(), std::move(job));
  changed_.notify_all();
}

void BackgroundWorker::wait_until_idle() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !busy_ && (jobs_.empty() || stopped_); });
}

void BackgroundWorker::stop() {
  BackgroundWorker& worker = instance();
  {
    const std::lock_guard lock(worker.mutex_);
    worker.stopped_ = true;
  }
  worker.wait_until_idle();
}

void BackgroundWorker::after_fork_in_child(bool compiles_in_process) {
  const bool had_thread = instance().started_;
  (new (&instance()) BackgroundWorker)->stopped_ = had_thread && compiles_in_process;
}

void BackgroundWorker::run() {
  std::unique_lock lock(mutex_);
  for (bool first = true;; first = false) {
    changed_.wait(lock, [&] { return !jobs_.empty() && !stopped_; });
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    busy_ = true;
    lock.unlock();
    job();
    job = nullptr;
    // For an exit that skips `before_exit`: go before the handlers that the compiler has now registered.
    if (first) std::atexit(stop);
    lock.lock();
    busy_ = false;
    changed_.notify_all();
  }
}

}  // namespace trine::plugin
