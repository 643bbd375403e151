#pragma once

#include <atomic>
#include <cstdint>

namespace trine::detail {

/// For a counter that only the holder of the RuntimeLock changes. An atomic addition would be a tenth of the
/// time of a small call.
inline std::int64_t add_under_lock(std::atomic<std::int64_t>& counter, std::int64_t amount) {
  const std::int64_t sum = counter.load(std::memory_order_relaxed) + amount;
  counter.store(sum, std::memory_order_relaxed);
  return sum;
}

/// The source of `stats()`.
struct Counters {
  std::atomic<std::int64_t> launches{0};
  std::atomic<std::int64_t> tiny_launches{0};
  std::atomic<std::int64_t> compiles{0};
  std::atomic<std::int64_t> bytes_in_use{0};
  std::atomic<std::int64_t> peak_bytes{0};
  std::atomic<std::int64_t> bytes_uploaded{0};
  std::atomic<std::int64_t> bytes_downloaded{0};
  std::atomic<std::int64_t> launches_validated{0};
  std::atomic<std::int64_t> kernels_loaded{0};
  std::atomic<std::int64_t> recordings{0};
  std::atomic<std::int64_t> recording_bytes{0};
  std::atomic<std::int64_t> replays{0};
  std::atomic<std::int64_t> failures{0};  ///< Plans, launches and checks that have thrown.

  /// It needs the RuntimeLock.
  void add_bytes_in_use(std::int64_t bytes) {
    const std::int64_t now = add_under_lock(bytes_in_use, bytes);
    if (now > peak_bytes.load(std::memory_order_relaxed)) peak_bytes.store(now, std::memory_order_relaxed);
  }
};

inline constinit Counters counters;

}  // namespace trine::detail
