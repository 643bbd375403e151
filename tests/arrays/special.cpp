#include <cmath>
#include <numbers>

#include <trine/solvers.hpp>
#include <trine/special.hpp>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("special");

bool near(const Array& actual, const Array& expected) {
  return allclose(actual, expected, {.rtol = 1e-14, .atol = 1e-14});
}

TEST_CASE("special functions have their closed forms") {
  CHECK_ARRAY(special::gamma(asarray({1, 5, 11})), float64, {1, 24, 3628800});
  CHECK_ARRAY(special::expit(asarray({0}, int8)), float32, {0.5});
  const Array x = linspace(0.05, 0.95, 10);
  CHECK(near(special::gammainc(1, x), -expm1(-x)));
  CHECK(near(special::betainc(0.5, 0.5, x), asin(sqrt(x)) * (2 / std::numbers::pi)));
  CHECK(near(special::ndtr(special::ndtri(x)), x));
  CHECK(near(special::logsumexp(x + 1000, {.b = exp(-x)}), asarray({1000 + std::log(10.0)})));
  CHECK_ARRAY(special::logsumexp_with_sign(x, {.b = -x}).sign, float64, {}, {-1});
  CHECK_ARRAY(special::softmax(full({1, 2}, 1e300), 1), float64, {1, 2}, {0.5, 0.5});
  CHECK_ERROR(special::j0(x * std::complex(0.0, 1.0)), TypeError, "j0: not defined for complex128");
}

TEST_CASE("a kernel's special functions are those of arrays") {
  const auto mixed = vectorize(
      [](auto x) { return special::gammaln(x) + special::beta(2, x) * special::betainc(x, 3, 0.25); });
  const Array x = linspace(0.5, 40, 50);
  CHECK_ARRAY(mixed(x), special::gammaln(x) + special::beta(2, x) * special::betainc(x, 3, 0.25));
}

TEST_CASE("the solvers undo a product") {
  using linalg::Transpose;
  const Array a = asarray({{2.0, 3.0, 0.0}, {3.0, 9.0, 1.0}, {0.0, 1.0, 4.0}});
  const Array x = asarray({1.0, -2.0, 3.0});
  const Array b = matmul(a, x);
  CHECK(near(linalg::solve_triangular(a, matmul(x, tril(a)), {.trans = Transpose::plain, .lower = true}), x));
  CHECK_ARRAY(linalg::lu_factor(a).piv, int32, {1, 1, 2});
  CHECK(near(linalg::lu_solve(linalg::lu_factor(a), b), x));
  CHECK(near(linalg::cho_solve(linalg::cho_factor(a), b), x));
  CHECK(near(linalg::solve_banded({1, 1}, asarray({{0, 3, 1}, {2, 9, 4}, {3, 1, 0}}), b), x));
  CHECK(near(linalg::expm(asarray({{0.0, std::numbers::pi}, {-std::numbers::pi, 0.0}})), -eye(2)));
  CHECK_ERROR(linalg::solve_triangular(a * 0, b), LinAlgError, "the matrix is singular");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
