#pragma once

#include <trine/plugin.h>

namespace trine::detail {

/// The table of core's services that every backend is given.
const trine_host& host_services();

/// How many calls of `warm_up` this thread is in.
inline thread_local int warm_up_depth = 0;

class WarmingUp {
 public:
  WarmingUp() { ++warm_up_depth; }
  WarmingUp(const WarmingUp&) = delete;
  WarmingUp& operator=(const WarmingUp&) = delete;
  ~WarmingUp() { --warm_up_depth; }
};

}  // namespace trine::detail
