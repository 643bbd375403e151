// QR, eigenvalues and singular values: by LAPACK if the matrices are large and it is there, and else by
// Eigen.
#include <algorithm>
#include <type_traits>
#include <vector>

#include "backends/cpu/eigen_factors.hpp"
#include "backends/cpu/openblas.hpp"

namespace trine::cpu {
namespace {

/// Even its oldest kernels are far quicker than Eigen.
constexpr OpenBlasUse openblas_use{32, OpenBlas::available};
/// Eigen turns small matrices by Jacobi's method, which takes several times as long.
constexpr OpenBlasUse openblas_use_for_svd{8, OpenBlas::available};

/// Elements in double precision, which are written back, rounded, when it goes.
template <class T>
class Widened {
 public:
  using Wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;

  Widened(T* data, std::int64_t rows, std::int64_t columns = 1)
      : data_(data), rows_(rows), columns_(columns) {
    if (!std::is_same_v<T, Wide> && data != nullptr) copy_.assign(data, data + rows * columns);
  }
  explicit Widened(const Matrix<T>& matrix) : Widened(matrix.data, matrix.rows, matrix.columns) {}
  Widened(const Widened&) = delete;
  Widened& operator=(const Widened&) = delete;
  ~Widened() {
    std::transform(copy_.begin(), copy_.end(), data_, [](Wide value) { return static_cast<T>(value); });
  }

  Wide* data() {
    if constexpr (std::is_same_v<T, Wide>) {
      return data_;
    } else {
      return data_ == nullptr ? nullptr : copy_.data();
    }
  }
  Dense<Wide> dense() { return {data(), rows_, columns_}; }

 private:
  T* data_;
  std::int64_t rows_;
  std::int64_t columns_;
  std::vector<Wide> copy_;
};

/// OpenBLAS's complex matrix-vector product (as of 0.3.21, on AVX2) reads one step past the end of its
/// vector. For a row of a matrix that is in the next column, which may not be mapped. So it gets a copy with
/// one more.
template <class T>
class Padded {
 public:
  explicit Padded(const Matrix<T>& matrix) : matrix_(matrix) {
    if (!is_complex<T> || matrix.data == nullptr) return;
    copy_.resize(matrix.rows * (matrix.columns + 1));
    std::copy_n(matrix.data, matrix.rows * matrix.columns, copy_.begin());
  }
  Padded(const Padded&) = delete;
  Padded& operator=(const Padded&) = delete;
  ~Padded() {
    if (!copy_.empty()) std::copy_n(copy_.begin(), matrix_.rows * matrix_.columns, matrix_.data);
  }

  T* data() { return copy_.empty() ? matrix_.data : copy_.data(); }

 private:
  Matrix<T> matrix_;
  std::vector<T> copy_;
};

template <class T>
int qr_one(const Job& job) {
  const Matrix<T> a = job.matrix<T>();
  const Matrix<T> q = matrix_of<T>(job.call, 2, job.index, a.rows, job.call.factor.extra);
  if (job.openblas == nullptr) return eigen_qr(Widened(a).dense(), Widened(q).dense()) ? 0 : 1;
  const auto m = static_cast<int>(a.rows);
  const auto reflectors = static_cast<int>(std::min(a.rows, a.columns));
  std::vector<T> scales(reflectors);
  Padded factors(a);
  Padded basis(q);
  int status = 0;
  with_workspace<T>(a.rows, [&](T* work, int size) {
    job.openblas->call<T>("geqrf", m, static_cast<int>(a.columns), factors.data(), m, scales.data(), work,
                          size, &status);
  });
  std::copy_n(factors.data(), a.rows * reflectors, basis.data());
  with_workspace<T>(a.rows, [&](T* work, int size) {
    job.openblas->call<T>(is_complex<T> ? "ungqr" : "orgqr", m, static_cast<int>(q.columns), reflectors,
                          basis.data(), m, scales.data(), work, size, &status);
  });
  return status;
}

template <class T>
int eigh_one(const Job& job) {
  const Matrix<T> a = job.matrix<T>();
  auto* values = part_of<RealOf<T>>(job.call, 2, job.index, a.rows);
  const bool with_vectors = job.call.factor.extra != 0;
  if (job.openblas == nullptr)
    return eigen_eigh(Widened(a).dense(), Widened(values, a.rows).data(), with_vectors) ? 0 : 1;
  const auto n = static_cast<int>(a.rows);
  const char wanted = with_vectors ? 'V' : 'N';
  std::vector<int> integers(3 + 5 * a.rows);
  std::vector<RealOf<T>> reals(is_complex<T> ? 1 + 5 * a.rows + (with_vectors ? 2 * a.rows * a.rows : 0) : 0);
  Padded matrix(a);
  int status = 0;
  with_workspace<T>(a.rows, [&](T* work, int size) {
    const auto run = [&](std::string_view name, auto... real_work) {
      job.openblas->call<T>(name, wanted, 'L', n, matrix.data(), n, values, work, size, real_work...,
                            integers.data(), static_cast<int>(integers.size()), &status);
    };
    is_complex<T> ? run("heevd", reals.data(), static_cast<int>(reals.size())) : run("syevd");
  });
  return status;
}

template <class T>
int eig_one(const Job& job) {
  const Matrix<T> a = job.matrix<T>();
  auto* values = part_of<std::complex<RealOf<T>>>(job.call, 2, job.index, a.rows);
  const Matrix<T> vectors = matrix_of<T>(job.call, 3, job.index, a.rows, a.rows);
  if (job.openblas == nullptr)
    return eigen_eig(Widened(a).dense(), Widened(values, a.rows).data(), Widened(vectors).data()) ? 0 : 1;
  const auto n = static_cast<int>(a.rows);
  const char wanted = vectors.data != nullptr ? 'V' : 'N';
  std::vector<RealOf<T>> reals(2 * a.rows);
  Padded matrix(a);
  Padded basis(vectors);
  int status = 0;
  with_workspace<T>(a.rows, [&](T* work, int size) {
    if constexpr (is_complex<T>) {
      job.openblas->call<T>("geev", 'N', wanted, n, matrix.data(), n, values, basis.data(), 1, basis.data(),
                            n, work, size, reals.data(), &status);
    } else {
      job.openblas->call<T>("geev", 'N', wanted, n, a.data, n, reals.data(), reals.data() + n, vectors.data,
                            1, vectors.data, n, work, size, &status);
      for (int i = 0; i < n; ++i) values[i] = {reals[i], reals[n + i]};
    }
  });
  return status;
}

template <class T>
int svd_one(const Job& job) {
  const Matrix<T> a = job.matrix<T>();
  auto* values = part_of<RealOf<T>>(job.call, 2, job.index, a.columns);
  const Matrix<T> u = matrix_of<T>(job.call, 3, job.index, a.rows, job.call.factor.extra);
  const Matrix<T> vh = matrix_of<T>(job.call, 4, job.index, a.columns, a.columns);
  if (job.openblas == nullptr)
    return eigen_svd(Widened(a).dense(), Widened(values, a.columns).data(), Widened(u).dense(),
                     Widened(vh).data())
               ? 0
               : 1;
  const auto m = static_cast<int>(a.rows);
  const auto n = static_cast<int>(a.columns);
  const char wanted = u.columns == 0 ? 'N' : (u.columns > n ? 'A' : 'S');
  std::vector<int> integers(8 * a.columns);
  const std::int64_t reals_per_column =
      wanted == 'N' ? 7 : std::max(5 * a.columns + 7, 2 * (a.rows + a.columns) + 1);
  std::vector<RealOf<T>> reals(is_complex<T> ? a.columns * reals_per_column : 0);
  Padded matrix(a);
  Padded left(u);
  Padded right(vh);
  int status = 0;
  with_workspace<T>(a.rows, [&](T* work, int size) {
    const auto run = [&](auto... real_work) {
      job.openblas->call<T>("gesdd", wanted, m, n, matrix.data(), m, values, left.data(), m, right.data(), n,
                            work, size, real_work..., integers.data(), &status);
    };
    is_complex<T> ? run(reals.data()) : run();
  });
  return status;
}

}  // namespace

void qr(const trine_routine_call& call, const Means& means) {
  visit_floating(call, [&]<class T>(T) { factorise_each(call, means, openblas_use, 1, qr_one<T>); });
}

void eigh(const trine_routine_call& call, const Means& means) {
  visit_floating(call, [&]<class T>(T) { factorise_each(call, means, openblas_use, 2, eigh_one<T>); });
}

void eig(const trine_routine_call& call, const Means& means) {
  visit_floating(call, [&]<class T>(T) { factorise_each(call, means, openblas_use, 5, eig_one<T>); });
}

void svd(const trine_routine_call& call, const Means& means) {
  visit_floating(call, [&]<class T>(T) { factorise_each(call, means, openblas_use_for_svd, 5, svd_one<T>); });
}

}  // namespace trine::cpu
