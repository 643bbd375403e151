#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("analysis");

TEST_CASE("products of tensors") {
  const Array a = asarray({{1.0, 2.0}, {3.0, 4.0}});
  CHECK_ARRAY(einsum("ij,jk,kk->i", {a, a, a}), float64, {47, 103});
  CHECK_ARRAY(kron(a[0], a[1]), float64, {3, 4, 6, 8});
  CHECK_ARRAY(linalg::multi_dot({a[0], a, a}), float64, {37, 54});
  CHECK_ERROR(einsum("ij->k", {a}), ValueError, "'k' is in the result, but in no operand");
}

TEST_CASE("sampled functions and polynomials") {
  const Array y = polyval(asarray({1.0, 0.0, 0.0}), arange(4));
  CHECK_ARRAY(gradient(y, {.spacing = {0.5}, .edge_order = 2})[0], float64, {0, 4, 8, 12});
  CHECK_ARRAY(trapezoid(y, {.dx = 2}), float64, {}, {19});
  CHECK_ARRAY(average(y, {.weights = asarray({1, 1, 1, 5})}), float64, {}, {6.25});
  CHECK_ARRAY(setdiff1d(y, asarray({1, 4})), float64, {0, 9});
  CHECK_ARRAY(histogram2d(y, y, {2, asarray({0, 1, 9})}).counts, float64, {2, 2}, {1, 2, 0, 1});
}

TEST_CASE("a program that uses the namespace signal gets its correlation") {
  const Array x = asarray({1, 2});
  CHECK(correlate(x, x).size() == 1);
  using namespace signal;
  CHECK(correlate(x, x).size() == 3);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
