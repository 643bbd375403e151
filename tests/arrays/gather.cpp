#include "tests/arrays/model.hpp"
#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("gather");

TEST_CASE("indices of every integer dtype, and elements of every dtype") {
  for (const DType dtype : integer_dtypes) {
    CHECK_ARRAY(make(float32, {10, 20, 30})[make(dtype, {2, 0, 2, 1}, {2, 2})], float32, {2, 2},
                {30, 10, 30, 20});
  }
  Random random(14);
  const Values indices = generate(many, [&](int64_t) { return random.below(2000) - 1000; });
  for (const DType dtype : all_dtypes) {
    const Values table = random.values(dtype, 1000);
    const auto element = [&](int64_t i) {
      return table[(static_cast<int64_t>(indices[i].real()) + 1000) % 1000];
    };
    CHECK_ARRAY(make(dtype, table)[make(int32, indices)], dtype, generate(many, element));
  }
}

TEST_CASE("take along any axis of any layout") {
  Random random(15);
  const Shape shape{7, 30, 12};
  for (const DType dtype : {int16, complex128}) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const Scattered table = scattered(random, dtype, shape);
      const Values elements = table.values();
      const Values indices = generate(40, [&](int64_t) { return random.below(shape[axis]); });
      Shape result = shape;
      result[axis] = 40;
      const Values expected = generate(count_of(result), [&](int64_t point) {
        Shape coordinates = coordinates_of(point, result);
        coordinates[axis] = static_cast<int64_t>(indices[coordinates[axis]].real());
        return elements[point_at(coordinates, shape)];
      });
      CHECK_ARRAY(take(table.view, make(int64, indices), static_cast<int64_t>(axis) - 3), dtype, result,
                  expected);
    }
  }
}

TEST_CASE("odd shapes of indices") {
  const Array x = reshape(arange(6), {3, 2});
  CHECK_ARRAY(x[full({}, -1)], int64, {4, 5});
  CHECK_ARRAY(take(x, asarray({1})), int64, {1});
  CHECK_ARRAY(x[zeros(0, int8)], int64, {0, 2}, {});
  CHECK_ARRAY(x[transpose(make(int8, {0, 1, 2, 0}, {2, 2}))], int64, {2, 2, 2}, {0, 1, 4, 5, 2, 3, 0, 1});
  CHECK_ARRAY(arange(9)[arange(9)[arange(3) * 2] + 1], int64, {1, 3, 5});
  CHECK_ARRAY(imag(make(complex64, {Exact(1, 2), Exact(3, 4)})[asarray({1, 0})]), float32, {4, 2});
  CHECK_ERROR(x[ones(1)], TypeError, "indices must be integers, not float64");
  CHECK_ERROR(take(x, ones(3, bool_)), TypeError, "not bool");
  CHECK_ERROR(take(x, arange(1), 2), AxisError, "axis 2 is out of range");
  CHECK_ERROR(zeros(0)[arange(1)], IndexError, "has size 0");
}

TEST_CASE("several arrays, masks and slices together give what NumPy gives") {
  const Array x = reshape(arange(24), {2, 3, 4});
  const Array i = asarray({1, 0});
  const Array j = reshape(asarray({2, -1}), {2, 1});
  const Array mask = x[0] % 5 == 0;
  CHECK_ARRAY(x[{i, j}], int64, {2, 2, 4}, {20, 21, 22, 23, 8, 9, 10, 11, 20, 21, 22, 23, 8, 9, 10, 11});
  CHECK_ARRAY(x[{Slice{}, i, j}], int64, {2, 2, 2}, {6, 2, 7, 3, 18, 14, 19, 15});
  CHECK_ARRAY(x[{i, Slice{}, j}], int64, {2, 2, 3}, {14, 18, 22, 2, 6, 10, 15, 19, 23, 3, 7, 11});
  CHECK_ARRAY(x[{1, Slice{}, i}], int64, {2, 3}, {13, 17, 21, 12, 16, 20});
  CHECK_ARRAY(x[{Slice{}, 1, i}], int64, {2, 2}, {5, 4, 17, 16});
  CHECK_ARRAY(x[{ellipsis, j}], int64, {2, 3, 2, 1}, {2, 3, 6, 7, 10, 11, 14, 15, 18, 19, 22, 23});
  CHECK_ARRAY(x[{newaxis, i, Slice{.step = -2}, 0}], int64, {2, 1, 2}, {20, 12, 8, 0});
  CHECK_ARRAY(x[{Slice{}, i, newaxis, i}], int64, {2, 2, 1}, {5, 17, 0, 12});
  CHECK_ARRAY(x[{Slice{}, mask}], int64, {2, 3}, {0, 5, 10, 12, 17, 22});
  CHECK_ARRAY(x[{1, mask}], int64, {3}, {12, 17, 22});
  CHECK_ARRAY(x[{i == 1, ellipsis, i}], int64, {2, 3}, {1, 5, 9, 0, 4, 8});
  CHECK_ARRAY(x[{full({}, true), 0, 1}], int64, {1, 4}, {4, 5, 6, 7});
  CHECK_ARRAY(x[{0, full({}, false)}], int64, {0, 3, 4}, {});
  CHECK_ARRAY(x[x > 20], int64, {3}, {21, 22, 23});
  CHECK_ARRAY(nonzero(x[0] % 5 * 0.5 == 0).at(1), int64, {3}, {0, 1, 2});
  CHECK_ARRAY(nonzero(zeros({0, 2})).at(1), int64, {0}, {});
  CHECK_ARRAY(ones({2, 3})[zeros({2, 0}, bool_)], float64, {});
  CHECK_ERROR((x[{i, asarray({0, 1, 2})}]), IndexError, "do not broadcast");
  CHECK_ERROR((x[mask]), IndexError, "a mask of shape (3, 4) does not match shape (2, 3, 4) from axis 0");
  CHECK_ERROR((x[{0, 0, mask}]), IndexError, "too many");
  CHECK_ERROR((read(x[{0, i, j + 2}])), IndexError, "index 4 is out of range for axis 2");
}

TEST_CASE("a large mask") {
  const Values values = Random(22).values(float32, many);
  Values positive;
  std::copy_if(values.begin(), values.end(), std::back_inserter(positive),
               [](Exact value) { return value.real() > 0; });
  const Array x = make(float32, values);
  const int64_t before = stats().bytes_downloaded;
  const Array picked = stored(x[x > 0]);
  CHECK_LE(stats().bytes_downloaded - before, 8);  // Only the count.
  CHECK_ARRAY(picked, float32, positive);
}

TEST_CASE("a masked value needs no compaction to be reduced or stored, and outlives writes to its source") {
  const Array x = stored(arange(100'000, float64));
  const Array y = stored(zeros_like(x));
  const Array odd = stored(x % 2 == 1);
  CHECK_EQ(cost_of([&] { CHECK_EQ(mean(x[odd]).item<double>(), 50'000); }).launches, 1);
  const Cost update = cost_of([&] {
    assign_at(y, {odd}, x[odd] * 2 + 1);
    eval(y);
  });
  CHECK_EQ(update.launches, 1);
  CHECK_ARRAY(y[Slice{0, 4}], float64, {0, 3, 0, 7});

  Array picked = y[x < 4];
  picked += x[x < 4];
  assign_at(y, {odd}, -1);
  CHECK_EQ(picked.ndim(), 1);
  CHECK_ARRAY(picked, float64, {0, 4, 2, 10});
}

TEST_CASE("masks of every density") {
  Random random(23);
  for (const int64_t one_in : {1, 2, 15, 17, 1000, 100'000'000}) {
    Values mask(many);
    Values positions;
    for (int64_t i = 0; i < many; ++i) {
      const bool is_end = i == 0 || i == many - 1;
      mask[i] = random.below(one_in) == 0 || (is_end && one_in == 1000) ? 1 : 0;
      if (mask[i] == Exact(1)) positions.emplace_back(i);
    }
    CHECK_ARRAY(nonzero(make(bool_, mask)).at(0), int64, positions);
  }
}

TEST_CASE("a mask over several axes, whether or not they lie in memory as one") {
  const Array whole = stored(reshape(arange(48), {2, 4, 6}));
  const Array backward = flip(whole, {1, 2});
  const Array spaced = whole[{Slice{}, Slice{}, Slice{0, 6, 2}}];
  const Array cut = whole[{Slice{}, Slice{}, Slice{0, 3}}];
  const auto corners = [](const Array& x) {
    return reshape(arange(x[0].size()) % (x[0].size() - 1) == 0, x[0].shape());
  };
  CHECK_ARRAY(backward[{Slice{}, corners(backward)}], int64, {2, 2}, {23, 0, 47, 24});
  CHECK_ARRAY(spaced[{Slice{}, corners(spaced)}], int64, {2, 2}, {0, 22, 24, 46});
  CHECK_ARRAY(cut[{Slice{}, corners(cut)}], int64, {2, 2}, {0, 20, 24, 44});
  CHECK_ARRAY(whole[{asarray({1, 0}), corners(whole)}], int64, {24, 23});
  // Repeated picks are told apart by their elements, and the last wins.
  assign_at(whole, {asarray({{1}, {1}}), corners(whole)}, asarray({{-1, -2}, {-3, -4}}));
  CHECK_ARRAY(whole[whole < 0], int64, {-3, -4});
  CHECK_ARRAY(nonzero(ravel(whole) < 0).at(0), int64, {24, 47});
}

TEST_CASE("an index out of range is an error, and the device stays usable") {
  const Array x = arange(4);
  CHECK_ERROR(read(x[asarray({1, 4})]), IndexError,
              "subscript: index 4 is out of range for axis 0 of size 4");
  CHECK_ERROR(read(take(x, asarray({-5}))), IndexError, "take: index -5 is out");
  CHECK_ERROR(read(x[asarray({INT64_MIN})]), IndexError, "-9223372036854775808");
  CHECK_ERROR(read(x[asarray({UINT64_MAX})]), IndexError, "18446744073709551615");
  CHECK_ERROR(read(x[asarray({int64_t{1} << 32})]), IndexError, "4294967296");
  const Array indices = zeros(many, int32);
  indices[-1] = 1'000'000'000;
  CHECK_ERROR(sum(x[indices]).item<int>(), IndexError, "1000000000");
  CHECK_ARRAY(x[asarray({3, -4})], int64, {3, 0});
}

TEST_CASE("the error follows the result, and only that result") {
  const Array x = stored(arange(4));
  const Array bad = stored(x[asarray({9})]);
  const Array good = stored(x[asarray({2})]);
  Array derived = bad;
  for (int step = 0; step < 300; ++step) derived = stored(derived + x[asarray({1})]);
  CHECK_ARRAY(good, int64, {2});
  CHECK_ERROR(read(derived), IndexError, "index 9");
  CHECK_ERROR(read(bad), IndexError, "index 9");
  CHECK_ERROR(read(bad), IndexError, "index 9");
  CHECK_ERROR(read(x[asarray({0})] + take(reshape(x, {2, 2}), asarray({2}), 1)), IndexError,
              "axis 1 of size 2");
}

TEST_CASE("a bad index overwrites nothing") {
  Array target = stored(arange(2));
  CHECK_ERROR(target += arange(4)[asarray({1, 7})], IndexError, "index 7");
  CHECK_ARRAY(target, int64, {0, 1});
  Array shuffled = arange(many);
  shuffled.assign(shuffled[many - 1 - arange(many)]);
  CHECK_ARRAY(shuffled, int64, generate(many, [](int64_t i) { return many - 1 - i; }));
}

TEST_CASE("a gather, a product and a sum are one pass with no temporary") {
  constexpr int64_t rows = 31;
  constexpr int64_t columns = 10'003;
  Random random(16);
  // Small whole numbers make every sum exact.
  const Values data = generate(500, [&](int64_t) { return Exact(random.below(99), random.below(99)); });
  const Values indices = generate(rows * columns, [&](int64_t) { return random.below(500); });
  const Values weights = generate(rows * columns, [&](int64_t) { return random.below(9) + 1; });
  Values expected(columns);
  for (int64_t i = 0; i < rows * columns; ++i)
    expected[i % columns] += data[static_cast<std::size_t>(indices[i].real())] * weights[i];
  for (const DType index_dtype : {int32, int64}) {
    for (const DType weight_dtype : {float32, complex64}) {
      const Array table = make(complex64, data);
      const Array index = make(index_dtype, indices, {rows, columns});
      const Array weight = make(weight_dtype, weights, {rows, columns});
      Array result;
      const Cost cost = cost_of([&] { result = stored(sum(table[index] * weight, 0)); });
      CHECK_EQ(cost.launches, 1);
      CHECK_EQ(cost.extra_bytes, columns * 8);
      CHECK_ARRAY(result, complex64, expected);
    }
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
