#include <cmath>

#include "tests/arrays/model.hpp"
#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("scans");

TEST_CASE("options give what NumPy gives") {
  const Array x = reshape(arange(1, 7, int8), {2, 3});
  CHECK_ARRAY(cumulative_sum(x, {.axis = 0}), int64, {2, 3}, {1, 2, 3, 5, 7, 9});
  CHECK_ARRAY(cumulative_prod(x, {.axis = -1, .dtype = float32, .include_initial = true}), float32, {2, 4},
              {1, 1, 2, 6, 1, 4, 20, 120});
  CHECK_ARRAY(cumulative_sum(zeros(0, uint8), {.include_initial = true}), uint64, {1}, {0});
  CHECK_ARRAY(cumulative_sum(x[0] > 1), int64, {3}, {0, 1, 2});
  CHECK_ARRAY(cumulative_sum(asarray({1.0, nan, 2.0})), float64, {1, nan, nan});
  CHECK_ERROR((cumulative_sum(x)), AxisError, "an axis is needed");
}

TEST_CASE("a zero wins over what would overflow after it") {
  for (const DType dtype : {float32, float64, complex128}) {
    CHECK_FALSE(any(cumulative_prod(arange(many, dtype))).item<bool>());
    CHECK_ARRAY(prod(arange(many, dtype)), dtype, {}, {0});
    CHECK(isnan(prod(make(dtype, {0, inf}))).item<bool>());
  }
  Values factors = tiled({1}, 5000);
  factors[0] = factors[4999] = 0x1p-1000L;
  factors[4000] = factors[4001] = 0x1p1000L;
  CHECK_EQ(cumulative_prod(make(float64, factors))[-1].item<double>(), 1);
}

TEST_CASE("every short length") {
  for (int64_t length = 1; length <= 40; ++length) {
    CHECK_ARRAY(cumulative_sum(arange(length) + 1), int64,
                generate(length, [](int64_t i) { return (i + 1) * (i + 2) / 2; }));
  }
}

TEST_CASE("along each axis of any layout, within the bound") {
  Random random(24);
  for (const Shape& shape : {Shape{many}, Shape{37, 50, 81}}) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const Scattered x = scattered(random, float32, shape);
      Values totals = x.values();
      Values sizes = generate(count_of(shape), [&](int64_t i) { return std::abs(totals[i]); });
      for (int64_t point = 0; point < count_of(shape); ++point) {
        Shape coordinates = coordinates_of(point, shape);
        if (coordinates[axis]-- == 0) continue;
        totals[point] += totals[point_at(coordinates, shape)];
        sizes[point] += sizes[point_at(coordinates, shape)];
      }
      const Real bound = static_cast<Real>(shape[axis]) * epsilon_of(float64);
      CHECK_ARRAY(cumulative_sum(x.view, {.axis = axis}), float32, shape, totals,
                  [&](Exact actual, Exact expected, std::size_t i) {
                    return std::abs(actual - expected) <=
                           epsilon_of(float32) * std::abs(expected) + bound * sizes[i].real();
                  });
    }
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
