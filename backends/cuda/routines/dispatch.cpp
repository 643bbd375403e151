// Sends a call to one of our kernels, or to the library that has the routine.
#include "backends/cuda/routines/routines.hpp"

#include "backends/cuda/routines/blas.hpp"
#include "backends/cuda/routines/fft.hpp"
#include "backends/cuda/routines/kernels.hpp"
#include "backends/cuda/routines/solver.hpp"
#include "backends/cuda/routines/tf32.hpp"

namespace trine::cuda {
namespace {

/// A batched LU gives each matrix only a few threads.
bool suits_batched_solve(const trine_factor_sizes& sizes) {
  return sizes.batch > 1 && sizes.rows <= 32 * std::min<std::int64_t>(sizes.batch, 32);
}

}  // namespace

template <class Library>
Library& Routines::started(Library*& library) {
  if (library == nullptr) library = new Library(device_);
  return *library;
}

trine_status Routines::factorise(const trine_routine_call& call) {
  if (call.routine != TRINE_ROUTINE_SOLVE || !suits_batched_solve(call.factor))
    return started(solver_).factorise(call);
  started(blas_).solve_batched(call);
  return TRINE_OK;
}

trine_status Routines::run(const trine_routine_call& call) {
  const std::lock_guard lock(mutex_);
  switch (call.routine) {
    case TRINE_ROUTINE_SORT: sort(device_, call); return TRINE_OK;
    case TRINE_ROUTINE_SCAN: scan(device_, call); return TRINE_OK;
    case TRINE_ROUTINE_IIR: iir(device_, call); return TRINE_OK;
    case TRINE_ROUTINE_DISTANCES: distances(device_, call); return TRINE_OK;
    case TRINE_ROUTINE_RESIZE: resize(device_, call); return TRINE_OK;
    case TRINE_ROUTINE_MATMUL: started(blas_).matmul(call); return TRINE_OK;
    case TRINE_ROUTINE_TRIANGULAR: started(blas_).solve_triangular(call); return TRINE_OK;
    case TRINE_ROUTINE_FFT: started(fft_).run(call); return TRINE_OK;
    case TRINE_ROUTINE_SOLVE:
    case TRINE_ROUTINE_CHOLESKY:
    case TRINE_ROUTINE_QR:
    case TRINE_ROUTINE_EIGH:
    case TRINE_ROUTINE_EIG:
    case TRINE_ROUTINE_SVD:
      if (call.type != TRINE_TYPE_f32 || !is_tf32_forced()) return factorise(call);
      return factorise_in_double(device_, call,
                                 [&](const trine_routine_call& wide) { return factorise(wide); });
    default: return TRINE_UNSUPPORTED;
  }
}

std::size_t Routines::bytes_held() {
  const std::lock_guard lock(mutex_);
  return fft_ != nullptr ? fft_->bytes_held() : 0;
}

void Routines::trim() {
  const std::lock_guard lock(mutex_);
  if (fft_ != nullptr) fft_->forget_plans();
}

}  // namespace trine::cuda
