#pragma once

#include <memory>
#include <utility>

#include "replay/notices.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail::sparsity {

/// What the place holds, which is made at the first call and then stays. No lock is held while it is made, so
/// threads may each make one; the first to finish wins.
template <class T, class Make>
const T& keep(std::unique_ptr<const T>& place, const Make& make) {
  if (const RuntimeLock lock; place) return *place;
  // A replay would do this work again, and might have to wait for it.
  postpone_recording();
  auto made = std::make_unique<const T>(make());
  const RuntimeLock lock;
  if (!place) place = std::move(made);
  return *place;
}

}  // namespace trine::detail::sparsity
