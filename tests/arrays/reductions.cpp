#include <cmath>
#include <numeric>

#include "tests/arrays/model.hpp"
#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("reductions");

/// The elements behind each result, in row-major order.
struct Groups {
  Shape shape;
  std::vector<Values> members;

  Groups(const Values& values, const Shape& whole, const Shape& axes) {
    Shape kept = whole;
    for (const int64_t axis : axes) kept[axis] = 1;
    members.resize(count_of(kept));
    for (int64_t point = 0; point < std::ssize(values); ++point) {
      Shape coordinates = coordinates_of(point, whole);
      for (const int64_t axis : axes) coordinates[axis] = 0;
      members[point_at(coordinates, kept)].push_back(values[point]);
    }
    for (int64_t axis = 0; axis < std::ssize(whole); ++axis) {
      if (std::find(axes.begin(), axes.end(), axis) == axes.end()) shape.push_back(whole[axis]);
    }
  }

  Values each(Exact (*reduce)(const Values&)) const {
    return generate(std::ssize(members), [&](int64_t i) { return reduce(members[i]); });
  }
};

bool below(Exact a, Exact b) { return a.real() < b.real(); }
Exact total(const Values& values) { return std::accumulate(values.begin(), values.end(), Exact()); }
Exact average(const Values& values) { return total(values) / static_cast<Real>(values.size()); }
Exact largest(const Values& values) { return *std::max_element(values.begin(), values.end(), below); }
Exact smallest(const Values& values) { return *std::min_element(values.begin(), values.end(), below); }
Exact first_largest(const Values& values) {
  return std::max_element(values.begin(), values.end(), below) - values.begin();
}
Exact first_smallest(const Values& values) {
  return std::min_element(values.begin(), values.end(), below) - values.begin();
}

Exact variance(const Values& values) {
  const Exact centre = average(values);
  Real squares = 0;
  for (const Exact& value : values) squares += std::norm(value - centre);
  return squares / static_cast<Real>(values.size());
}

/// The documented bound, for elements of at most `scale` in size: one rounding to the result's dtype, and at
/// most one double-precision rounding for each element.
Close rounded_once(DType dtype, const Groups& groups, Real scale) {
  const Real accumulated = static_cast<Real>(groups.members[0].size() + 4) * epsilon_of(float64) * scale;
  return [=](Exact actual, Exact expected, std::size_t) {
    return std::abs(actual - expected) <= epsilon_of(dtype) * std::abs(expected) + accumulated;
  };
}

struct Case {
  Shape shape;
  Shape axes;
};

// Between them these reach every schedule of every backend, with and without splitting and ragged ends.
const Case cases[] = {
    {{1}, {0}},         {{many}, {0}},          {{300, 500}, {0, 1}}, {{3, 70'001}, {1}}, {{70'001, 3}, {1}},
    {{70'001, 3}, {0}}, {{3, 70'001}, {0}},     {{300, 1027}, {1}},   {{300, 1027}, {0}}, {{1500, 64}, {1}},
    {{1500, 132}, {0}}, {{20, 50, 16}, {0, 2}}, {{21, 50, 15}, {1}},  {{5, 1, 7}, {1}},   {{4, 5}, {}},
};

TEST_CASE("integers, over any axes of any layout") {
  Random random(17);
  for (const auto& [shape, axes] : cases) {
    for (const DType dtype : {int8, uint32}) {
      const Scattered x = scattered(random, dtype, shape);
      const Groups groups(x.values(), shape, axes);
      const Array dense = make(dtype, x.values(), shape);
      for (const Array& array : {x.view, dense}) {
        CHECK_ARRAY(sum(array, axes), dtype == int8 ? int64 : uint64, groups.shape, groups.each(total));
        CHECK_ARRAY(max(array, axes), dtype, groups.shape, groups.each(largest));
        CHECK_ARRAY(argmin(array, axes), int64, groups.shape, groups.each(first_smallest));
      }
    }
  }
}

TEST_CASE("floats, over any axes of any layout") {
  Random random(18);
  for (const auto& [shape, axes] : cases) {
    for (const DType dtype : {float32, complex128}) {
      const Scattered x = scattered(random, dtype, shape);
      const Groups groups(x.values(), shape, axes);
      const DType part = dtype == float32 ? float32 : float64;
      const auto count = static_cast<Real>(groups.members[0].size());
      for (const Array& array : {x.view, make(dtype, x.values(), shape)}) {
        CHECK_ARRAY(sum(array, axes), dtype, groups.shape, groups.each(total),
                    rounded_once(dtype, groups, count));
        CHECK_ARRAY(var(array, axes), part, groups.shape, groups.each(variance),
                    rounded_once(dtype, groups, 1));
      }
    }
  }
}

TEST_CASE("every reduction of every dtype") {
  Random random(19);
  for (const DType dtype : all_dtypes) {
    const Values values = random.values(dtype, 3001);
    const Array x = make(dtype, values);
    const Groups whole(values, x.shape(), {0});
    const DType floating = epsilon_of(dtype) > 0 ? dtype : float64;
    const Real scale = epsilon_of(dtype) > 0 ? 1 : highest_of(dtype);
    CHECK_ARRAY(mean(x), floating, {}, whole.each(average), rounded_once(floating, whole, scale));
    CHECK_EQ(any(x * false).item<bool>(), false);
    CHECK_EQ(prod(make(dtype, tiled({1}, 99))).item<std::complex<double>>(), 1.0);
    if (dtype == complex64 || dtype == complex128) continue;
    CHECK_ARRAY(min(x), dtype, {}, whole.each(smallest));
    CHECK_ARRAY(max(x), dtype, {}, whole.each(largest));
    CHECK_ARRAY(argmax(x), int64, {}, whole.each(first_largest));
    // Elements that equal the identity must still be found.
    CHECK_EQ(argmax(make(dtype, Values(99, lowest_of(dtype)))).item<int>(), 0);
    CHECK_ARRAY(min(make(dtype, Values(99, highest_of(dtype)))), dtype, {}, {highest_of(dtype)});
  }
}

TEST_CASE("products, truth and options") {
  const Array x = reshape(arange(1, 7, 1, int8), {2, 3});
  CHECK_ARRAY(prod(x), int64, {}, {720});
  CHECK_ARRAY(prod(x, -1, {.keepdims = true, .dtype = float32}), float32, {2, 1}, {6, 120});
  CHECK_ARRAY(sum(x * 20, {}, {.dtype = int8}), int8, {}, {420 - 512});
  CHECK_ARRAY(prod(make(complex64, tiled({Exact(0, 1), Exact(1, 1), Exact(0.5, -0.5)}, 3003))), complex64, {},
              {Exact(0, 1)}, [](Exact actual, Exact expected, std::size_t) { return actual == expected; });
  CHECK_ARRAY(any(x > 5, 1), bool_, {0, 1});
  CHECK_ARRAY(all(x > 1, 0, {.keepdims = true}), bool_, {1, 3}, {0, 1, 1});
  CHECK_ARRAY(sum(x > 2), int64, {}, {4});
  CHECK_ARRAY(all(make(float32, {nan, 0.5})), bool_, {}, {1});
  CHECK_ARRAY(var(x, 0, {.correction = 1}), float64, {4.5, 4.5, 4.5});
  CHECK_ARRAY(trine::std(x, 0), float64, {1.5, 1.5, 1.5});
  CHECK_ARRAY(sum(full({}, 3)), int64, {}, {3});
  CHECK_ARRAY(sum(broadcast_to(arange(3), {1000, 3}), 0), int64, {0, 1000, 2000});
  CHECK_ERROR(sum(x, 2), AxisError, "sum: axis 2 is out of range for a 2-d array");
  CHECK_ERROR(mean(x, {0, -2}), AxisError, "axis 0 is repeated");
  CHECK_ERROR(sum(ones(1, complex64), {}, {.dtype = float32}), TypeError, "imaginary");
}

TEST_CASE("options are never mistaken for axes") {
  const Array x = reshape(arange(6), {2, 3});
  CHECK_ARRAY(sum(x, {.keepdims = true}), int64, {1, 1}, {15});
  CHECK_ARRAY(sum(x, {.dtype = float32}), float32, {}, {15});
  CHECK_ARRAY(mean(x, {.keepdims = false}), float64, {}, {2.5});
  CHECK_EQ(var(x, {.correction = 1}).item<double>(), doctest::Approx(3.5));
  CHECK_EQ(var(x, {1}).shape(), Shape{2});
  CHECK_ARRAY(sum(x, {0}), int64, {3, 5, 7});
  CHECK_ARRAY(sum(x, {}), int64, {}, {15});
  CHECK_ARRAY(sum(x, {x.shape().size() - 1, 0}), int64, {}, {15});
  CHECK_ARRAY(sum(x, std::vector<int>{1}), int64, {3, 12});
  static_assert(!std::is_convertible_v<bool, Axes>);
}

TEST_CASE("empty axes") {
  const Array x = zeros({0, 3});
  CHECK_ARRAY(max(x, 1), float64, {});
  CHECK_ARRAY(sum(x, 0), float64, {0, 0, 0});
  CHECK_ARRAY(prod(x, {}, {.keepdims = true}), float64, {1, 1}, {1});
  CHECK_ARRAY(mean(x), float64, {}, {nan});
  CHECK_ARRAY(var(x), float64, {}, {nan});
  CHECK_ARRAY(all(x), bool_, {}, {1});
  CHECK_ARRAY(any(x), bool_, {}, {0});
  CHECK_ERROR(max(x, 0), ValueError, "max: an empty axis of shape (0, 3)");
  CHECK_ERROR(argmin(x), ValueError, "argmin: an empty axis");
}

TEST_CASE("NaN, infinities and zeros") {
  for (const int64_t length : {int64_t{4}, many}) {
    const Array x = make(float64, tiled({2, nan, 9, nan}, length));
    CHECK_ARRAY(max(x), float64, {}, {nan});
    CHECK_ARRAY(min(x), float64, {}, {nan});
    CHECK_EQ(argmax(x).item<int>(), 1);
    CHECK_EQ(argmin(x).item<int>(), 1);
    const Array zeros = make(float32, tiled({-0.0, 0}, length));
    CHECK_ARRAY(max(zeros), float32, {}, {0});
    CHECK_ARRAY(min(zeros), float32, {}, {-0.0});
    CHECK_EQ(argmax(zeros).item<int>(), 0);
    CHECK_ARRAY(sum(full(length, -0.0)), float64, {}, {0});
    CHECK_ARRAY(max(full(length, -inf)), float64, {}, {-inf});
  }
  CHECK_ARRAY(var(asarray({inf})), float64, {}, {nan});
  CHECK_ARRAY(var(asarray({1.0}), {}, {.correction = 1}), float64, {}, {nan});
}

TEST_CASE("float32 accumulates in double precision") {
  CHECK_ARRAY(sum(astype(arange(1 << 20) - (1 << 19) + 0.5, float32)), float32, {}, {0});
  const Array lopsided = ones(many + 1, float32);
  lopsided[0] = 0x1p24;
  CHECK_ARRAY(sum(lopsided[Slice{0, -1}]), float32, {}, {0x1p24 + (many - 1)});
  CHECK_ARRAY(trine::std(make(float32, tiled({0x1p70, 0x3p70}, many + 1))), float32, {}, {0x1p70});
  CHECK_EQ(trine::std(asarray({1e20F, 3e20F})).item<float>(), 1e20F);
  CHECK_EQ(var(make(float64, tiled({1e9, 1e9 + 1}, many + 1))).item<double>(),
           doctest::Approx(0.25).epsilon(1e-6));
  CHECK_ARRAY(var(full(many, 1e200)), float64, {}, {0});
}

TEST_CASE("a long axis in each place") {
  for (const Shape& shape : {Shape{70'000, 2, 3}, Shape{2, 70'000, 3}, Shape{2, 3, 70'000}}) {
    CHECK_EQ(sum(sum(permute_dims(stored(ones(shape, float32)), {0, 2, 1}), 2)).item<float>(), 420'000);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
