#pragma once

#include <cstddef>
#include <mutex>

#include <trine/plugin.h>

#include "backends/cuda/device.hpp"

namespace trine::cuda {

class Blas;
class Fft;
class Solver;

/// One device's routines. Each library is large, and is loaded only when a routine needs it.
class Routines {
 public:
  explicit Routines(const Device& device) : device_(device) {}

  trine_status run(const trine_routine_call& call);
  /// What the libraries keep between calls, and could give back.
  std::size_t bytes_held();
  void trim();

 private:
  template <class Library>
  Library& started(Library*& library);
  trine_status factorise(const trine_routine_call& call);

  const Device& device_;
  std::mutex mutex_;
  // Never destroyed, as the device is never closed.
  Blas* blas_ = nullptr;
  Solver* solver_ = nullptr;
  Fft* fft_ = nullptr;
};

}  // namespace trine::cuda
