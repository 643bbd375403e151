#pragma once

#include <trine/plugin.h>

#include <cusolverDn.h>

#include "backends/cuda/routines/batch.hpp"

namespace trine::cuda {

/// cuSOLVER on one device's stream, for one thread at a time. It is never closed.
class Solver {
 public:
  explicit Solver(const Device& device);

  /// Any of the factorising routines.
  trine_status factorise(const trine_routine_call& call) const;

 private:
  struct Api;

  template <class T>
  void solve(const Group<T>& one) const;
  template <class T>
  void cholesky(const Group<T>& group) const;
  template <class T>
  void qr(const Group<T>& one) const;
  template <class T>
  void eigh(const Group<T>& group) const;
  template <class T>
  void eig(const Group<T>& one) const;
  template <class T>
  void svd(const Group<T>& one) const;
  template <class T>
  void small_svds(const Group<T>& group) const;

  const Device& device_;
  const Api& api_;
  cusolverDnHandle_t handle_ = nullptr;
  cusolverDnParams_t parameters_ = nullptr;
  syevjInfo_t eigh_settings_ = nullptr;
  gesvdjInfo_t svd_settings_ = nullptr;
};

}  // namespace trine::cuda
