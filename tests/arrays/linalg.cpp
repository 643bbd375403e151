#include <Eigen/Core>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("linalg");

using Matrix = Eigen::Matrix<Exact, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
constexpr DType floating_dtypes[] = {float32, float64, complex64, complex128};

Matrix matrix_of(const Array& x) {
  const Values values = read(x);
  return Eigen::Map<const Matrix>(values.data(), x.shape()[0], x.ndim() == 2 ? x.shape()[1] : 1);
}

/// In extended precision, on the host.
Matrix times(const Matrix& a, const Matrix& b) { return a.lazyProduct(b); }

/// In roundings of the largest element, for each row.
Real distance(const Matrix& actual, const Matrix& expected, DType dtype) {
  const Real unit = epsilon_of(dtype) * expected.cwiseAbs().maxCoeff() * static_cast<Real>(expected.rows());
  return (actual - expected).cwiseAbs().maxCoeff<Eigen::PropagateNaN>() / unit;
}

Array random_matrix(Random& random, DType dtype, int64_t rows, int64_t columns) {
  return make(dtype, random.values(dtype, rows * columns), {rows, columns});
}

TEST_CASE("products") {
  CHECK_ARRAY(matmul(asarray({{1, 2}, {3, 4}}), asarray({1, -1})), int32, {-1, -1});
  CHECK_ARRAY(matmul(ones({2, 0}), ones({0, 2})), float64, {2, 2}, {0, 0, 0, 0});
  CHECK_EQ(matmul(full({64, 64}, 1 + 0x1p-15, float32), eye(64, 64, 0, float32))[{0, 0}].item<double>(),
           1 + 0x1p-15);
  CHECK_ARRAY(vecdot(make(complex64, {Exact(0, 1)}), make(complex64, {Exact(0, 1)})), complex64, {}, {1});
  CHECK_ARRAY(linalg::cross(asarray({1, 0, 0}), asarray({0, 1, 0})), int32, {0, 0, 1});
  CHECK_ARRAY(linalg::matrix_power(asarray({{1, 1}, {1, 0}}), 10), int32, {2, 2}, {89, 55, 55, 34});
  Random random(32);
  for (const DType dtype : floating_dtypes) {
    const Array a = random_matrix(random, dtype, 150, 170);
    const Array b = transpose(random_matrix(random, dtype, 130, 170));
    CHECK_LT(distance(matrix_of(matmul(a, b)), times(matrix_of(a), matrix_of(b)), dtype), 1);
  }
}

TEST_CASE("factors multiply back to their matrix") {
  Random random(33);
  for (const DType dtype : floating_dtypes) {
    for (const int64_t size : {5, 45}) {
      CAPTURE(dtype);
      CAPTURE(size);
      const Array x = random_matrix(random, dtype, size, size);
      const Matrix a = matrix_of(x);
      const Array positive = matmul(x, conj(transpose(x))) + eye(size, size, 0, dtype);
      const Matrix p = matrix_of(positive);
      CHECK_LT(distance(times(p, matrix_of(linalg::solve(positive, x))), a, dtype), 16);
      const Matrix lower = matrix_of(linalg::cholesky(positive));
      CHECK_LT(distance(times(lower, lower.adjoint()), p, dtype), 16);
      const auto [q, r] = linalg::qr(x);
      CHECK_LT(distance(times(matrix_of(q), matrix_of(r)), a, dtype), 16);
      const auto [u, s, vh] = linalg::svd(x);
      CHECK_LT(distance(times(matrix_of(u * s), matrix_of(vh)), a, dtype), 16);
      const auto [levels, modes] = linalg::eigh(positive);
      CHECK_LT(distance(times(matrix_of(modes * levels), matrix_of(modes).adjoint()), p, dtype), 16);
      const auto [values, vectors] = linalg::eig(x);
      CHECK_LT(distance(times(a, matrix_of(vectors)), matrix_of(vectors * values), dtype), 16);
    }
  }
}

TEST_CASE("nothing is read past a complex matrix that ends with its pages") {
  if (default_device().name() == "serial") return;  // It uses no LAPACK.
  Random random(34);
  for (const DType dtype : complex_dtypes) {
    const Array x = random_matrix(random, dtype, (2 << 20) / 64 / itemsize(dtype), 64);
    trim_memory();
    // The squares of the singular values add up to those of the elements.
    CHECK_EQ(sum(square(linalg::svdvals(x))).item<double>(),
             doctest::Approx(static_cast<double>(matrix_of(x).squaredNorm())).epsilon(1e-5));
  }
}

TEST_CASE("errors say what is wrong, and with which matrix") {
  const Array singular = asarray({{1.0, 2.0}, {2.0, 4.0}});
  const Array batch = stack({eye(2) * 2, singular});
  CHECK_ERROR(linalg::solve(singular, ones(2)), LinAlgError, "solve: the matrix is singular");
  CHECK_ERROR(linalg::inv(batch), LinAlgError, "inv: the matrix at (1,) of the batch is singular");
  CHECK_ERROR(linalg::solve(ones({2, 3}), ones(2)), LinAlgError, "solve: shape (2, 3) is not square");
  CHECK_ERROR(linalg::cholesky(-eye(2)), LinAlgError, "not positive definite");
  CHECK_ERROR(linalg::svd(singular * nan), LinAlgError, "contains NaN or infinity");
  CHECK_ERROR(linalg::det(ones({2, 2}, float16)), TypeError, "det: not defined for float16");
  CHECK_ERROR(matmul(ones({3, 4}), ones({5, 2})), ShapeError,
              "matmul: shapes (3, 4) and (5, 2) do not align");
  CHECK_ERROR(linalg::inv(batch[asarray({7})]), IndexError, "index 7 is out of range");
  const auto [solutions, succeeded] = linalg::solve_with_status(batch, ones(2));
  CHECK_ARRAY(solutions, float64, {2, 2}, {0.5, 0.5, nan, nan});
  CHECK_ARRAY(succeeded, bool_, {1, 0});
  CHECK_ARRAY(linalg::det(batch), float64, {4, 0});
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
