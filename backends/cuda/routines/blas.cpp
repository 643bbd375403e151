#include "backends/cuda/routines/blas.hpp"

#include <complex>

#include "backends/cuda/routines/batch.hpp"
#include "backends/cuda/routines/element.hpp"
#include "backends/cuda/routines/tf32.hpp"
#include "backends/cuda/toolkit.hpp"

namespace trine::cuda {

struct Blas::Api {
  support::SharedLibrary library = toolkit_library("cuBLAS", "cublas", CUBLAS_VER_MAJOR);
  TRINE_IMPORT_OPTIONAL(cublasCreate);
  TRINE_IMPORT_OPTIONAL(cublasSetStream);
  TRINE_IMPORT_OPTIONAL(cublasSetMathMode);
  TRINE_IMPORT_OPTIONAL(cublasGetStatusString);
  TRINE_IMPORT_OPTIONAL(cublasGemmEx_64);
  TRINE_IMPORT_OPTIONAL(cublasGemmStridedBatchedEx_64);
  // NOLINTBEGIN(readability-identifier-naming)
  TRINE_IMPORT_TYPED(cublas, getrfBatched, getrfBatched)
  TRINE_IMPORT_TYPED(cublas, getrsBatched, getrsBatched)
  // NOLINTEND(readability-identifier-naming)
};

Blas::Blas(const Device& device) : device_(device), api_(loaded<Api>()) {
  device.with_room([&] { check(api_.cublasCreate(&handle_)); });
  check(api_.cublasSetStream(handle_, device.stream()));
}

void Blas::check(cublasStatus_t status) const {
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw std::bad_alloc();
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuBLAS: ") + api_.cublasGetStatusString(status));
}

void Blas::matmul(const trine_routine_call& call) const {
  visit_floating(call, [&]<class T>(T) {
    const auto [batch, rows, columns, depth, a, b] = call.matmul;
    const std::complex<RealOf<T>> one = 1;
    const std::complex<RealOf<T>> zero = 0;
    const auto taken = [](const trine_matrices& matrices) {
      return matrices.column_major != 0 ? CUBLAS_OP_T : CUBLAS_OP_N;
    };
    cublasComputeType_t precision = sizeof(RealOf<T>) == 4 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F;
    // Pedantic arithmetic rules out some quick kernels, so it is asked for only where TF32 would be used.
    if (is_tf32_forced()) {
      const bool single = precision == CUBLAS_COMPUTE_32F;
      check(api_.cublasSetMathMode(handle_, single ? CUBLAS_PEDANTIC_MATH : CUBLAS_DEFAULT_MATH));
      if (single) precision = CUBLAS_COMPUTE_32F_PEDANTIC;
    }
    constexpr cudaDataType type = data_type<T>;
    // A row-major result is the column-major product of the transposes, in reverse.
    check(batch == 1
              ? api_.cublasGemmEx_64(handle_, taken(b), taken(a), columns, rows, depth, &one, call.data[1],
                                     type, b.leading_stride, call.data[0], type, a.leading_stride, &zero,
                                     call.data[2], type, columns, precision, CUBLAS_GEMM_DEFAULT)
              : api_.cublasGemmStridedBatchedEx_64(handle_, taken(b), taken(a), columns, rows, depth, &one,
                                                   call.data[1], type, b.leading_stride, b.batch_stride,
                                                   call.data[0], type, a.leading_stride, a.batch_stride,
                                                   &zero, call.data[2], type, columns, rows * columns, batch,
                                                   precision, CUBLAS_GEMM_DEFAULT));
  });
}

void Blas::solve_batched(const trine_routine_call& call) const {
  visit_floating(call, [&]<class T>(T) {
    for_each_group<T>(call, [&](const Group<T>& group) {
      const int n = group.rows;
      const DeviceBlock matrices = group.addresses(device_, 0, n, n);
      int* pivots = group.template entry<int>(2, n);
      check(api_.getrfBatched<T>()(handle_, n, static_cast<T**>(matrices.get()), n, pivots, group.statuses(),
                                   group.count));
      if (group.extra == 0) return;
      const DeviceBlock sides = group.addresses(device_, 3, n, group.extra);
      int bad_argument = 0;
      check(api_.getrsBatched<T>()(handle_, CUBLAS_OP_N, n, group.extra, static_cast<T**>(matrices.get()), n,
                                   pivots, static_cast<T**>(sides.get()), n, &bad_argument, group.count));
    });
  });
}

}  // namespace trine::cuda
