#include "runtime/recycler.hpp"

#include <algorithm>

#include <pthread.h>

namespace trine::detail {

void* Recycler::allocate_fresh(std::size_t bytes) {
  // As many as a full queue of statements frees at once.
  constexpr int longest_list = 2048;
  // A `thread_local` with a destructor would abort if memory ran out at its first use.
  static pthread_key_t key;
  static const bool has_key = pthread_key_create(&key, [](void* /*lists*/) { trim(); }) == 0;
  if (!own().is_open && has_key && pthread_setspecific(key, &own()) == 0) {
    own().is_open = true;
    for (List& list : own().lists) list.room = longest_list;
  }
  return ::operator new(std::max<std::size_t>(class_of(bytes), 1) * unit);
}

void Recycler::trim() noexcept {
  for (List& list : own().lists) {
    while (list.first != nullptr)
      ::operator delete(std::exchange(list.first, *static_cast<void**>(list.first)));
  }
  own() = {};
}

}  // namespace trine::detail
