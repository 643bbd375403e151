#include "graph/watch.hpp"

#include "graph/evaluate.hpp"

namespace trine::detail {
namespace {

// Those of all threads, since a binding may end one on another thread than it began on.
Watch* newest_watch = nullptr;

}  // namespace

Watch::Watch() {
  const RuntimeLock lock;
  older_ = std::exchange(newest_watch, this);
}

Watch::~Watch() {
  const RuntimeLock lock;
  Watch** link = &newest_watch;
  while (*link != this) link = &(*link)->older_;
  *link = older_;
  while (Storage* storage = newest_) {
    storage->leave_watch();
    hand_to(older_, thread_, *storage);
  }
}

void Watch::hand_to(Watch* first, std::thread::id thread, Storage& storage) {
  while (first != nullptr && first->thread_ != thread) first = first->older_;
  if (first == nullptr) return;
  storage.watched_from = &first->newest_;
  storage.next_watched = std::exchange(first->newest_, &storage);
  if (storage.next_watched != nullptr) storage.next_watched->watched_from = &storage.next_watched;
}

void Watch::notice(Storage& storage) { hand_to(newest_watch, std::this_thread::get_id(), storage); }

void Watch::start_results() {
  RuntimeLock lock;
  while (Storage* storage = next_result()) {
    storage->leave_watch();
    if (storage->handles > 0 && storage->readers == nullptr && !storage->producer->fused_before)
      evaluate(lock, *storage);
  }
}

Storage* Watch::next_result() const {
  // What the thread's newer watches list was made under this one too.
  for (const Watch* watch = newest_watch; watch != this; watch = watch->older_) {
    if (watch->thread_ == thread_ && watch->newest_ != nullptr) return watch->newest_;
  }
  return newest_;
}

}  // namespace trine::detail
