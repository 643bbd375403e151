#pragma once

#include <cstdint>
#include <thread>
#include <vector>

#include "graph/storage.hpp"

namespace trine::detail {

/// Tells which statements a thread has called for since it was made, so that a timer or a stream can start
/// them.
class Watch {
 public:
  Watch();

  /// Runs the writes, and the results that someone holds, unless they are only steps toward another result.
  void start_results() const;
  /// Runs those results, but not the writes. One that fails reports that when it is read.
  void try_to_start_results() const;

 private:
  std::vector<Pin> results() const;

  std::thread::id thread_ = std::this_thread::get_id();
  std::uint64_t first_ = 0;
};

}  // namespace trine::detail
