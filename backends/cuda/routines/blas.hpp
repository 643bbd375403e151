#pragma once

#include <cublas_v2.h>
#include <trine/routines.h>

#include "backends/cuda/device.hpp"

namespace trine::cuda {

/// cuBLAS on one device's stream, for one thread at a time. It is never closed.
class Blas {
 public:
  explicit Blas(const Device& device);

  void matmul(const trine_routine_call& call) const;
  /// The solve routine, for many small matrices at once.
  void solve_batched(const trine_routine_call& call) const;
  void solve_triangular(const trine_routine_call& call) const;

 private:
  struct Api;
  void check(cublasStatus_t status) const;
  /// Keeps TF32 out of the calls that follow. Returns whether that takes pedantic arithmetic.
  bool avoid_tf32(const trine_routine_call& call) const;

  const Device& device_;
  const Api& api_;
  cublasHandle_t handle_ = nullptr;
};

}  // namespace trine::cuda
