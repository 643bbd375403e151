// cuBLAS, cuFFT and cuSOLVER, as far as the jobs call them. Like CUDA 12.4's, this cuSOLVER has no Xgeev.
#include <cstdint>

#include "tests/cuda/stubs/stub.hpp"

using std::int64_t;
using trine::stub::record;

// NOLINTBEGIN(readability-identifier-naming)
STUB(cublasGetProperty, [](int property, int* value) {
  *value = 97 + property;
  return 0;
});
RECORDED(cublasCreate_v2);
RECORDED(cublasSetStream_v2);
RECORDED(cublasGetStatusString);
STUB(cublasSetMathMode, [](void*, int mode) { return record("cublasSetMathMode " + std::to_string(mode)); });
STUB(cublasGemmEx_64, [](void*, int, int, int64_t, int64_t, int64_t, void*, void*, int, int64_t, void*, int,
                         int64_t, void*, void*, int, int64_t, int compute_type) {
  return record("cublasGemmEx_64 " + std::to_string(compute_type));
});
RECORDED(cublasGemmStridedBatchedEx_64);

RECORDED(cufftCreate);
RECORDED(cufftDestroy);
RECORDED(cufftSetAutoAllocation);
RECORDED(cufftMakePlanMany64);
RECORDED(cufftSetStream);
RECORDED(cufftSetWorkArea);
RECORDED(cufftXtExec);

RECORDED(cusolverDnCreate);
RECORDED(cusolverDnSetStream);
RECORDED(cusolverDnCreateParams);
RECORDED(cusolverDnCreateSyevjInfo);
RECORDED(cusolverDnCreateGesvdjInfo);
RECORDED(cusolverDnXsyevd_bufferSize);
RECORDED(cusolverDnXsyevd);
RECORDED(cusolverDnXgesvd_bufferSize);
RECORDED(cusolverDnXgesvd);
RECORDED(cusolverDnDgetrf_bufferSize);
RECORDED(cusolverDnDgetrf);
RECORDED(cusolverDnDgeqrf_bufferSize);
RECORDED(cusolverDnDgeqrf);
RECORDED(cusolverDnDorgqr_bufferSize);
RECORDED(cusolverDnDorgqr);
// NOLINTEND(readability-identifier-naming)
