#pragma once

#include <cstddef>
#include <list>
#include <vector>

#include <cufft.h>
#include <trine/routines.h>

#include "backends/cuda/device.hpp"

namespace trine::cuda {

/// cuFFT on one device's stream, with its recent plans, for one thread at a time.
class Fft {
 public:
  explicit Fft(const Device& device);

  void run(const trine_routine_call& call);
  /// What the plans hold on the device. Their workspace comes from the pool at each run.
  std::size_t bytes_held() const;
  void forget_plans() { keep_at_most(0, 0); }

 private:
  struct Api;
  struct Plan {
    std::vector<long long> key;  ///< The lengths, the batch and the type.
    cufftHandle handle = 0;
    std::size_t workspace_bytes = 0;
    std::size_t bytes_held = 0;
  };

  const Plan& plan_for(const trine_routine_call& call);
  void make(Plan& plan) const;
  void keep_at_most(std::size_t plans, std::size_t bytes);

  const Device& device_;
  const Api& api_;
  std::list<Plan> recent_first_;
};

}  // namespace trine::cuda
