#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("statistics");

TEST_CASE("quantiles") {
  const Array x = asarray({{4.0, 1.0, nan, 2.0}, {8.0, 6.0, 7.0, 5.0}});
  CHECK_ARRAY(median(x, 1), float64, {nan, 6.5});
  CHECK_ARRAY(nanmedian(x, 1, {.keepdims = true}), float64, {2, 1}, {2, 6.5});
  CHECK_ARRAY(quantile(x[1], {0, 0.25, 1}), float64, {5, 5.75, 8});
  CHECK_ARRAY(nanquantile(x, 0.3, {}, {.method = QuantileMethod::higher}), float64, {}, {4});
  CHECK_ARRAY(quantile(x[1], {1.0}), float64, {8});
  CHECK_ERROR(quantile(x, 1.5), ValueError, "1.5 is not between 0 and 1");
}

TEST_CASE("reductions that leave NaN out") {
  const Array x = asarray({{1.0, nan, 3.0}, {nan, nan, nan}});
  CHECK_ARRAY(nansum(x, 1), float64, {4, 0});
  CHECK_ARRAY(nanmax(x, 1), float64, {3, nan});
  CHECK_ARRAY(nanvar(x, 1, {.correction = 1}), float64, {2, nan});
  CHECK_ARRAY(nanargmax(asarray({nan, -inf})), int64, {}, {1});
  CHECK_ERROR(nanargmin(x, 1), ValueError, "all NaN");
  CHECK_ARRAY(cumulative_max(asarray({2.0, nan, 9.0, nan})), float64, {2, nan, nan, nan});
}

TEST_CASE("counting") {
  CHECK_ARRAY(bincount(arange(many) % 3), int64, {50'001, 50'000, 50'000});
  CHECK_ARRAY(bincount(asarray({2, 0, 2}), asarray({0.5, 1.0, 2.0}), 4), float64, {1, 0, 2.5, 0});
  CHECK_ERROR(bincount(asarray({1, -2})), ValueError, "from -2 to 1");
  const auto [counts, edges] = histogram(asarray({0.0, 1.0, 1.0, 4.0, 9.0, nan}), 4, {.range = {{0, 4}}});
  CHECK_ARRAY(counts, int64, {1, 2, 0, 1});
  CHECK_ARRAY(edges, float64, {0, 1, 2, 3, 4});
  CHECK_ARRAY(histogram(asarray({0.1F, 0.2F, 0.3F}), 2).counts, int64, {2, 1});
  CHECK_ERROR(histogram(asarray({1e20}), 3), ValueError, "cannot tell 3 bins apart");
  CHECK_ERROR(histogram(asarray({nan})), ValueError, "not finite");
}

TEST_CASE("closeness") {
  CHECK_ARRAY(isclose(asarray({1.0, 1.1, inf, nan}), asarray({1.000001, 1.0, inf, nan})), bool_,
              {1, 0, 1, 0});
  CHECK(allclose(asarray({nan, 1.05}), asarray({nan, 1.0}), {.rtol = 0.1, .equal_nan = true}));
  CHECK_FALSE(array_equal(ones(2), ones({1, 2})));
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
