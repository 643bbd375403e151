#pragma once

#include <thread>

#include "graph/storage.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {

/// Lists the storages that a thread makes pending while it lives, so that a timer or a stream can start them.
class Watch {
 public:
  Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  /// Needs the RuntimeLock.
  static void notice(Storage& storage);

  /// Runs those that someone holds, unless they are only steps toward another result.
  void start_results();

 private:
  /// Lists the storage in the thread's newest watch from `first` on, if there is one.
  static void hand_to(Watch* first, std::thread::id thread, Storage& storage);
  Storage* next_result() const;

  const std::thread::id thread_ = std::this_thread::get_id();
  Watch* older_ = nullptr;
  Storage* newest_ = nullptr;
};

}  // namespace trine::detail
