// The program that links this has an allocator which counts its blocks, and which can be made to fail.
#pragma once

#include <cstdint>

namespace trine::test {

std::int64_t live_blocks();

/// While it lives, the allocation with this number fails, and if it is `lasting`, so does every later one.
/// The C library and the OpenMP runtime are spared: they end the process if they get no memory.
class Shortage {
 public:
  Shortage(std::int64_t first, bool lasting);
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage();

  /// Whether the latest one made any allocation fail.
  static bool struck();
};

}  // namespace trine::test
