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

TEST_CASE("transforms of planes take the last two axes") {
  const Array x = reshape(arange(8.0), {2, 2, 2});
  CHECK_ARRAY(real(fft::fft2(x))[1], float64, {2, 2}, {22, -2, -4, 0});
  CHECK_ARRAY(real(fft::rfft2(x))[0], float64, {2, 2}, {6, -2, -4, 0});
  CHECK(allclose(fft::ifft2(fft::fft2(x)), x));
  CHECK(allclose(fft::irfft2(fft::rfft2(x)), x));
}

TEST_CASE("percentiles, rules for bins, and shuffling") {
  const Array x = arange(9.0);
  CHECK_ARRAY(percentile(x, {25, 100}), float64, {2, 8});
  CHECK_ARRAY(nanpercentile(where(x > 4, NAN, x), 50), float64, {}, {2});
  CHECK_ARRAY(histogram(x, BinRule::sqrt).counts, int64, {3, 3, 3});
  random::Generator(0).shuffle(x);
  CHECK_FALSE(array_equal(x, arange(9.0)));
  CHECK(array_equal(sort(x), arange(9.0)));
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
