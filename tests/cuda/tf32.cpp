#include <string>

#include "tests/helpers.hpp"
#include "tests/process/command.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("tf32");

// TF32 gives errors of about 3e-4.
constexpr double single_precision = 1e-6;

Array wide(const Array& x) { return astype(x, result_type(x.dtype(), float64)); }
Array adjoint(const Array& x) { return conj(matrix_transpose(x)); }
Array as_rows(const Array& x) { return x[{ellipsis, newaxis, Slice{}}]; }

double error_of(const Array& actual, const Array& expected) {
  return (linalg::vector_norm(wide(actual) - wide(expected)) / linalg::vector_norm(wide(expected)))
      .item<double>();
}

Array random_matrices(DType dtype, const Shape& shape, uint64_t seed) {
  return make(dtype, Random(seed).values(dtype, empty(shape).size()), shape);
}

void check_factorisations(const Array& a) {
  const DType dtype = a.dtype();
  const int64_t n = a.shape()[a.ndim() - 1];
  // The residuals are computed in double precision, which TF32 never touches.
  const Array definite = astype(matmul(wide(a), adjoint(wide(a))) + eye(n) * n, dtype);
  CHECK_LT(error_of(matmul(wide(definite), wide(linalg::solve(definite, a))), a), single_precision);
  const Array lower = wide(linalg::cholesky(definite));
  CHECK_LT(error_of(matmul(lower, adjoint(lower)), definite), single_precision);
  const auto [q, r] = linalg::qr(a);
  CHECK_LT(error_of(matmul(wide(q), wide(r)), a), single_precision);
  const auto [values, vectors] = linalg::eigh(definite);
  CHECK_LT(error_of(matmul(wide(definite), wide(vectors)), wide(vectors) * as_rows(values)),
           single_precision);
  CHECK_LT(error_of(linalg::eigvalsh(definite), values), single_precision);
  const Array tall = a[{ellipsis, Slice{0, n / 2}}];
  const auto [u, s, vh] = linalg::svd(tall, false);
  CHECK_LT(error_of(matmul(wide(u) * as_rows(s), wide(vh)), tall), single_precision);
  CHECK_LT(error_of(linalg::svdvals(tall), s), single_precision);
}

// The next case runs this one, since cuBLAS may read the variable only once.
TEST_CASE("under the override" * doctest::skip()) {
  for (const DType dtype : {float32, complex64}) {
    CAPTURE(dtype);
    for (const Shape& shape : {Shape{256, 256}, Shape{4, 128, 128}}) {
      CAPTURE(shape.size());
      const Array a = random_matrices(dtype, shape, 1);
      const Array b = random_matrices(dtype, shape, 2);
      CHECK_LT(error_of(matmul(a, b), matmul(wide(a), wide(b))), single_precision);
    }
    for (const Shape& shape : {Shape{768, 768}, Shape{8, 24, 24}, Shape{4, 96, 96}}) {
      CAPTURE(to_string(shape));
      check_factorisations(random_matrices(dtype, shape, 3));
    }
    const Array a = random_matrices(dtype, {200, 200}, 4);
    const auto [values, vectors] = linalg::eig(a);
    CHECK_LT(error_of(matmul(wide(a), wide(vectors)), wide(vectors) * as_rows(values)), single_precision);
  }
}

TEST_CASE("NVIDIA_TF32_OVERRIDE=1 costs no precision") {
  const std::string output =
      run_bash("NVIDIA_TF32_OVERRIDE=1 TRINE_BACKEND=" + default_device().name() + " " +
               program("tests/trine-tests") + " --no-skip --test-case='under the override'");
  CHECK_MESSAGE(output.ends_with("Status: SUCCESS!"), output);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
