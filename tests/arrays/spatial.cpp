#include <cmath>

#include "support/text.hpp"
#include "tests/helpers.hpp"

namespace trine::test {
namespace {

using namespace spatial;

TEST_SUITE_BEGIN("spatial");

Real by_definition(Metric metric, const Exact* a, const Exact* b, int64_t depth) {
  Real squares = 0;
  Real sizes = 0;
  Real largest = 0;
  Real products[3] = {};
  for (int64_t k = 0; k < depth; ++k) {
    const Real gap = std::abs(a[k].real() - b[k].real());
    squares += gap * gap;
    sizes += gap;
    largest = std::max(largest, gap);
    products[0] += a[k].real() * a[k].real();
    products[1] += a[k].real() * b[k].real();
    products[2] += b[k].real() * b[k].real();
  }
  const Real all[] = {std::sqrt(squares), squares, sizes, largest,
                      1 - products[1] / std::sqrt(products[0] * products[2])};
  return all[static_cast<int>(metric)];
}

TEST_CASE("every metric, across the edges of tiles") {
  constexpr int64_t count = 135;
  for (const int64_t depth : {3, 17, 300}) {
    Random random(depth);
    const Values values =
        generate(count * depth, [&](int64_t /*i*/) { return static_cast<float>(random.between(-1, 1)); });
    for (const Metric metric :
         {Metric::euclidean, Metric::sqeuclidean, Metric::cityblock, Metric::chebyshev, Metric::cosine}) {
      const Values square = generate(count * count, [&](int64_t i) {
        return by_definition(metric, &values[i / count * depth], &values[i % count * depth], depth);
      });
      for (const DType dtype : real_dtypes) {
        const Close close = [&](Exact actual, Exact expected, std::size_t /*index*/) {
          return std::abs(actual - expected) <= 16 * epsilon_of(dtype) * (1 + std::abs(expected));
        };
        const Array points = make(dtype, values, {count, depth});
        CHECK_ARRAY(squareform(pdist(points, metric)), dtype, {count, count}, square, close);
        CHECK_ARRAY(cdist(points[Slice{0, 67}], points, metric), dtype, {67, count},
                    Values(square.begin(), square.begin() + 67 * count), close);
      }
    }
  }
}

TEST_CASE("float32 squares neither overflow nor vanish, and NaN shows") {
  for (const double unit : {1.0, 0x1p-100, 0x1p100})
    CHECK_ARRAY(pdist(asarray({{0, 0}, {3, 4}, {6, 8}}, float32) * unit), float32,
                {5 * unit, 10 * unit, 5 * unit});
  CHECK_ARRAY(pdist(asarray({{nan, 0.0}, {3.0, 4.0}, {6.0, 8.0}}), Metric::chebyshev), float64,
              {nan, nan, 4});
}

TEST_CASE("a small angle does not cancel in float32") {
  const Array points = asarray({{3.0, 4.0}, {3.0, 4 + 0x1p-20}, {3.0, 4.0}}, float32);
  const Real angle = std::atan2(Real(4 + 0x1p-20), Real(3)) - std::atan2(Real(4), Real(3));
  CHECK_ARRAY(pdist(points, Metric::cosine), float32, {3}, {angle * angle / 2, 0, angle * angle / 2},
              [](Exact actual, Exact expected, std::size_t /*index*/) {
                return std::abs(actual - expected) <= epsilon_of(float32) * std::abs(expected);
              });
}

void check_points_on_a_line(int64_t count) {
  const int64_t pairs = count * (count - 1) / 2;
  const Array points = stored(reshape(arange(count, float32), {-1, 1}));
  Array distances;
  const Cost cost = cost_of([&] { eval(distances = pdist(points)); });
  CHECK_LE(cost.extra_bytes, pairs * 4 * 21 / 20);
  REQUIRE_EQ(distances.size(), pairs);
  for (const int64_t row : {int64_t{0}, count / 2, count - 3000, count - 2}) {
    const int64_t length = count - 1 - row;
    const int64_t start = pairs - length * (length + 1) / 2;
    CHECK_ARRAY(distances[Slice{start, start + length}], float32,
                generate(length, [](int64_t i) { return i + 1; }));
  }
  // The serial backend would take minutes to add them up.
  if (support::setting("TRINE_BACKEND") == "serial") return;
  CHECK_EQ(sum(distances, {.dtype = float64}).item<int64_t>(), count * (count * count - 1) / 6);
}

bool has_room(int64_t gibibytes) {
#ifdef __SANITIZE_THREAD__
  gibibytes *= 5;  // For its shadow of each byte.
#endif
  return std::cmp_greater_equal(default_device().info().total_bytes, gibibytes << 30);
}

TEST_CASE("50,000 points, in no more memory than their distances") {
  if (support::setting("TRINE_BACKEND") == "minimal" || !has_room(14)) return check_points_on_a_line(3000);
  check_points_on_a_line(50'000);
  // More than 2^31 pairs.
  if (has_room(60)) check_points_on_a_line(70'000);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
