// What compiled functions do in both modes, and what only the default mode notices.
#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <memory>
#include <stdexcept>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("compile");

using std::sin;

struct Default {
  static auto compile(auto function) { return trine::compile(std::move(function)); }
};
struct Promised {
  static auto compile(auto function) { return trine::compile(std::move(function), frozen); }
};
#define TEST_BOTH_MODES(name) TEST_CASE_TEMPLATE(name, Mode, Default, Promised)

constexpr int calls = 5;

Array wave(int64_t size, double frequency = 0.7) { return stored(trine::sin(arange(size) * frequency)); }

int64_t replays_in(const std::function<void()>& action) {
  const int64_t before = stats().replays;
  action();
  return stats().replays - before;
}

constexpr auto string_step = [](Array u, const Array& v, auto t) {
  const auto dt = 0.1 / (1 + t) + sin(t) / 64;
  const Slice inner{1, -1};
  v[inner] += dt * (u[Slice{2}] - 2 * u[inner] + u[Slice{0, -2}]);
  u += dt * v;
  u[0] = 0;
  u[-1] = 0;
  return sum(v * v);
};

TEST_BOTH_MODES("a step has the plain function's bits, its results stay, and the time needs no recording") {
  const auto step = Mode::compile(string_step);
  for (const int64_t size : {int64_t{100}, many}) {
    const Array u = wave(size);
    const Array v = wave(size, 0.3);
    const Array plain_u = wave(size);
    const Array plain_v = wave(size, 0.3);
    const int64_t recordings = stats().recordings;
    std::vector<Array> energies;
    CHECK_EQ(replays_in([&] {
               for (int call = 0; call < calls; ++call) energies.push_back(step(u, v, 0.3 * call));
             }),
             calls - 1);
    CHECK_EQ(stats().recordings - recordings, 1);
    for (int call = 0; call < calls; ++call)
      CHECK_ARRAY(energies[call], string_step(plain_u, plain_v, 0.3 * call));
    CHECK_ARRAY(u, plain_u);
    CHECK_ARRAY(v, plain_v);
  }
}

TEST_BOTH_MODES("arguments may be aliased, sliced, reversed, pending, and of other dtypes") {
  const auto plain = [](Array a, const Array& b) {
    a += 2 * b;
    return a * b;
  };
  const auto compiled = Mode::compile(plain);
  const std::function<std::pair<Array, Array>(const Array&)> pickers[] = {
      [](const Array& x) {
        return std::pair(x[Slice{0, 20}], x[Slice{20}]);
      },
      [](const Array& x) {
        return std::pair(x[Slice{20}], x[Slice{0, 20}]);
      },
      [](const Array& x) {
        return std::pair(x[Slice{1, 21}], x[Slice{0, 20}]);
      },
      [](const Array& x) {
        return std::pair(x[Slice{0, 20}], x[Slice{0, 20}]);
      },
      [](const Array& x) {
        return std::pair(x[Slice{0, 20}], x[Slice{20}] + 1);
      },
      [](const Array& x) { return std::pair(x, flip(x)); },
      [](const Array& x) {
        return std::pair(reshape(x, {5, 8}), x[Slice{0, 8}]);
      }};
  for (const DType dtype : {float64, int32}) {
    const Array x = stored(arange(40, dtype));
    const Array plain_x = stored(arange(40, dtype));
    for (int round = 0; round < 3; ++round) {
      for (const auto& pick : pickers)
        CHECK_ARRAY(std::apply(compiled, pick(x)), std::apply(plain, pick(plain_x)));
      CHECK_ARRAY(x, plain_x);
    }
  }
}

TEST_BOTH_MODES("it writes to arrays that it captures, and may return views of them and of its arguments") {
  const Array total = zeros(3);
  const auto add_up = Mode::compile([total](const Array& x) {
    for (int row = 0; row < 2; ++row) total[Slice{}] += x[row];
    return std::pair(total[Slice{1}], x[1]);
  });
  for (int call = 1; call <= calls; ++call) {
    const Array x = ones({2, 3});
    auto [tail, row] = add_up(x);
    tail += 1;
    row *= 5;
    CHECK_ARRAY(total, float64, {2.0 * call, 3.0 * call, 3.0 * call});
    CHECK_ARRAY(x, float64, {2, 3}, {1, 1, 1, 5, 5, 5});
  }
}

TEST_BOTH_MODES("assignments to reference parameters reach the caller") {
  const auto advance = Mode::compile([](Array& now, Array& next, std::vector<Array>& latest) {
    next = next + now;
    std::swap(now, next);
    latest.resize(1);
    latest[0] = now * 10;
  });
  Array now = ones(2);
  Array next = zeros(2);
  std::vector<Array> latest;
  for (const double fibonacci : {1, 2, 3, 5, 8, 13}) {
    advance(now, next, latest);
    CHECK_ARRAY(now, float64, {fibonacci, fibonacci});
    CHECK_ARRAY(latest.at(0), float64, {10 * fibonacci, 10 * fibonacci});
  }
  // Two handles of one array are not one handle.
  for (int call = 0; call < calls; ++call) {
    now = next = ones(2);
    advance(now, next, latest);
    CHECK_ARRAY(next, float64, {1, 1});
    advance(next, next, latest);
    CHECK_ARRAY(next, float64, {2, 2});
  }
}

TEST_BOTH_MODES("generators advance, whether they are passed or captured") {
  const auto plain = [own = random::Generator(1)](random::Generator& given) mutable {
    const Array first = own.random(7);
    return first + given.standard_normal(7);
  };
  const auto compiled = Mode::compile(plain);
  auto reference = plain;
  std::array<random::Generator, 2> given{random::Generator(2), random::Generator(3)};
  std::array<random::Generator, 2> expected = given;
  const int64_t replays = replays_in([&] {
    for (int call = 0; call < 8; ++call) {
      if (call == 6) given[0] = expected[0] = random::Generator(4);
      CHECK_ARRAY(compiled(given.at(call % 2)), reference(expected.at(call % 2)));
      CHECK_ARRAY(given[1].random(3), expected[1].random(3));
    }
  });
  CHECK_GE(replays, 5);
  CHECK_EQ(given[0].counter(), expected[0].counter());
}

TEST_BOTH_MODES("a generator stops where a routine fails") {
  const auto plain = [](const Array& matrix, random::Generator& given) {
    const Array first = given.random(2);
    const Array inverse = linalg::inv(matrix);
    return inverse + first * given.random(2);
  };
  const auto compiled = Mode::compile(plain);
  random::Generator given(1);
  random::Generator expected(1);
  for (const double scale : {1.0, 2.0, 3.0, 0.0, 4.0}) {
    const Array matrix = stored(eye(2) * scale);
    if (scale == 0) {
      CHECK_THROWS_AS(compiled(matrix, given), LinAlgError);
      CHECK_THROWS_AS(plain(matrix, expected), LinAlgError);
    } else {
      CHECK_ARRAY(compiled(matrix, given), plain(matrix, expected));
    }
  }
}

TEST_BOTH_MODES("it calls kernels, routines and other compiled functions") {
  const auto shift = kernel("shift", [](auto i, auto x, auto by) { x(i) += by; });
  const auto damp = vectorize([](auto x, auto rate) { return x * exp(-rate); });
  const auto scale = [](const Array& x, auto t) { return std::pair(x * t, t + 1); };
  const auto make = [&](const auto& first, const auto& second) {
    return [=](const Array& m, auto t) {
      const Array sorted = sort(matmul(m, m)[0]);
      shift(sorted.shape(), sorted, t);
      const auto [scaled, later] = first(cumulative_sum(damp(sorted, t)), t);
      return second(scaled, later).first;
    };
  };
  const auto compiled = Mode::compile(make(compile(scale, frozen), compile(scale)));
  int64_t recordings = 0;
  for (int call = 1; call <= calls; ++call) {
    const Array m = stored(reshape(wave(1600, call), {40, 40}));
    const Array expected = make(scale, scale)(m, 0.5 * call);
    CHECK_EQ(replays_in([&] { CHECK_ARRAY(compiled(m, 0.5 * call), expected); }) > 0, call > 1);
    if (call == 1) recordings = stats().recordings;
  }
  CHECK_EQ(stats().recordings, recordings);
}

TEST_BOTH_MODES("an index error is raised by the end of the call or at the next read") {
  const auto pick = Mode::compile([](const Array& x, const Array& at) { return x[at] + 1; });
  const auto store = Mode::compile([](const Array& x, const Array& at) { x[Slice{0, 2}] = x[at]; });
  const Array x = arange(4);
  for (int call = 0; call < calls; ++call) {
    CHECK_ARRAY(pick(x, asarray({3, 2})), int64, {4, 3});
    CHECK_ERROR(read(pick(x, asarray({1, 9}))), IndexError, "index 9");
    store(x, asarray({0, 1}));
    CHECK_ERROR(store(x, asarray({3, 7})), IndexError, "index 7");
    CHECK_ARRAY(x, int64, {0, 1, 2, 3});
  }
}

TEST_BOTH_MODES("an exception leaves the writes before it, and later calls work") {
  const auto step = Mode::compile([](Array x, bool fails) {
    x += 1;
    if (fails) throw std::logic_error("mine");
    x *= 2;
  });
  const Array x = zeros(1);
  for (const double expected : {4, 12, 28}) {
    CHECK_ERROR(step(x, true), std::logic_error, "mine");
    step(x, false);
    CHECK_ARRAY(x, float64, {expected});
  }
  CHECK_ERROR(step(Array(), false), ValueError, "refers to nothing");
}

TEST_BOTH_MODES("a function that reads a value runs as usual") {
  const auto halve = Mode::compile([](Array x) {
    x += 3;
    const bool is_large = max(x).item<double>() > 5;
    if (is_large) x /= 2;
    return is_large;
  });
  const Array x = zeros(2);
  for (const bool expected : {false, true, true}) CHECK_EQ(halve(x), expected);
  x[Slice{}] = 1;
  CHECK_FALSE(halve(x));
  CHECK_ARRAY(x, float64, {4, 4});
}

TEST_BOTH_MODES("work on wrapped memory fuses, and has ended when the call returns") {
  const auto scope = use_device(host_device());
  const auto plain = [](Array out, const Array& a) { out.assign(a * a + 2 * (a - 1)); };
  const auto compiled = Mode::compile(plain);
  std::vector<double> a(many);
  std::vector<double> out(many);
  CHECK_GE(cost_of([&] { plain(wrap(out), wrap(a)); }).launches, 3);
  for (int call = 0; call < calls; ++call) {
    a.assign(many, call);
    const int64_t replays = stats().replays;
    CHECK_EQ(cost_of([&] { compiled(wrap(out), wrap(a)); }).launches, 1);
    CHECK_EQ(stats().replays - replays, std::min(call, 1));
    CHECK_EQ(out, std::vector<double>(many, call * call + 2 * (call - 1)));
  }
}

TEST_BOTH_MODES("wrapped arguments may overlap, and a result does not read them late") {
  const auto scope = use_device(host_device());
  const auto compiled = Mode::compile([](Array a, const Array& b) {
    a += b;
    return b * 10;
  });
  const int64_t replays = stats().replays;
  for (const std::size_t start : {3, 3, 1, 1, 0, 0, 3}) {
    std::vector<double> mine{1, 2, 3, 4, 5, 6};
    std::vector<double> expected = mine;
    for (std::size_t i = 0; i < 3; ++i) expected[start + i] += mine[i];
    const Array result = compiled(wrap(std::span(mine).subspan(start, 3)), wrap(std::span(mine).first(3)));
    CHECK_EQ(mine, expected);
    mine.assign(6, -1);
    CHECK_ARRAY(result, float64, {10 * expected[0], 10 * expected[1], 10 * expected[2]});
  }
  // Work on ranges that overlap may run at its call, but the two later calls with separate ones are replayed.
  CHECK_GE(stats().replays - replays, 2);
}

TEST_BOTH_MODES(
    "copies share recordings, which are counted, and dropped by clear_caches or with the function") {
  clear_caches();
  const Array x = wave(9);
  {
    const auto first = Mode::compile([](const Array& y) { return y * 2 + 1; });
    const std::function<Array(const Array&)> second = first;
    first(x);
    CHECK_EQ(replays_in([&] { CHECK_ARRAY(second(x), x * 2 + 1); }), 1);
    CHECK_EQ(stats().recordings, 1);
    CHECK_GT(stats().recording_bytes, 0);
    clear_caches();
    CHECK_EQ(stats().recordings, 0);
    CHECK_EQ(replays_in([&] { CHECK_ARRAY(second(x), x * 2 + 1); }), 0);
    CHECK_EQ(stats().recordings, 1);
  }
  CHECK_EQ(stats().recordings, 0);
  CHECK_EQ(stats().recording_bytes, 0);
}

TEST_BOTH_MODES("threads share a function") {
  constexpr int steps = 30;
  const auto compiled = Mode::compile(string_step);
  const auto simulate = [](const auto& step, int k) {
    Array u = wave(50 + k % 2, k);
    const Array v = wave(50 + k % 2);
    for (int call = 0; call < steps; ++call) step(u, v, 0.1 * call + k);
    return u;
  };
  std::array<std::future<Array>, 6> running;
  for (int k = 0; auto& thread : running) thread = std::async(std::launch::async, simulate, compiled, k++);
  for (int k = 0; auto& thread : running) CHECK_ARRAY(thread.get(), simulate(string_step, k++));
}

TEST_BOTH_MODES("arrays are made on the default device of each call") {
  const auto make = Mode::compile([] { return arange(3) + 1; });
  for (const Device device : {default_device(), Device("serial"), default_device(), Device("serial")}) {
    const auto scope = use_device(device);
    CHECK_EQ(make().device(), device);
    CHECK_ARRAY(make(), int64, {1, 2, 3});
  }
}

double gain = 1;

TEST_CASE("changed numbers, rebound arrays and other branches are noticed") {
  double offset = 0;
  int power = 2;
  Array now = wave(30);
  Array next = zeros(30);
  const auto update = [&](const Array& from, Array to) {
    to.assign(gain * pow(roll(from, 1), power) + offset);
  };
  const auto step = compile([&] { update(now, next); });
  const int64_t replays = replays_in([&] {
    for (int call = 0; call < 12; ++call) {
      gain = 1.0 / (1 + call);
      offset += 0.125;
      if (call == 6) power = 3;
      if (call == 9) now = wave(30, 2);
      const Array expected = empty(30);
      update(now, expected);
      step();
      CHECK_ARRAY(next, expected);
      std::swap(now, next);
    }
  });
  CHECK_GE(replays, 9);
}

TEST_CASE("any callable, argument and result") {
  struct Spring {
    Array& stretch(double by) { return x += by; }
    Array x = zeros(1);
  } spring;
  const auto stretch = compile(&Spring::stretch);
  for (int call = 0; call < calls; ++call) CHECK_EQ(&stretch(spring, 2), &spring.x);
  CHECK_ARRAY(spring.x, float64, {2 * calls});

  const auto count = compile([done = std::make_unique<int>()](std::unique_ptr<Array> x) mutable {
    *x = *x + ++*done;
    return x;
  });
  auto x = std::make_unique<Array>(zeros(1));
  for (int call = 0; call < calls; ++call) x = count(std::move(x));
  CHECK_ARRAY(*x, float64, {15});
  CHECK_ARRAY(compile(std::function<Array(Array)>(stored))(*x), float64, {15});
  CHECK_ARRAY(compile(stored)(*x), float64, {15});
}

TEST_CASE("parameters and temporaries are not stored") {
  const auto total = compile([](const Array& x) {
    const Array twice = x * 2;
    return sum(twice * twice);
  });
  const Array x = wave(many);
  for (int call = 0; call < calls; ++call) CHECK_LT(cost_of([&] { eval(total(x)); }).extra_bytes, many);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
