#include "backends/cuda/routines/blas.hpp"

#include <bit>
#include <complex>

#include "backends/cuda/routines/batch.hpp"
#include "backends/cuda/routines/element.hpp"
#include "backends/cuda/routines/tf32.hpp"
#include "backends/cuda/toolkit.hpp"

namespace trine::cuda {

struct Blas::Api {
  support::SharedLibrary library = cublas.load();
  TRINE_IMPORT_OPTIONAL(cublasCreate);
  TRINE_IMPORT_OPTIONAL(cublasSetStream);
  TRINE_IMPORT_OPTIONAL(cublasSetMathMode);
  TRINE_IMPORT_OPTIONAL(cublasGetStatusString);
  TRINE_IMPORT_OPTIONAL(cublasGemmEx_64);
  TRINE_IMPORT_OPTIONAL(cublasGemmStridedBatchedEx_64);
  // NOLINTBEGIN(readability-identifier-naming)
  TRINE_IMPORT_TYPED(cublas, getrfBatched, getrfBatched)
  TRINE_IMPORT_TYPED(cublas, getrsBatched, getrsBatched)
  TRINE_IMPORT_TYPED(cublas, trsm_v2, trsm_v2)
  TRINE_IMPORT_TYPED(cublas, trsmBatched, trsmBatched)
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

bool Blas::avoid_tf32(const trine_routine_call& call) const {
  // Pedantic arithmetic rules out some quick kernels, so it is asked for only where TF32 would be used.
  if (!is_tf32_forced()) return false;
  const bool single = call.type == TRINE_TYPE_f32;
  check(api_.cublasSetMathMode(handle_, single ? CUBLAS_PEDANTIC_MATH : CUBLAS_DEFAULT_MATH));
  return single;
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
    if (avoid_tf32(call)) precision = CUBLAS_COMPUTE_32F_PEDANTIC;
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

void Blas::solve_triangular(const trine_routine_call& call) const {
  const trine_triangular_sizes& sizes = call.triangular;
  const auto rows = static_cast<int>(sizes.rows);
  const auto columns = static_cast<int>(sizes.columns);
  avoid_tf32(call);
  visit_floating(call, [&]<class T>(T) {
    const auto one = std::bit_cast<T>(std::conditional_t<is_complex<T>, std::complex<RealOf<T>>, T>(1));
    const auto solve = [&](auto function, auto matrices, auto sides, auto... count) {
      check(function(handle_, CUBLAS_SIDE_LEFT,
                     sizes.lower != 0 ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER,
                     sizes.transposed != 0 ? CUBLAS_OP_T : CUBLAS_OP_N,
                     sizes.unit_diagonal != 0 ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, rows, columns, &one,
                     matrices, rows, sides, rows, count...));
    };
    if (sizes.batch == 1)
      return solve(api_.trsm_v2<T>(), static_cast<T*>(call.data[0]), static_cast<T*>(call.data[1]));
    for (std::int64_t first = 0; first < sizes.batch; first += most_in_group) {
      const std::int64_t count = std::min(most_in_group, sizes.batch - first);
      const auto addresses = [&](int entry, std::int64_t width) {
        const std::uint64_t step = sizeof(T) * sizes.rows * width;
        return progression(device_, reinterpret_cast<std::uint64_t>(call.data[entry]) + first * step, step,
                           count);
      };
      const DeviceBlock matrices = addresses(0, rows);
      const DeviceBlock sides = addresses(1, columns);
      solve(api_.trsmBatched<T>(), static_cast<T**>(matrices.get()), static_cast<T**>(sides.get()),
            static_cast<int>(count));
    }
  });
}

}  // namespace trine::cuda
