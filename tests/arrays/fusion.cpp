#include <cmath>

#include "tests/arrays/model.hpp"
#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("fusion");

TEST_CASE("a chain into a reduction is one launch with no temporary") {
  float total = 0;
  const Cost cost = cost_of([&] {
    const Array x = linspace(0.0, 1.0, 1'000'000, float32);
    total = sum(sin(x) * x + 1).item<float>();
  });
  CHECK_EQ(cost.launches, 1);
  CHECK_EQ(cost.extra_bytes, 4);
  // The integral of x sin x is sin x - x cos x; the two ends count half more than in the trapezoid rule.
  CHECK_EQ(
      total,
      doctest::Approx(1e6 + 999'999 * (std::sin(1.0) - std::cos(1.0)) + std::sin(1.0) / 2).epsilon(1e-6));
}

TEST_CASE("views that permute, repeat or pick a part do not stop fusion") {
  const Array x = stored(reshape(arange(6), {2, 3}));
  const Array z = make(complex64, {Exact(1, 2), Exact(3, 4)});
  const Cost cost = cost_of([&] {
    CHECK_ARRAY(sum(transpose(x * 2) + (arange(3) + 1)[{Slice{}, newaxis}], 1), int64, {8, 14, 20});
    CHECK_ARRAY(imag(z * z) - real(z + 1), float32, {2, 20});
  });
  CHECK_EQ(cost.launches, 2);
}

TEST_CASE("a pending array may be read through two different views") {
  const Array x = reshape(stored(arange(4)), {2, 2}) + 1;
  CHECK_ARRAY(x - transpose(x), int64, {2, 2}, {0, -1, 1, 0});
  const Array y = arange(4) * 2;
  CHECK_ARRAY(y[Slice{1}] + y[Slice{0, -1}], int64, {2, 6, 10});
  CHECK_ARRAY((arange(4) * 2)[Slice{.step = -1}] + 1, int64, {7, 5, 3, 1});
  CHECK_ARRAY((arange(4) + 1)[0] + arange(4), int64, {1, 2, 3, 4});
}

TEST_CASE("an expensive result is stored, not computed again") {
  const Array x = stored(linspace(0, 1, 100));
  CHECK_EQ(cost_of([&] { eval(sum(expand_dims(exp(x), 1) * x)); }).extra_bytes, 808);
  CHECK_EQ(cost_of([&] { eval(sum(expand_dims(x + 1, 1) * x)); }).extra_bytes, 8);
  const Array shared = exp(stored(linspace(0, 1, many)));
  const Array total = sum(shared);
  const Array largest = max(shared);
  CHECK_LE(cost_of([&] { eval(total, largest); }).launches, 3);
  CHECK_EQ(cost_of([&] { eval(shared); }).launches, 0);
}

TEST_CASE("an update is one launch in place") {
  Array x = stored(ones(many));
  const Array step = stored(full(many, 0.5));
  const Cost cost = cost_of([&] { eval(x += step * (x * x + 3)); });
  CHECK_EQ(cost.launches, 1);
  CHECK_EQ(cost.extra_bytes, 0);
  CHECK_ARRAY(x, float64, Values(many, 3));
}

TEST_CASE("pending work sees its inputs as they were at its call") {
  Array x = ones(4096);
  const Array doubled = x * 2;
  const Array chained = sum(x + 1 + x);
  const Array picked = x[asarray({0})];
  x[Slice{0, 2}] = 9;
  const Array later = x * 2;
  x.assign(later);
  CHECK_ARRAY(doubled[Slice{0, 2}], float64, {2, 2});
  CHECK_EQ(chained.item<double>(), 3 * 4096);
  CHECK_ARRAY(picked, float64, {1});
  CHECK_ARRAY(later[Slice{1, 3}], float64, {18, 2});

  Array pending = arange(3) + 1;
  const Array reader = pending * 10;
  pending += 1;
  CHECK_ARRAY(reader, int64, {10, 20, 30});
  CHECK_ARRAY(pending, int64, {2, 3, 4});
}

TEST_CASE("an expression outlives the function that built it") {
  const auto build = [](const Array& v) {
    const auto quarter = v / 4;
    return quarter * quarter;
  };
  CHECK_ARRAY(build(arange(3)), float64, {0, 0.0625, 0.25});
  CHECK_ARRAY(build(arange(many) % 3), float64, tiled({0, 0.0625, 0.25}, many));
}

TEST_CASE("very many operands") {
  const auto term = [](int i) { return stored(full({2, 4}, i))[{Slice{}, Slice{.step = 2}}]; };
  Array leftward = term(0);
  Array rightward = term(0);
  const Cost cost = cost_of([&] {
    for (int i = 1; i < 600; ++i) {
      const Array next = term(i);
      leftward = leftward + next;
      rightward = next * 1 + rightward;
    }
    eval(leftward, rightward);
  });
  CHECK_ARRAY(leftward, int64, {2, 2}, Values(4, 179'700));
  CHECK_ARRAY(rightward, int64, {2, 2}, Values(4, 179'700));
  CHECK_LT(cost.launches, 600 + 100);
}

TEST_CASE("very many live values") {
  // Each term is used in both sums, so all are live at once: more than a GPU's shared memory holds.
  const Array x = make(complex128, tiled({Exact(1, 2), Exact(-3, 1)}, 5000));
  std::vector<Array> terms;
  for (int i = 1; i <= 30; ++i) terms.push_back(x * i);
  Array total = terms[0];
  for (int i = 1; i < 30; ++i) total = total + terms[i];
  for (int i = 0; i < 30; ++i) total = total + terms[i];
  CHECK_EQ(
      cost_of([&] { CHECK_ARRAY(sum(total), complex128, {}, {Exact(-2, 3) * (930.0L * 2500)}); }).launches,
      1);
}

TEST_CASE("a very deep graph is evaluated, or dropped, in bounded memory") {
  const int64_t before = stats().bytes_in_use;
  for (const bool evaluated : {true, false}) {
    Array x = zeros(1);
    const Cost cost = cost_of([&] {
      for (int i = 0; i < 300'000; ++i) x = x + 1;
    });
    CHECK_LT(cost.launches, 3000);
    CHECK_LT(cost.extra_bytes, 64);
    if (evaluated) CHECK_ARRAY(x, float64, {300'000});
  }
  CHECK_EQ(stats().bytes_in_use, before);
}

TEST_CASE("pending work does not keep a growing pile of inputs alive") {
  const std::vector<uint8_t> frame(16 << 20, 1);
  std::vector<Array> corners;
  const Cost cost = cost_of([&] {
    for (int i = 0; i < 20; ++i) corners.push_back(asarray(frame)[Slice{0, 2}] + i);
  });
  CHECK_LE(cost.extra_bytes, 100 << 20);
  for (int i = 0; i < 20; ++i) CHECK_ARRAY(corners[i], uint8, Values(2, i + 1));
}

TEST_CASE("a lazy loop needs little more memory than an eager one") {
  constexpr int64_t length = 2 << 20;
  constexpr int64_t array_bytes = length * 8;
  constexpr int64_t allowance = (64 << 20) + 4 * array_bytes;
  const Array a = stored(ones(length));
  const Cost reversed_terms = cost_of([&] {
    Array total = zeros(length);
    for (int i = 0; i < 16; ++i) total = total + (a * i)[Slice{.step = -1}];
    CHECK_EQ(total[0].item<double>(), 120);
  });
  CHECK_LE(reversed_terms.extra_bytes, allowance);
  const Cost shared_terms = cost_of([&] {
    Array first = zeros(length);
    Array second = zeros(length);
    for (int i = 0; i < 16; ++i) {
      const Array term = floor_divide(a * i, 1);
      first = first + term;
      second = second - term;
    }
    CHECK_EQ(first[0].item<double>(), 120);
    CHECK_EQ(second[0].item<double>(), -120);
  });
  CHECK_LE(shared_terms.extra_bytes, allowance);
}

/// A random expression over the inputs. Each step passes through `step`, which may store it.
Array random_expression(uint64_t seed, std::vector<Array> values, Array (*step)(Array)) {
  Random random(seed);
  const auto any = [&] {
    return values[values.size() - 1 - random.below(std::min<int64_t>(std::ssize(values), 5))];
  };
  for (int i = 0; i < 8; ++i) {
    const Array a = any();
    const Array b = any();
    switch (random.below(8)) {
      case 0: values.push_back(step(a + b)); break;
      case 1: values.push_back(step(a * b)); break;
      case 2: values.push_back(step(a - 0.3)); break;
      case 3: values.push_back(step(sin(a))); break;
      case 4: values.push_back(step(tanh(a))); break;
      case 5: values.push_back(step(maximum(a, b))); break;
      case 6: values.push_back(step(where(step(a < b), a, 1.7))); break;
      default: values.push_back(step(a / step(step(abs(b)) + 1)));
    }
  }
  return step(values.back() + values[0]);
}

TEST_CASE("a fused expression has the bits of its steps run one by one") {
  Random random(20);
  uint64_t seed = 0;
  for (const Shape& shape : {Shape{400, 332}, Shape{20'001, 3}}) {
    for (const DType dtype : real_dtypes) {
      for (const Shape& axes : {Shape{0, 1}, Shape{0}, Shape{1}}) {
        const std::vector<Array> inputs{scattered(random, dtype, shape).view,
                                        scattered(random, dtype, shape[1]).view,
                                        scattered(random, float32, shape).view};
        const Array stepwise = random_expression(++seed, inputs, stored);
        const auto fused = [&] { return random_expression(seed, inputs, [](Array x) { return x; }); };
        CHECK_ARRAY(fused(), stepwise);
        CHECK_ARRAY(sum(fused(), axes), sum(stepwise, axes));
      }
    }
  }
}

TEST_CASE("scalars and sizes are arguments, so new values compile nothing") {
  const auto run = [](int k) { return sum(stored(ones(k + 2)) * k).item<double>(); };
  for (int k = 0; k < 20; ++k) run(k);
  finish_compiling();
  const int64_t before = stats().compiles;
  for (int k = 20; k < 120; ++k) CHECK_EQ(run(k), k * (k + 2));
  finish_compiling();
  CHECK_EQ(stats().compiles, before);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
