// Plain hand-written versions of the jobs: what a programmer would write without tuning.
#pragma once

#include <cstddef>
#include <cstdint>

namespace trine::bench {

enum class Kind { add, pow, sin, sum, black_scholes, beamform, motion };

constexpr float rate = 0.02F;
constexpr float volatility = 0.3F;
constexpr int channels = 31;

struct Buffers {
  void* inputs[3];
  void* output;
  std::int64_t points;
};

/// One kind of device. Every function waits for its work, and throws if that fails.
struct Hand {
  void* (*allocate)(std::size_t bytes);
  void (*deallocate)(void* block);
  /// Between any two of host and device, as fast as the device's own library can.
  void (*copy)(void* destination, const void* source, std::size_t bytes);
  void (*run)(Kind kind, const Buffers& buffers);
  /// The C++ library that a programmer might use instead. It returns false for a job that it cannot spell.
  const char* library;
  bool (*run_library)(Kind kind, const Buffers& buffers);
};

bool run_with_eigen(Kind kind, const Buffers& buffers);
bool run_with_thrust(Kind kind, const Buffers& buffers);

const Hand& hand_cuda();
const Hand& hand_openmp();

}  // namespace trine::bench
