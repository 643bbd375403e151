#include <algorithm>
#include <cmath>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("schedules");

using Keep = Array (*)(Array);
Array pending(Array array) { return array; }

bool runs_stages_together() {
  const std::string name = default_device().name();
  return name != "serial" && name != "minimal";
}

Array random_array(DType dtype, const Shape& shape, uint64_t seed = 1) {
  int64_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return make(dtype, Random(seed).values(dtype, count), shape);
}

Array softmax(const Array& x, Keep keep) {
  const Array powers = keep(exp(x - keep(max(x, -1, {.keepdims = true}))));
  return powers / keep(sum(powers, -1, {.keepdims = true}));
}

Array normalised(const Array& x, Keep keep) {
  const Array centred = keep(x - keep(mean(x, -1, {.keepdims = true})));
  return centred / sqrt(keep(mean(centred * centred, -1, {.keepdims = true})) + 1);
}

Array log_sum_exp(const Array& x, Keep keep) {
  return sum(keep(exp(x - keep(max(x, -1, {.keepdims = true})))), -1);
}

// A GPU keeps rows of 128 to 8,192 points in registers, if they are a multiple of four.
const Shape row_shapes[] = {{130, 1024}, {1001, 7}, {2, 3, 50}, {2, many}, {100, 1},
                            {301, 128},  {15, 132}, {5, 4100},  {3, 8192}};

TEST_CASE("a softmax of rows agrees with extended precision") {
  for (const Shape& shape : row_shapes) {
    const Array x = random_array(float32, shape);
    Values expected = read(x);
    const int64_t length = shape[shape.size() - 1];
    for (auto row = expected.begin(); row != expected.end(); row += length) {
      Real total = 0;
      std::for_each_n(row, length, [&](Exact& value) { total += (value = std::exp(value.real())).real(); });
      std::for_each_n(row, length, [&](Exact& value) { value /= total; });
    }
    // A rounded difference of up to 2, an exp of 4 ULP above and below the line, and the division.
    CHECK_ARRAY(softmax(x, pending), float32, shape, expected, [](Exact actual, Exact wanted, std::size_t) {
      return std::abs(actual - wanted) <= 12 * epsilon_of(float32) * wanted.real();
    });
  }
}

TEST_CASE("rows that go through several stages at once get the bits of single steps") {
  for (const Shape& shape : row_shapes) {
    const Array x = random_array(shape.size() > 2 ? float64 : float32, shape);
    for (const auto job : {softmax, normalised, log_sum_exp}) CHECK_ARRAY(job(x, pending), job(x, stored));
  }
  const Array wide = random_array(float32, {301, 203});
  for (const Array& view : {transpose(wide), wide[{Slice{1}, Slice{1}}], wide[{Slice{}, Slice{.step = -2}}]})
    CHECK_ARRAY(softmax(view, pending), softmax(view, stored));
}

TEST_CASE("stages share only what they read alike") {
  const auto check = [](const Array& first, const Array& second) {
    const auto job = [&](Keep keep) { return second - keep(max(first, -1, {.keepdims = true})) + first; };
    CHECK_ARRAY(job(pending), job(stored));
  };
  for (const DType dtype : {uint8, int16, float32, float64}) {
    const Array x = random_array(dtype, {136, 136});
    for (const Array& other : {x, transpose(x), flip(x, 1), x[0], x[{Slice{}, Slice{0, 1}}]}) check(x, other);
    check(x[{Slice{}, Slice{1, 133}}], x[{Slice{}, Slice{0, 132}}]);
  }
  const Array z = random_array(complex64, {9, 200});
  check(real(z), z);
  check(real(z), imag(z));
  const Array x = stored(copy(real(z)));
  const auto standardised = [&](Keep keep) {
    return (x - keep(mean(x, -1, {.keepdims = true}))) / keep(var(x, -1, {.keepdims = true}));
  };
  CHECK_ARRAY(standardised(pending), standardised(stored));
}

TEST_CASE("a row's results of any type reach each of its points in the later stages") {
  // On a GPU, several of the short rows share a warp, and several warps share a long one.
  for (const Shape& shape : {Shape{67, 132}, Shape{7, 1028}}) {
    const Array x = random_array(float32, shape);
    const double high = 1 - 1.4 / static_cast<double>(shape[1]);  // About half the rows reach it.
    const auto by_place_and_truth = [&](Keep keep) {
      return where(keep(any(x > high, -1, {.keepdims = true})), x, keep(argmax(x, -1, {.keepdims = true})));
    };
    CHECK_ARRAY(by_place_and_truth(pending), by_place_and_truth(stored));
    const auto by_complex = [&](Keep keep) {
      return x + keep(sum(x * std::complex(1.0, 2.0), -1, {.keepdims = true}));
    };
    CHECK_ARRAY(by_complex(pending), by_complex(stored));
  }
}

TEST_CASE("a softmax is one launch, and stores only its result and two numbers for each row") {
  const Array x = random_array(float32, {600, 256});
  const Cost cost = cost_of([&] {
    const Array result = softmax(x, pending);
    eval(result);
  });
  if (!runs_stages_together()) return;
  CHECK_EQ(cost.launches, 1);
  CHECK_EQ(cost.extra_bytes, 600 * (256 + 2) * 4);
}

TEST_CASE("a row may read the results of other rows") {
  const Array x = reshape(stored(arange(300 * 300)), {300, 300});
  const auto total = [](int64_t row) { return Real(300 * 300 * row + 299 * 150); };
  CHECK_ARRAY(x + sum(x, 1), int64, {300, 300},
              generate(90'000, [&](int64_t i) { return i + total(i % 300); }));
  CHECK_ARRAY(x + sum(x, 1, {.keepdims = true})[Slice{.step = -1}], int64, {300, 300},
              generate(90'000, [&](int64_t i) { return i + total(299 - i / 300); }));
}

TEST_CASE("a stage's results and failed checks are not lost") {
  const Array x = reshape(stored(arange(6)), {2, 3});
  const Array largest = max(x, 1, {.keepdims = true});
  CHECK_ARRAY(x - largest, int64, {2, 3}, {-2, -1, 0, -2, -1, 0});
  CHECK_EQ(cost_of([&] { CHECK_ARRAY(largest, int64, {2, 1}, {2, 5}); }).launches, 0);
  CHECK_ERROR(read(x - max(arange(5)[x], 1, {.keepdims = true})), IndexError, "5");
}

TEST_CASE("results that are evaluated together share one pass") {
  const Array x = stored(arange(many));
  const Array square = x * x;
  const Array above = square + 1;
  const Array odd = square % 2 == 1;
  const Array shorter = x[Slice{0, 2}] + 5;
  CHECK_EQ(cost_of([&] { eval(above, shorter, odd, square, above); }).launches, 2);
  CHECK_ARRAY(square, int64, generate(many, [](int64_t i) { return Real(i * i); }));
  CHECK_ARRAY(above, int64, generate(many, [](int64_t i) { return Real(i * i + 1); }));
  CHECK_ARRAY(odd, bool_, generate(many, [](int64_t i) { return Real(i % 2); }));
  CHECK_ARRAY(shorter, int64, {5, 6});
}

TEST_CASE("results that are evaluated together may read each other in any order") {
  const Array evens = reshape(stored(arange(4)), {2, 2}) * 2;
  const Array turned = evens + transpose(evens);
  const Array reversed = evens[Slice{.step = -1}] + 1;
  const Array bad = evens + arange(3)[evens];
  eval(turned, reversed, bad, evens);
  CHECK_ARRAY(turned, int64, {2, 2}, {0, 6, 6, 12});
  CHECK_ARRAY(reversed, int64, {2, 2}, {5, 7, 1, 3});
  CHECK_ARRAY(evens, int64, {2, 2}, {0, 2, 4, 6});
  CHECK_ERROR(read(bad), IndexError, "out of range");
}

TEST_CASE("a repeated expression takes each call's own arrays, offsets and scalars") {
  const Array x = stored(arange(40, float32));
  const Array y = stored(x * 100);
  const auto check = [](const Array& a, const Array& b, int scale, Real first) {
    const Array result = a * scale - b + 1;
    CHECK_EQ(read(result)[0], first);
    CHECK_EQ(read(result)[1] - first, (read(a)[1] - read(a)[0]) * Real(scale) - (read(b)[1] - read(b)[0]));
  };
  const auto from = [](const Array& array, int64_t start) { return array[Slice{start, start + 16}]; };
  for (int pass = 0; pass < 2; ++pass) {
    check(from(x, 4), from(x, 4), 2, 5);
    check(from(x, 4), from(x, 8), 3, 5);
    check(from(x, 4), from(y, 4), 1, -395);
    check(from(y, 8), from(x, 4), 2, 1597);
    check(from(x, 5), from(y, 3), 2, -289);
    check(x[Slice{4, 36, 2}], from(x, 4), 7, 25);
  }
  for (const double part : {1.0, 2.0})
    CHECK_ARRAY(x[Slice{1, 2}] * std::complex(part, -part), complex64, {Exact(part, -part)});
}

TEST_CASE("an expression that is repeated on another device gets a kernel of that device's") {
  const Array here = make(int64, {1, 2, 3});
  const Array there = here.to_device(Device("serial"));
  clear_caches();
  for (const Array& x : {here, there, here}) CHECK_ARRAY(x * x, int64, {1, 4, 9});
  CHECK_EQ(stats().kernels_loaded, here.device() == there.device() ? 1 : 2);
}

TEST_CASE("repeated stages take each call's own arrays, scalars and failures") {
  const auto job = [](const Array& x, int scale) {
    return x * scale - max(x + scale, 1, {.keepdims = true});
  };
  const Array x = reshape(stored(arange(6)), {2, 3});
  for (const int scale : {1, 2, 3}) {
    const Array y = stored(x + 10 * scale);
    CHECK_ARRAY(job(y, scale), int64, {2, 3}, generate(6, [&](int64_t i) {
                  const int64_t last_of_row = i / 3 * 3 + 2;
                  return Real((i + 10 * scale) * scale - (last_of_row + 11 * scale));
                }));
  }
  const Array failed = arange(5)[x];
  eval(failed);
  CHECK_ERROR(read(job(failed, 1)), IndexError, "index 5");
}

TEST_CASE("a repeated expression reports each call's own failed check") {
  const Array table = stored(arange(10));
  const Array near = asarray({0, 1});
  const Array far = asarray({0, 7});
  const auto job = [&](int64_t first_size, const Array& first, int64_t second_size, const Array& second) {
    return table[Slice{0, first_size}][first] + table[Slice{0, second_size}][second];
  };
  CHECK_ARRAY(job(8, near, 9, far), int64, {0, 8});
  CHECK_ERROR(read(job(9, near, 3, far)), IndexError, "size 3");
  CHECK_ERROR(read(job(4, far, 9, near)), IndexError, "size 4");
}

TEST_CASE("work in place on part of an array changes each of its points once, and no other") {
  for (const int64_t count : {64, 512, 1000, 1024, 1536 + 63, 4096 + 1, 8192 + 576 + 63}) {
    for (const int64_t step : {1, 2}) {
      const int64_t end = 3 + count * step;
      const Array whole = stored(arange(end + 70, float32));
      Array part = whole[Slice{3, end, step}];
      part.assign(part * 2 + 1);
      CHECK_ARRAY(whole, float32, generate(end + 70, [&](int64_t i) {
                    return Real(i >= 3 && i < end && (i - 3) % step == 0 ? 2 * i + 1 : i);
                  }));
    }
  }
}

TEST_CASE("a row of any length takes narrow, wide and repeated elements, and fills only its own place") {
  const Array offset = stored(full({}, 7, int16));
  for (const int64_t count : {2, 63, 64, 65, 1000, 2049, 8191, 8192, 8193}) {
    const Array narrow = make(uint8, generate(count, [](int64_t i) { return i % 251; }));
    const Array wide = make(float64, generate(count, [](int64_t i) { return i; }));
    const Array whole = stored(full(count + 2, -1, int32));
    whole[Slice{1, -1}].assign(astype(where(narrow > 100, wide * 3, wide - offset) + narrow, int32));
    CHECK_ARRAY(whole, int32, generate(count + 2, [&](int64_t place) {
                  const int64_t i = place - 1;
                  return i < 0 || i == count ? -1 : (i % 251 > 100 ? 3 * i : i - 7) + i % 251;
                }));
  }
}

TEST_CASE("a short row gets the bits that its points have in a long one") {
  const auto job = [](const Array& x) { return exp(sin(x * 40)) / (abs(x) + 0.1); };
  for (const DType dtype : real_dtypes) {
    const Array x = random_array(dtype, 10'000);
    const Array long_row = stored(job(x));
    for (const int64_t count : {5, 64, 1001})
      CHECK_ARRAY(job(x[Slice{3, 3 + count}]), long_row[Slice{3, 3 + count}]);
  }
}

TEST_CASE("a window of unaligned rows takes each point from its own place in every input") {
  for (const auto& [rows, length] :
       {std::pair<int64_t, int64_t>(1, 255), {3, 256}, {700, 3}, {9, 1023}, {5, 1040}, {2, 4097}}) {
    const int64_t columns = length + 3;
    Array whole = stored(full({rows, columns}, -1, float32));
    const Array places = reshape(stored(arange(rows * columns, float32)), {rows, columns});
    const Array bytes = stored(astype(arange(length) % 200, uint8));
    const Array thousands = reshape(stored(arange(rows, float32) * 1000), {rows, 1});
    whole[{Slice{}, Slice{1, -2}}].assign(places[{Slice{}, Slice{3}}] + thousands + (bytes + 1));
    CHECK_ARRAY(whole, float32, {rows, columns}, generate(rows * columns, [&, length = length](int64_t i) {
                  const int64_t row = i / columns;
                  const int64_t column = i % columns - 1;
                  return Real(column < 0 || column >= length ? -1 : i + 2 + row * 1000 + column % 200 + 1);
                }));
  }
}

TEST_CASE("gathers and math fill an unaligned window of a volume, in elements of any width") {
  for (const DType dtype : {float32, float64, complex128}) {
    for (const int64_t length : {131, 272}) {
      const int64_t count = 6 * length;
      Array whole = stored(zeros({2, 4, length + 1}, dtype));
      Array window = whole[{Slice{}, Slice{1}, Slice{1}}];
      const Array table = stored(astype(arange(count) * 2, dtype));
      const auto backwards = [&](int64_t i) { return Real(2 * (count - 1 - i)); };
      window.assign(take(table, reshape(count - 1 - arange(count), window.shape())));
      CHECK_ARRAY(window, dtype, window.shape(), generate(count, backwards));
      window.assign(window + exp(window * 0));
      CHECK_ARRAY(window, dtype, window.shape(),
                  generate(count, [&](int64_t i) { return backwards(i) + 1; }));
      CHECK_EQ(count_nonzero(whole).item<int64_t>(), count);
    }
  }
}

TEST_CASE("a large transpose covers every point, whatever is left beside its tiles") {
  for (const auto& [rows, columns] :
       {std::pair(512, 512), {515, 512}, {512, 577}, {1001, 263}, {259, 1030}, {100, 2700}}) {
    const Array base = reshape(stored(arange(rows * columns, int32)), {columns, rows});
    Array thousands = stored(full({rows, columns}, 1000, int32));
    const Values turned = generate(base.size(), [columns = columns, rows = rows](int64_t i) {
      const int64_t row = i / columns;
      return Real(i % columns * rows + row);
    });
    CHECK_ARRAY(thousands + transpose(base) - 1000, int32, {rows, columns}, turned);
    thousands.assign(transpose(base));
    CHECK_ARRAY(thousands, int32, {rows, columns}, turned);
  }
}

TEST_CASE("a transpose puts elements of every width in their places, read forwards or backwards") {
  constexpr int64_t prime = 251;  // Fits a byte, and shares no period with the tiles.
  for (const auto& [rows, columns] :
       {std::pair<int64_t, int64_t>(16, 32), {48, 16}, {544, 512}, {544, 515}}) {
    const auto turned = [rows = rows, columns = columns](bool backwards) {
      return generate(rows * columns, [=](int64_t i) {
        const int64_t column = backwards ? columns - 1 - i % columns : i % columns;
        return Real((column * rows + i / columns) % prime);
      });
    };
    const Values forwards = turned(false);
    const Values backwards = turned(true);
    for (const DType dtype : {uint8, int16, float32, float64}) {
      const Array base = reshape(stored(astype(arange(rows * columns) % prime, dtype)), {columns, rows});
      const Array nothing = stored(zeros({rows, columns}, dtype));
      CHECK_ARRAY(nothing + transpose(base), dtype, {rows, columns}, forwards);
      CHECK_ARRAY(nothing + transpose(flip(base, 0)), dtype, {rows, columns}, backwards);
    }
  }
}

TEST_CASE("large copies to and from the host keep every byte") {
  for (const int64_t count : {int64_t{1} << 20, (int64_t{5} << 20) + 3}) {
    const Array on_host = arange(count, int32, host_device());
    const Array here = on_host.to_device(default_device());
    CHECK(all(here == arange(count, int32)).item<bool>());
    Array pinned = empty_pinned(count, int32);
    pinned.assign((here + 1).to_device(host_device()));
    CHECK(all(pinned == on_host + 1).item<bool>());
    CHECK(all(pinned.to_device(default_device()) == here + 1).item<bool>());
  }
}

}  // namespace
}  // namespace trine::test
