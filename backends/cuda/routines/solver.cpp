#include "backends/cuda/routines/solver.hpp"

#include <vector>

#include "backends/cuda/routines/element.hpp"
#include "backends/cuda/toolkit.hpp"

// The general eigensolver came with CUDA 12.6 Update 2. All of CUDA 12's cuSOLVERs have one soname, so the
// loaded one may be older.
#define TRINE_HAS_GEEV (CUSOLVER_VERSION >= 11701)

namespace trine::cuda {
namespace {

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
constexpr std::int64_t largest_for_jacobi = 32;
constexpr std::int64_t largest_for_batched_cholesky = 512;

void check(cusolverStatus_t status) {
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) throw std::bad_alloc();
  if (status != CUSOLVER_STATUS_SUCCESS)
    throw std::runtime_error("cuSOLVER failed with status " + std::to_string(status));
}

cusolverEigMode_t vectors_if(bool wanted) {
  return wanted ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

/// The workspace of a call, whose number of elements `ask` writes.
template <class T>
struct Workspace {
  template <class Ask>
  Workspace(const Device& device, const Ask& ask) {
    check(ask(&size));
    block = device.workspace((static_cast<std::size_t>(size) + 1) * sizeof(T));
  }
  T* data() const { return static_cast<T*>(block.get()); }

  int size = 0;
  DeviceBlock block;
};

/// Runs a 64-bit call, which wants a workspace on the host as well as on the device.
template <class Ask, class Run>
void with_workspaces(const Device& device, const Ask& ask, const Run& run) {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(ask(&device_bytes, &host_bytes));
  const DeviceBlock on_device = device.workspace(device_bytes);
  std::vector<char> on_host(host_bytes);
  check(run(on_device.get(), device_bytes, on_host.data(), host_bytes));
  if (host_bytes > 0) device.synchronize();
}

}  // namespace

struct Solver::Api {
  support::SharedLibrary library = cusolver.load();
  TRINE_IMPORT_OPTIONAL(cusolverDnCreate);
  TRINE_IMPORT_OPTIONAL(cusolverDnSetStream);
  TRINE_IMPORT_OPTIONAL(cusolverDnCreateParams);
  TRINE_IMPORT_OPTIONAL(cusolverDnCreateSyevjInfo);
  TRINE_IMPORT_OPTIONAL(cusolverDnCreateGesvdjInfo);
  TRINE_IMPORT_OPTIONAL(cusolverDnXsyevd_bufferSize);
  TRINE_IMPORT_OPTIONAL(cusolverDnXsyevd);
  TRINE_IMPORT_OPTIONAL(cusolverDnXgesvd_bufferSize);
  TRINE_IMPORT_OPTIONAL(cusolverDnXgesvd);
#if TRINE_HAS_GEEV
  TRINE_IMPORT_OPTIONAL(cusolverDnXgeev_bufferSize);
  TRINE_IMPORT_OPTIONAL(cusolverDnXgeev);
  const bool has_geev = cusolverDnXgeev_bufferSize.exists() && cusolverDnXgeev.exists();
#else
  const bool has_geev = false;
#endif
  // NOLINTBEGIN(readability-identifier-naming)
  TRINE_IMPORT_TYPED(cusolverDn, getrf_bufferSize, getrf_bufferSize)
  TRINE_IMPORT_TYPED(cusolverDn, getrf, getrf)
  TRINE_IMPORT_TYPED(cusolverDn, getrs, getrs)
  TRINE_IMPORT_TYPED(cusolverDn, potrf_bufferSize, potrf_bufferSize)
  TRINE_IMPORT_TYPED(cusolverDn, potrf, potrf)
  TRINE_IMPORT_TYPED(cusolverDn, potrfBatched, potrfBatched)
  TRINE_IMPORT_TYPED(cusolverDn, geqrf_bufferSize, geqrf_bufferSize)
  TRINE_IMPORT_TYPED(cusolverDn, geqrf, geqrf)
  TRINE_IMPORT_TYPED(cusolverDn, orgqr_bufferSize, ungqr_bufferSize)
  TRINE_IMPORT_TYPED(cusolverDn, orgqr, ungqr)
  TRINE_IMPORT_TYPED(cusolverDn, syevjBatched_bufferSize, heevjBatched_bufferSize)
  TRINE_IMPORT_TYPED(cusolverDn, syevjBatched, heevjBatched)
  TRINE_IMPORT_TYPED(cusolverDn, gesvdjBatched_bufferSize, gesvdjBatched_bufferSize)
  TRINE_IMPORT_TYPED(cusolverDn, gesvdjBatched, gesvdjBatched)
  // NOLINTEND(readability-identifier-naming)
};

Solver::Solver(const Device& device) : device_(device), api_(loaded<Api>()) {
  device.with_room([&] { check(api_.cusolverDnCreate(&handle_)); });
  check(api_.cusolverDnSetStream(handle_, device.stream()));
  // A version that lacks one of these also lacks the routines that take its result.
  if (api_.cusolverDnCreateParams.exists()) check(api_.cusolverDnCreateParams(&parameters_));
  if (api_.cusolverDnCreateSyevjInfo.exists()) check(api_.cusolverDnCreateSyevjInfo(&eigh_settings_));
  if (api_.cusolverDnCreateGesvdjInfo.exists()) check(api_.cusolverDnCreateGesvdjInfo(&svd_settings_));
}

template <class T>
void Solver::solve(const Group<T>& one) const {
  const int n = one.rows;
  int* pivots = one.template entry<int>(2, n);
  const Workspace<T> work(
      device_, [&](int* size) { return api_.getrf_bufferSize<T>()(handle_, n, n, one.matrices(), n, size); });
  check(api_.getrf<T>()(handle_, n, n, one.matrices(), n, work.data(), pivots, one.statuses()));
  if (one.extra == 0) return;
  // This status only reports bad arguments, and must not hide the first.
  auto* ignored = reinterpret_cast<int*>(work.data());
  check(api_.getrs<T>()(handle_, CUBLAS_OP_N, n, one.extra, one.matrices(), n, pivots,
                        one.entry(3, n, one.extra), n, ignored));
}

template <class T>
void Solver::cholesky(const Group<T>& group) const {
  const int n = group.rows;
  if (group.count > 1) {
    const DeviceBlock matrices = group.addresses(device_, 0, n, n);
    return check(api_.potrfBatched<T>()(handle_, lower, n, static_cast<T**>(matrices.get()), n,
                                        group.statuses(), group.count));
  }
  const Workspace<T> work(device_, [&](int* size) {
    return api_.potrf_bufferSize<T>()(handle_, lower, n, group.matrices(), n, size);
  });
  check(api_.potrf<T>()(handle_, lower, n, group.matrices(), n, work.data(), work.size, group.statuses()));
}

template <class T>
void Solver::qr(const Group<T>& one) const {
  const int m = one.rows;
  const int reflectors = std::min(m, one.columns);
  T* q = one.entry(2, m, one.extra);
  const DeviceBlock block = device_.workspace(reflectors * sizeof(T));
  auto* scales = static_cast<T*>(block.get());
  const Workspace<T> first(device_, [&](int* size) {
    return api_.geqrf_bufferSize<T>()(handle_, m, one.columns, one.matrices(), m, size);
  });
  check(api_.geqrf<T>()(handle_, m, one.columns, one.matrices(), m, scales, first.data(), first.size,
                        one.statuses()));
  device_.copy(q, one.matrices(), sizeof(T) * m * reflectors);
  const Workspace<T> second(device_, [&](int* size) {
    return api_.orgqr_bufferSize<T>()(handle_, m, one.extra, reflectors, q, m, scales, size);
  });
  check(api_.orgqr<T>()(handle_, m, one.extra, reflectors, q, m, scales, second.data(), second.size,
                        one.statuses()));
}

template <class T>
void Solver::eigh(const Group<T>& group) const {
  const int n = group.rows;
  auto* values = group.template entry<RealOf<T>>(2, n);
  const cusolverEigMode_t job = vectors_if(group.extra != 0);
  if (group.count > 1) {
    const Workspace<T> work(device_, [&](int* size) {
      return api_.syevjBatched_bufferSize<T>()(handle_, job, lower, n, group.matrices(), n, values, size,
                                               eigh_settings_, group.count);
    });
    return check(api_.syevjBatched<T>()(handle_, job, lower, n, group.matrices(), n, values, work.data(),
                                        work.size, group.statuses(), eigh_settings_, group.count));
  }
  const auto call = [&](auto function, auto... rest) {
    return function(handle_, parameters_, job, lower, n, data_type<T>, group.matrices(), n,
                    data_type<RealOf<T>>, values, data_type<T>, rest...);
  };
  with_workspaces(
      device_, [&](auto... sizes) { return call(api_.cusolverDnXsyevd_bufferSize, sizes...); },
      [&](auto... work) { return call(api_.cusolverDnXsyevd, work..., group.statuses()); });
}

template <class T>
void Solver::eig([[maybe_unused]] const Group<T>& one) const {
#if TRINE_HAS_GEEV
  using Complex = std::conditional_t<sizeof(RealOf<T>) == 4, cuComplex, cuDoubleComplex>;
  const int n = one.rows;
  const auto call = [&](auto function, auto... rest) {
    return function(handle_, parameters_, vectors_if(false), vectors_if(one.extra != 0), n, data_type<T>,
                    one.matrices(), n, data_type<Complex>, one.template entry<Complex>(2, n), data_type<T>,
                    nullptr, n, data_type<T>, one.entry(3, n, n), n, data_type<T>, rest...);
  };
  with_workspaces(
      device_, [&](auto... sizes) { return call(api_.cusolverDnXgeev_bufferSize, sizes...); },
      [&](auto... work) { return call(api_.cusolverDnXgeev, work..., one.statuses()); });
#endif
}

template <class T>
void Solver::svd(const Group<T>& one) const {
  const int m = one.rows;
  const int n = one.columns;
  const signed char job = one.extra == 0 ? 'N' : (one.extra > n ? 'A' : 'S');
  const auto call = [&](auto function, auto... rest) {
    return function(handle_, parameters_, job, job, m, n, data_type<T>, one.matrices(), m,
                    data_type<RealOf<T>>, one.template entry<RealOf<T>>(2, n), data_type<T>,
                    one.entry(3, m, one.extra), m, data_type<T>, one.entry(4, n, n), n, data_type<T>,
                    rest...);
  };
  with_workspaces(
      device_, [&](auto... sizes) { return call(api_.cusolverDnXgesvd_bufferSize, sizes...); },
      [&](auto... work) { return call(api_.cusolverDnXgesvd, work..., one.statuses()); });
}

/// This call always writes the whole of U, and V in place of its adjoint.
template <class T>
void Solver::small_svds(const Group<T>& group) const {
  const int m = group.rows;
  const int n = group.columns;
  const DeviceBlock whole_u = device_.workspace(sizeof(T) * m * m * group.count);
  const DeviceBlock spare_v = device_.workspace(group.extra == 0 ? sizeof(T) * n * n * group.count : 0);
  T* v = group.extra == 0 ? static_cast<T*>(spare_v.get()) : group.entry(4, n, n);
  const auto call = [&](auto function, auto... rest) {
    return function(handle_, vectors_if(group.extra != 0), m, n, group.matrices(), m,
                    group.template entry<RealOf<T>>(2, n), static_cast<T*>(whole_u.get()), m, v, n, rest...,
                    svd_settings_, group.count);
  };
  const Workspace<T> work(device_, [&](int* size) { return call(api_.gesvdjBatched_bufferSize<T>(), size); });
  check(call(api_.gesvdjBatched<T>(), work.data(), work.size, group.statuses()));
  if (group.extra == 0) return;
  device_.pack_rows(group.entry(3, m, group.extra), whole_u.get(), sizeof(T) * m * group.extra,
                    sizeof(T) * m * m, group.count);
  adjoint_in_place(device_, group.call, v, n, group.count);
}

trine_status Solver::factorise(const trine_routine_call& call) const {
  return visit_floating(call, [&]<class T>(T) {
    const auto each = [&](void (Solver::*routine)(const Group<T>&) const, bool batched = false) {
      for_each_group<T>(
          call, [&](const Group<T>& group) { (this->*routine)(group); }, batched ? most_in_group : 1);
      return TRINE_OK;
    };
    const bool many_small = call.factor.batch > 1 && call.factor.rows <= largest_for_jacobi;
    switch (call.routine) {
      case TRINE_ROUTINE_SOLVE: return each(&Solver::solve<T>);
      case TRINE_ROUTINE_CHOLESKY:
        return each(&Solver::cholesky<T>, call.factor.rows <= largest_for_batched_cholesky);
      case TRINE_ROUTINE_QR: return each(&Solver::qr<T>);
      case TRINE_ROUTINE_EIGH: return each(&Solver::eigh<T>, many_small);
      case TRINE_ROUTINE_EIG: return api_.has_geev ? each(&Solver::eig<T>) : TRINE_UNSUPPORTED;
      default: return each(many_small ? &Solver::small_svds<T> : &Solver::svd<T>, many_small);
    }
  });
}

}  // namespace trine::cuda
