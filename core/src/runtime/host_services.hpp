#pragma once

#include <trine/plugin.h>
#include "runtime/first_thread.hpp"

namespace trine::detail {

/// The table of core's services that every backend is given.
const trine_host& host_services();

class WarmingUp;
/// How many calls of `warm_up` this thread is in.
inline int& warm_up_depth() { return PerThread<int, WarmingUp>::get(); }

class WarmingUp {
 public:
  WarmingUp() { ++warm_up_depth(); }
  WarmingUp(const WarmingUp&) = delete;
  WarmingUp& operator=(const WarmingUp&) = delete;
  ~WarmingUp() { --warm_up_depth(); }
};

}  // namespace trine::detail
