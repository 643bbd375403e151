#include <algorithm>
#include <numeric>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("sorting");

TEST_CASE("NaN is last, and the zeros are equal keys that keep their signs") {
  for (const DType dtype : real_dtypes) {
    CHECK_ARRAY(argsort(make(dtype, {0, -0.0, 7, 0, -1, 7})), int64, {4, 0, 1, 3, 2, 5});
    CHECK_ARRAY(sort(make(dtype, {0, -nan, -0.0, inf, -1})), dtype, {-1, 0, -0.0, inf, nan});
    CHECK_ARRAY(sort(make(dtype, {nan, 0, -inf, 2}), {.descending = true}), dtype, {2, 0, -inf, nan});
  }
  CHECK_ARRAY(sort(make(complex64, {{2, 0}, {1, nan}, {1, 5}, {1, -5}})), complex64,
              {{1, -5}, {1, 5}, {2, 0}, {1, nan}});
}

TEST_CASE("rows of every kind of length agree with a stable sort") {
  Random random(31);
  for (const DType dtype : {int8, uint32, float32, int64}) {
    for (const Shape& shape : {Shape{700, 5}, Shape{3, 5000}, Shape{1, many}}) {
      const Values values = random.values(dtype, shape[0] * shape[1]);
      std::vector<int64_t> order(values.size());
      std::iota(order.begin(), order.end(), 0);
      for (auto row = order.begin(); row != order.end(); row += shape[1])
        std::stable_sort(row, row + shape[1],
                         [&](int64_t a, int64_t b) { return values[a].real() < values[b].real(); });
      const Array x = make(dtype, values, shape);
      CHECK_ARRAY(sort(x), dtype, shape, generate(x.size(), [&](int64_t i) { return values[order[i]]; }));
      CHECK_ARRAY(transpose(argsort(transpose(x), {.axis = 0})), int64, shape,
                  generate(x.size(), [&](int64_t i) { return order[i] % shape[1]; }));
    }
  }
}

/// Keys that make a quicksort's splits lopsided, or that equal the padding of a vector.
template <class Key>
void check_awkward_keys(int64_t length) {
  constexpr Key greatest = std::numeric_limits<Key>::max();
  Random random(length);
  const std::vector<std::function<uint64_t(int64_t)>> patterns{
      [&](int64_t) { return random.bits(); },
      [&](int64_t) { return static_cast<Key>(random.bits()) >> random.below(8 * sizeof(Key)); },
      [&](int64_t) { return random.below(50) == 0 ? random.bits() : greatest; },
      [&](int64_t) { return random.below(50) == 0 ? random.bits() : 0; },
      [&](int64_t) { return random.below(3) * (greatest / 2); },
      [&](int64_t) { return random.below(200) + (random.below(500) == 0 ? greatest / 2 : 0); },
      [&](int64_t i) { return 4099 * std::min(i, length - i); },
      [&](int64_t i) { return greatest - i; }};
  std::vector<Key> keys;
  for (const auto& pattern : patterns) {
    for (int64_t i = 0; i < length; ++i) keys.push_back(static_cast<Key>(pattern(i)));
  }
  const Array sorted = sort(reshape(asarray(keys), {-1, length}));
  for (auto row = keys.begin(); row != keys.end(); row += length) std::sort(row, row + length);
  CHECK_MESSAGE(sorted.to_vector<Key>() == keys, "rows of ", length);
}

TEST_CASE("awkward keys, in rows that end anywhere in a vector") {
  for (int64_t length = 1; length < 2 * many; length += length < 300 ? 1 : length / 2) {
    check_awkward_keys<uint32_t>(length);
    check_awkward_keys<uint64_t>(length);
  }
}

TEST_CASE("searching") {
  const Array sorted = asarray({1.0, 2.0, 2.0, 5.0, nan});
  CHECK_ARRAY(searchsorted(sorted, asarray({0.0, 2.0, 9.0, nan})), int64, {0, 1, 4, 4});
  CHECK_ARRAY(searchsorted(sorted, asarray({0.0, 2.0, 9.0, nan}), Side::right), int64, {0, 3, 4, 5});
  CHECK_ARRAY(searchsorted(arange(many) * 2, arange(many) * 2 - 1), int64,
              generate(many, [](int64_t i) { return i; }));
  CHECK_ARRAY(searchsorted(arange(3, uint8), 300), int64, {}, {3});
  CHECK_ARRAY(interp(asarray({-1.0, 0.5, 1.5, 9.0}), asarray({0, 1, 3}), asarray({0, 10, 30}), {.left = -5}),
              float64, {-5, 5, 15, 30});
  CHECK_ERROR(searchsorted(ones({2, 2}), 1), ShapeError, "searchsorted: shape (2, 2) is not 1-d");
}

TEST_CASE("sets") {
  const auto [values, indices, inverse, counts] = unique_all(asarray({{3, 1, 3}, {2, 1, 3}}));
  CHECK_ARRAY(values, int32, {1, 2, 3});
  CHECK_ARRAY(indices, int64, {1, 3, 0});
  CHECK_ARRAY(inverse, int64, {2, 3}, {2, 0, 2, 1, 0, 2});
  CHECK_ARRAY(counts, int64, {2, 1, 3});
  CHECK_ARRAY(unique_values(asarray({nan, 1.0, nan})), float64, {1, nan, nan});
  CHECK_ARRAY(unique_counts(asarray({nan, 1.0, nan}), {.equal_nan = true}).counts, int64, {1, 2});
  CHECK_ARRAY(isin(make(int64, {-1, 0x1p62L, 0x1p62L + 1}), make(uint64, {0x1p64L - 1, 0x1p62L + 1})), bool_,
              {0, 0, 1});
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
