#pragma once

#include <atomic>
#include <cstdint>

namespace trine::detail {

/// The source of `stats()`.
struct Counters {
  std::atomic<std::int64_t> launches{0};
  std::atomic<std::int64_t> compiles{0};
  std::atomic<std::int64_t> bytes_in_use{0};
  std::atomic<std::int64_t> peak_bytes{0};
  std::atomic<std::int64_t> bytes_uploaded{0};
  std::atomic<std::int64_t> bytes_downloaded{0};
  std::atomic<std::int64_t> launches_validated{0};
  std::atomic<std::int64_t> kernels_loaded{0};

  void add_bytes_in_use(std::int64_t bytes) {
    const std::int64_t now = bytes_in_use += bytes;
    for (std::int64_t peak = peak_bytes; peak < now && !peak_bytes.compare_exchange_weak(peak, now);) {
    }
  }
};

inline constinit Counters counters;

}  // namespace trine::detail
