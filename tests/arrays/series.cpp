#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("series");

TEST_CASE("a missing date loses no later match") {
  const Array dates = asarray({1, 2, 3});
  const Array prices = asarray({10, 20, 30});
  const Array rate_dates = asarray({1, 3, 4});
  const Array rates = asarray({2.0, 0.5, 9.0});
  const series::Joined inner = series::inner_join(dates, prices, rate_dates, rates);
  CHECK_ARRAY(inner.keys, int32, {1, 3});
  CHECK_ARRAY(inner.left * inner.right, float64, {20, 15});
  CHECK_ARRAY(series::asof_join(dates, prices, rate_dates, rates).right, float64, {2, 2, 0.5});
  CHECK_ARRAY(series::asof_join(dates, prices, rate_dates, rates, {.tolerance = 0}).right, float64,
              {2, nan, 0.5});
  CHECK_ERROR(series::inner_join(dates, prices, flip(rate_dates), rates), ValueError,
              "the right keys are not sorted: 3 at position 1 follows 4");
}

TEST_CASE("subset_dot takes every integer index type") {
  for (const DType dtype : integer_dtypes)
    CHECK_EQ(subset_dot(asarray({2, 3, 4}, dtype), arange(9), arange(9)).item<int>(), 29);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
