// Sends a call to the shared routine, or to the backend's own version.
#include "backends/cpu/routines.hpp"

#include "backends/common/plugin_support.hpp"
#include "backends/cpu/large_stack.hpp"

namespace trine::cpu {
namespace {

trine_status dispatch(const trine_routine_call& call, const Means& means, const OwnRoutines& own) {
  const plugin::DefaultArithmetic arithmetic;
  switch (call.routine) {
    case TRINE_ROUTINE_SORT: own.sort(call, means.team); break;
    case TRINE_ROUTINE_SCAN: own.scan(call, means.team); break;
    case TRINE_ROUTINE_MATMUL: matmul(call, means); break;
    case TRINE_ROUTINE_FFT: own.fft(call, means.team); break;
    case TRINE_ROUTINE_SOLVE: solve(call, means); break;
    case TRINE_ROUTINE_CHOLESKY: cholesky(call, means); break;
    case TRINE_ROUTINE_QR: qr(call, means); break;
    case TRINE_ROUTINE_EIGH: eigh(call, means); break;
    case TRINE_ROUTINE_EIG: eig(call, means); break;
    case TRINE_ROUTINE_SVD: svd(call, means); break;
    case TRINE_ROUTINE_IIR: own.iir(call, means.team); break;
    case TRINE_ROUTINE_DISTANCES: own.distances(call, means.team); break;
    case TRINE_ROUTINE_RESIZE: own.resize(call, means.team); break;
    case TRINE_ROUTINE_TRIANGULAR: solve_triangular(call, means); break;
    default: return TRINE_UNSUPPORTED;
  }
  return TRINE_OK;
}

}  // namespace

trine_status run_routine(const trine_routine_call& call, const Means& means, const OwnRoutines& own) {
  trine_status status = TRINE_OK;
  with_large_stack([&] { status = dispatch(call, means, own); });
  return status;
}

}  // namespace trine::cpu
