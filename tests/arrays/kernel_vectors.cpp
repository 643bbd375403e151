// What C++ kernels have beyond single numbers: rows, local arrays, tables, generators, ranges and groups.
#include <unistd.h>

#include <array>
#include <cstdio>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("kernel_vectors");

TEST_CASE("increments, extremes and early returns") {
  const Array next = zeros(1, int32);
  const auto results = kernel("count", [](auto i, auto tickets) {
    const Traced ticket = tickets(0)++;
    auto n = var(i);
    const Traced before = n--;
    for_(i, [&](auto j) {
      ++n;
      if_(j == 2, [&] { return_(ticket, -before, 0.5); });
    });
    return std::tuple(ticket, max(min(n, 2), before - 9), min(i, n));
  })({5}, next);
  CHECK_ARRAY(sort(results[0]), int32, {0, 1, 2, 3, 4});
  CHECK_ARRAY(results[1], int64, {-1, 1, 2, -3, -4});
  CHECK_ARRAY(results[2], float64, {-1, 1, 2, 0.5, 0.5});

  const Array x = zeros(4, int8);
  kernel("skip", [](auto i, auto a) {
    if_(i % 2 == 0, [] { return_(); });
    --a(i);
  })({4}, x);
  CHECK_ARRAY(x, int8, {0, -1, 0, -1});
  CHECK_ERROR(kernel("bad", [](auto i) { if_(i > 0, [] { return_(1); }); })({2}), TypeError,
              "1 value(s) on one path, and 0 on another");
}

TEST_CASE("numbers are passed together, and the arguments keep their places") {
  const auto mix = kernel("mix", [](auto i, const auto& steps, const auto& bounds, auto x, auto weights) {
    const auto& [scale, shift] = steps;
    return x(i + shift) * scale + bounds.second - bounds.first + weights[2];
  });
  const Array x = make(float32, {1, 2, 3});
  const std::array weights{10, 20, 30};
  CHECK_ARRAY(mix({2}, std::tuple(0.5, 1), std::pair(1, 4), x, weights), float32, {34, 34.5});
  CHECK_ERROR(mix({2}, std::tuple(0.5, 2), std::pair(1, 4), x, weights), IndexError, "of argument 3");
  CHECK_ARRAY(vectorize([](auto v, auto line) { return v * line[0] + line[1]; })(x, std::tuple(2, 0.5)),
              float32, {2.5, 4.5, 6.5});
}

TEST_CASE("rows are computed with, assigned and carried") {
  const Array position = make(float64, {0, 0, 0, 3, 4, 0, 3, 4, 12}, {3, 3});
  const Array out = zeros({3, 3});
  const Array total = zeros(3);
  const auto results = kernel("rows", [](auto i, auto p, auto f, auto all) {
    auto pull = var(p(i) * 0);
    for_(p.shape(0), [&](auto j) { pull += p(j) - p(i); });
    auto gap = p(i) - p(0);
    const auto kept = gap;  // NOLINT(performance-unnecessary-copy-initialization): the copy is tested
    gap(2) = 1;
    const auto [x, y, z] = unpack<3>(gap);
    f(i) = pull + cross(kept, pack(0, 0, 1));
    all() += p(i);
    return std::tuple(norm(kept), dot(gap, gap), sum(abs(pull)), x + y * z + max(kept) + gap.length());
  })({3}, position, out, total);
  CHECK_ARRAY(out, float64, {3, 3}, {6, 8, 12, 1, -7, 12, 1, -7, -24});
  CHECK_ARRAY(total, float64, {6, 8, 12});
  CHECK_ARRAY(results[0], float64, {0, 5, 13});
  CHECK_ARRAY(results[1], float64, {1, 26, 26});
  CHECK_ARRAY(results[2], float64, {26, 19, 31});
  CHECK_ARRAY(results[3], float64, {3, 14, 22});
  CHECK_ERROR(kernel("bad", [](auto i, auto p) { unpack<2>(p(i)); })({3}, position), ValueError,
              "bad: a row of 3 cannot be unpacked into 2");
}

TEST_CASE("a variable row takes a dtype that suits all that it is given, unless it has one") {
  const Array position = make(float64, {0, 1, 2, 3, 4, 5}, {2, 3});
  const auto results = kernel("widen", [](auto i, auto p) {
    auto whole = var(pack(0, 0, 0));
    auto follower = var(whole);
    auto part = var(pack(0, 0));
    auto stored = var(pack(0, 0));
    auto kept = var(pack(0, 0, 0), int64);
    for_(2, [&](auto /*turn*/) {
      follower = whole;
      whole = whole + p(i) * 0.25;
      part(1) += 0.25;
      stored(i) = make_complex(p(i, 1), 1);
      kept = p(i) * 0.5;
    });
    return std::tuple(sum(whole), sum(follower), sum(part), imag(sum(stored)), sum(kept));
  })({2}, position);
  CHECK_ARRAY(results[0], float64, {1.5, 6});
  CHECK_ARRAY(results[1], float64, {0.75, 3});
  CHECK_ARRAY(results[2], float64, {0.5, 0.5});
  CHECK_ARRAY(results[3], float64, {1, 1});
  CHECK_ARRAY(results[4], int64, {1, 5});
}

TEST_CASE("a reference into a row follows a variable, and is refused once any other row is replaced") {
  const Array position = make(float64, {0, 1, 2, 3}, {2, 2});
  const auto referring = [](bool is_variable) {
    return kernel("refer", [is_variable](auto i, auto p) {
      auto row = is_variable ? var(p(i)) : p(i) * 1;
      auto& first = row(0);
      row = row + 10;
      first += 5;
      return row(0);
    });
  };
  CHECK_ARRAY(referring(true)({2}, position), float64, {15, 17});
  CHECK_ERROR(referring(false)({2}, position), TypeError, "make the array with trine::var");
}

TEST_CASE("the index of a row is checked even if no element is used") {
  CHECK_ERROR(kernel("bad", [](auto i, auto p) { p(i); })({3}, zeros({2, 2})), IndexError,
              "index 2 is out of range for axis 0");
}

TEST_CASE("a local array starts at zero, and a table follows its container") {
  std::vector<int> squares(100);
  for (int k = 0; k < 100; ++k) squares[k] = k * k;
  for (const int size : {4, 100}) {
    const auto look_up = kernel("look_up", [&](auto i) {
      const auto own = local(size, int32);
      for_(i, [&](auto j) { own(j % 2) += table(squares)(j + 1); });
      return own(i % 4);
    });
    squares[2] = 4;
    CHECK_ARRAY(look_up({6}), int32, {0, 0, 0, 0, 10, 20});
    squares[2] = 5;
    CHECK_ARRAY(look_up({6}), int32, {0, 0, 0, 0, 10, 21});
    CHECK_ERROR(look_up({101}), IndexError, "index 100 is out of range for axis 0 of a table of constants");
  }
  CHECK_ERROR(kernel("bad", [&](auto i) { table(squares)(i) = 1; })({1}), TypeError, "cannot be written");
}

TEST_CASE("a shape has up to six axes, and slices give them bounds") {
  const auto spell = kernel("spell", [](auto a, auto b, auto c, auto d, auto e) {
    return (((a * 10 + b) * 10 + c) * 10 + d) * 10 + e;
  });
  CHECK_ARRAY(spell({2, Slice{3, 5}, 1, Slice{9, 0, -5}, Slice{-1, 0}}), int64, {2, 2, 1, 2, 1},
              {3089, 3039, 4089, 4039, 13089, 13039, 14089, 14039});
  CHECK_ERROR(spell({2, Slice{1}, 1, 1, 1}), ValueError, "no end to count from");
}

TEST_CASE("each point draws as a generator that is seeded with its word would") {
  random::Generator rng(3, 10);
  const auto results = kernel("draw", [](auto /*i*/, auto own) {
    const Traced first = own.random();
    const Traced second = own.integers(-4, 100);
    return std::tuple(first, second, own.uniform(2, 3, {2}, float32)(1));
  })({4}, rng);
  CHECK_EQ(rng.counter(), 14);
  const Array words = random::Generator(3, 10).integers(0, UINT64_MAX, {4}, {.dtype = uint64}, true);
  for (int point = 0; point < 4; ++point) {
    random::Generator own(words[point].item<std::uint64_t>());
    CHECK_ARRAY(results[0][point], own.random());
    CHECK_ARRAY(results[1][point], own.integers(-4, 100));
    CHECK_ARRAY(results[2][point], own.uniform(2, 3, {2}, {.dtype = float32})[1]);
  }
}

TEST_CASE("a compiled function gives the plain one's bits for generators, tables and locals") {
  std::vector<double> weights(80, 0.5);
  const auto kick = kernel("kick", [&](auto i, auto own, auto x, auto dt) {
    const auto sums = local(70);
    for_(i + 1, [&](auto j) {
      const Traced place = own.integers(0, 4);
      sums(place) += own.random() * table(weights)(j);
    });
    x(i) += sums(i % 4) * dt;
  });
  const auto step = [&](const Array& x, random::Generator& rng, auto dt) {
    kick({x.size()}, rng, x, dt);
    return x + rng.random(x.shape());
  };
  const auto compare = [&](const auto& compiled, bool changes_table) {
    const Array ours = zeros(9);
    const Array plain = zeros(9);
    random::Generator first(4);
    random::Generator second(4);
    for (int call = 0; call < 6; ++call) {
      if (changes_table && call == 4) weights[2] = 3;
      CHECK_ARRAY(compiled(ours, first, 0.5 + call), step(plain, second, 0.5 + call));
      CHECK_EQ(first.counter(), 18 * (call + 1));
    }
  };
  compare(compile(step), true);
  const std::int64_t before = stats().replays;
  compare(compile(step, frozen), false);
  CHECK_EQ(stats().replays - before, 5);
}

TEST_CASE("the lanes of a group sort a row that they share") {
  const auto sort_rows = kernel("sort_rows", [](auto row, auto x) {
    const auto tile = local(8, x.dtype());
    lanes(8, [&](auto t) { tile(t) = x(row, t); });
    auto run = var(2);
    while_([&] { return run <= 8; },
           [&] {
             auto gap = var(run >> 1);
             while_([&] { return gap > 0; },
                    [&] {
                      lanes(8, [&](auto t) {
                        const Traced partner = t ^ gap;
                        if_(partner <= t, [] { continue_(); });
                        const Traced own = +tile(t);
                        if_((own > tile(partner)) == ((t & run) == 0), [&] {
                          tile(t) = tile(partner);
                          tile(partner) = own;
                        });
                      });
                      gap >>= 1;
                    });
             run *= 2;
           });
    lanes(8, [&](auto t) { x(row, t) = tile(t); });
  });
  // The second call follows the journal of the first.
  for (int call = 0; call < 2; ++call) {
    const Array x = make(float32, {5, 1, 7, 3, 8, 2, 6, 4, 0, -1, 9, 9, 2, -4, 3, 1}, {2, 8});
    sort_rows({2}, x);
    CHECK_ARRAY(x, float32, {2, 8}, {1, 2, 3, 4, 5, 6, 7, 8, -4, -1, 0, 1, 2, 3, 9, 9});
  }
}

TEST_CASE("lanes of several axes may meet at an element, but not at a variable") {
  const auto count = kernel("count", [](auto i) {
    const auto sums = local(2, int32);
    lanes({2, 3, 4}, [&](auto a, auto b, auto c) { sums(a) += b * c + i; });
    lanes({5, 2}, [&](auto /*y*/, auto x) { sums(x)++; });
    return sums(0) + sums(1);
  });
  CHECK_ARRAY(count({3}), int32, {46, 70, 94});
  CHECK_ARRAY(count.sum({3}), int64, {}, {210});
  const auto adds_to_variable = kernel("bad", [](auto i) {
    auto total = var(i);
    lanes(4, [&](auto t) { total += t; });
  });
  CHECK_ERROR(adds_to_variable({1}), TypeError, "cannot assign a variable from outside");
  CHECK_ERROR(kernel("bad", [](auto) { lanes(4, [](auto) { return_(); }); })({1}), TypeError,
              "cannot break or return");
  CHECK_ERROR(kernel("bad",
                     [](auto) {
                       lanes({4, 4}, [](auto) {});
                     })({1}),
              ValueError, "one index for each axis");
}

TEST_CASE("print writes a line for each point, in their order") {
  const auto show = kernel("show", [](auto i, auto x) { print("row", i, x(i), 0.5); });
  const Array x = make(int32, {1, -2, 3, 4}, {2, 2});
  std::fflush(stdout);
  const int terminal = dup(STDOUT_FILENO);
  std::array<int, 2> ends{};
  REQUIRE_EQ(pipe(ends.data()), 0);
  dup2(ends[1], STDOUT_FILENO);
  show({2}, x);
  show({1}, x);
  std::fflush(stdout);
  dup2(terminal, STDOUT_FILENO);
  for (const int descriptor : {terminal, ends[1]}) close(descriptor);
  std::array<char, 100> text{};
  CHECK_GT(::read(ends[0], text.data(), text.size() - 1), 0);
  close(ends[0]);
  CHECK_EQ(std::string(text.data()), "row 0 [1, -2] 0.5\nrow 1 [3, 4] 0.5\nrow 0 [1, -2] 0.5\n");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
