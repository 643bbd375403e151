// Kernels from C++. python/tests has the wider tests of what they compute.
#include <cmath>
#include <string>
#include <tuple>
#include <vector>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("kernels");

static_assert(!std::is_constructible_v<bool, Traced>);

TEST_CASE("a kernel reads and writes strided arrays of any dtype") {
  auto smooth = kernel("smooth", [](auto i, auto x, auto out) { out(i) = divide(x(i) + x(i + 1), 2); });
  for (const DType dtype : {int16, uint64, float32, complex128}) {
    const Array x = make(dtype, generate(many, [](int64_t i) { return i % 1000 * 2; }));
    const Array out = zeros({many - 1, 2}, complex128)[{Slice{.step = -1}, 1}];
    smooth({many - 1}, x, out);
    CHECK_ARRAY(out, complex128, generate(many - 1, [](int64_t i) { return i % 1000 + (i + 1) % 1000; }));
  }
}

TEST_CASE("a vectorized function loops, broadcasts and fuses") {
  auto escape_time = vectorize([](auto c, auto limit) {
    auto z = var(c);
    auto n = var(0);
    while_([&] { return n < limit && abs(z) < 2; },
           [&] {
             z = z * z + c;
             n += 1;
           });
    return n;
  });
  const Values points = generate(1001, [](int64_t i) { return Exact(i / 512.0L - 1.5L, 0.375L); });
  const Values expected = generate(2002, [&](int64_t i) {
    const std::complex<double> c(points[i % 1001]);
    std::complex<double> z = c;
    int n = 0;
    for (; n < (i < 1001 ? 5 : 40) && std::abs(z) < 2; ++n) z = z * z + c;
    return n;
  });
  const Array c = make(complex128, points);
  CHECK_ARRAY(escape_time(c, make(int32, {5, 40}, {2, 1})), int64, {2, 1001}, expected);
  Exact total = 0;
  for (std::size_t i = 1001; i < expected.size(); ++i) total += expected[i];
  const Array twice = broadcast_to(c, {2, 1001});
  const Cost cost =
      cost_of([&] { CHECK_ARRAY(sum(escape_time(twice * 1, 40) + 0), int64, {}, {total * 2.0L}); });
  CHECK_EQ(cost.launches, 1);
}

TEST_CASE("a kernel may call functions that loop, and those with two results") {
  auto divisor = vectorize([](auto n) {
    const auto [quotient, left_over] = divmod(n, 100);
    return gcd(quotient, left_over);
  });
  CHECK_ARRAY(divisor(make(int32, {1218, 700, 0})), int32, Values{6, 7, 0});
  auto doubled_fraction = vectorize([](auto x) {
    const auto [mantissa, exponent] = frexp(modf(x).first);
    return ldexp(mantissa, exponent + 1);
  });
  CHECK_ARRAY(doubled_fraction(make(float32, {6.375, -0.125, 3})), float32, Values{0.75, -0.25, 0});
}

TEST_CASE("branches, counted loops and jumps") {
  auto steps = kernel("steps", [](auto i, auto j, auto stride) {
    auto total = var(0);
    for_(i, 40, stride, [&](auto k) {
      if_(k % 3 == 0, [] { continue_(); });
      if_(
          k > j + 20, [] { break_(); }, [&] { for_(k % 4, [&](auto m) { total += m + 1; }); });
      total += 100;
    });
    return total;
  });
  CHECK_ARRAY(steps({45, 30}, 2), int64, {45, 30}, generate(45 * 30, [](int64_t point) {
                int64_t total = 0;
                for (int64_t k = point / 30; k < 40; k += 2) {
                  if (k % 3 == 0) continue;
                  if (k > point % 30 + 20) break;
                  total += k % 4 * (k % 4 + 1) / 2 + 100;
                }
                return total;
              }));
}

Traced halved(const Traced& x) { return x * 0.5; }

TEST_CASE("variables take the dtype of what they are given, and copies of them stay as they were") {
  auto swap_and_scale = kernel("locals", [](auto i, auto x) {
    auto a = var(0);
    auto b = var(1, int8);
    for_(x.shape(1), [&](auto j) { a += x(i, j); });
    auto before = a;
    a = b;
    b = before;
    auto plain = halved(before);
    plain *= 4;
    return std::tuple(a, b, plain, 7);
  });
  const auto results = swap_and_scale({2}, make(float32, {1.5, 2, 100, 200}, {2, 2}));
  CHECK_ARRAY(results[0], float32, {1, 1});
  CHECK_ARRAY(results[1], int8, {3, 127});
  CHECK_ARRAY(results[2], float32, {7, 600});
  CHECK_ARRAY(results[3], int64, {7, 7});
}

TEST_CASE("points that meet add atomically, and reductions take every point") {
  const Array counts = zeros(7, int32);
  const Array largest = zeros({}, int64);
  auto count = kernel("count", [](auto i, auto j, auto k, auto bins, auto top) {
    bins((i + j + k) % 7) += 1;
    atomic_max(top(), i * j * k);
    return std::tuple(i - k, astype(j, float32) / 4);
  });
  const auto totals = count.sum({70, 49, 35}, counts, largest);
  CHECK_ARRAY(counts, int32, tiled({70 * 7 * 35}, 7));
  CHECK_EQ(largest.item<int>(), 69 * 48 * 34);
  CHECK_ARRAY(totals[0], int64, {}, {70 * 49 * 35 * 17.5L});
  CHECK_ARRAY(totals[1], float32, {}, {70 * 49 * 35 * 6});
  CHECK_ARRAY(count.min({3, 4, 5}, counts, largest)[0], int64, {}, {-4});
  CHECK_ARRAY(count.max({3, 4, 5}, counts, largest)[1], float32, {}, {0.75});
}

TEST_CASE("a product is fused into a sum only on request") {
  const auto difference = [](auto a, auto b) { return a * a - b * b; };
  const Array x = make(float32, tiled({4097}, 100));
  CHECK_ARRAY(vectorize(difference)(x, x), float32, tiled({0}, 100));
  CHECK_ARRAY(vectorize(difference, {.fma = true})(x, x), float32, tiled({1}, 100));
}

TEST_CASE("a math function gives the same bits for a literal as for an element") {
  constexpr int count = 24;
  const auto literal = [](int64_t k) { return 0.7F + 0.037F * static_cast<float>(k); };
  auto fill = kernel("fill", [&](auto i, auto x, auto powers, auto logarithms) {
    for (int k = 0; k < count; ++k) {
      powers(k, i) = pow(literal(k), x(i));
      logarithms(k, i) = log(astype(literal(k), float32));
    }
  });
  const Array x = make(float32, generate(100, [](int64_t i) { return 0.75L * i - 30; }));
  const Array bases = make(float32, generate(count, literal), {count, 1});
  const Array powers = zeros({count, 100}, float32);
  const Array logarithms = zeros({count, 100}, float32);
  fill({100}, x, powers, logarithms);
  CHECK_ARRAY(powers, pow(bases, x));
  CHECK_ARRAY(logarithms, broadcast_to(log(bases), {count, 100}));
}

TEST_CASE("what a lambda captures is read at each call") {
  int factor = 2;
  auto scale = vectorize([&](auto x) { return x * factor; });
  const Array doubled = scale(arange(3));
  factor = 5;
  CHECK_ARRAY(scale(arange(3)), int64, {0, 5, 10});
  CHECK_ARRAY(doubled, int64, {0, 2, 4});
}

double global_step = 2;
int global_shift = 2;
bool global_negates = false;

TEST_CASE("a global is read at each call, and a new value compiles nothing") {
  const auto advance = kernel("advance", [](auto i, auto x) {
    auto total = var(x(i + global_shift) * global_step + x(i) / (2 * global_step));
    for_(global_shift, [&](auto /*j*/) { total += pow(x(i), global_step + 1); });
    return total;
  });
  const auto scale = vectorize([](auto v) { return v * global_step + global_shift; });
  const Array x = stored(full(12, 4.0));
  const std::string programs = advance.source({8}, x) + scale.source(x);
  for (const int value : {2, 4, 1, 2}) {
    global_step = global_shift = value;
    const Array scaled = scale(x);
    CHECK_ARRAY(round(advance({8}, x) * 2), float64,
                tiled({2 * (4.0 * value + 2.0 / value + value * std::pow(4.0, value + 1))}, 8));
    // A square is a product, and so has a program of its own.
    if (value != 1) CHECK_EQ(advance.source({8}, x) + scale.source(x), programs);
    global_step = -1;
    CHECK_EQ(cost_of([&] { CHECK_ARRAY(sum(scaled), float64, {}, {12 * 5.0 * value}); }).launches, 1);
  }
  global_step = 2;
}

TEST_CASE("a number that is compiled in, and a plain branch, follow their globals too") {
  const auto pick = kernel("pick", [](auto i, auto x) {
    const Traced value = x(i % global_shift) + x(2 - global_shift) * 10;
    return global_negates ? -value : value;
  });
  const Array x = arange(1, 6);
  const auto with = [&](int shift, bool negates) {
    global_shift = shift;
    global_negates = negates;
    return pick({4}, x);
  };
  CHECK_ARRAY(with(2, false), int64, {11, 12, 11, 12});
  CHECK_ARRAY(with(3, false), int64, {51, 52, 53, 51});
  const std::string program = pick.source({4}, x);
  CHECK_ARRAY(with(4, false), int64, {41, 42, 43, 44});
  CHECK_EQ(pick.source({4}, x), program);
  CHECK_ARRAY(with(4, true), int64, {-41, -42, -43, -44});
  CHECK_ARRAY(with(2, false), int64, {11, 12, 11, 12});
}

TEST_CASE("a noexcept function may take other steps than before") {
  bool adds = false;
  // NOLINTNEXTLINE(bugprone-exception-escape): only misuse throws.
  const auto either = kernel("either", [&adds](const Traced& i, const TracedArray& x) noexcept {
    auto total = var(0.0);
    for_(2, [&](const Traced& /*turn*/) {
      TracedArray source = x;
      total += adds ? x(i) + 1 : x(i) * 2;
      source = x;
      CHECK_EQ(source.ndim(), 1);
      CHECK_EQ(source(i).dtype(), float32);
    });
    return total;
  });
  const Array x = make(float32, {0, 1, 2, 3});
  CHECK_ARRAY(either({4}, x), float64, {0, 4, 8, 12});
  adds = true;
  CHECK_ARRAY(either({4}, x), float64, {2, 4, 6, 8});
}

TEST_CASE("a function with more literals than a node has inputs fuses, and sees each change") {
  std::vector<double> terms(40, 1.0);
  const auto total = vectorize([&](auto v) {
    for (const double term : terms) v += term;
    return v;
  });
  const Array x = stored(zeros(3));
  CHECK_EQ(cost_of([&] { CHECK_ARRAY(sum(total(x)), float64, {}, {120}); }).launches, 1);
  terms[39] = 3;
  CHECK_ARRAY(total(x), float64, {42, 42, 42});
  terms.assign(40, 2.0);
  CHECK_ARRAY(total(x), float64, {80, 80, 80});
}

TEST_CASE("a frozen function is run only to be traced") {
  int runs = 0;
  const auto counted = vectorize([&](auto v) { return ++runs, v * 0.5; }, {.frozen = true});
  CHECK_ARRAY(counted(ones(2)), float64, {0.5, 0.5});
  CHECK_ARRAY(counted(ones(1)), float64, {0.5});
  CHECK_EQ(runs, 1);
}

TEST_CASE("the quotient of two integers is refused, and bools add as integers") {
  const Array x = arange(6);
  const auto fails = [&](auto body) { kernel("bad", body)({6}, x); };
  const char* advice = "write floor_divide(a, b) or divide(a, b)";
  CHECK_ERROR(fails([](auto i, auto a) { a(i) = i - i / 3 * 3; }), TypeError, advice);
  CHECK_ERROR(fails([](auto i, auto a) { a(i) /= 2; }), TypeError, advice);
  CHECK_ERROR(fails([](auto /*i*/, auto /*a*/) {
                auto n = var(9);
                while_([&] { return n > 1; }, [&] { n = n / 2; });
              }),
              TypeError, advice);
  const auto results = kernel("good", [](auto i, auto a) {
    auto late = var(0);
    auto half = var(0);
    for_(2, [&](auto /*j*/) {
      half = late / 2;
      late += 0.5;
    });
    return std::tuple(floor_divide(i, 3), divide(i, 2), half, (a(i) > 1) + (a(i) > 3));
  })({6}, x);
  CHECK_ARRAY(results[0], int64, {0, 0, 0, 1, 1, 1});
  CHECK_ARRAY(results[1], float64, {0, 0.5, 1, 1.5, 2, 2.5});
  CHECK_ARRAY(results[2], float64, tiled({0.25}, 6));
  CHECK_ARRAY(results[3], int64, {0, 0, 1, 1, 2, 2});
}

TEST_CASE("a variable keeps the precision of its C++ type") {
  const auto results = kernel("totals", [](auto /*i*/, auto x, auto start) {
    auto wide = var(0.0);
    auto narrow = var(0.0F);
    auto given = var(start);
    auto hash = var(4'000'000'000U);
    for_(x.shape(0), [&](auto j) {
      wide += x(j);
      narrow += x(j);
      given += x(j);
      hash *= 2;
    });
    return std::tuple(wide, narrow, given, hash);
  })({1}, make(float32, {16'777'216, 1, 1}), 0.0);
  CHECK_ARRAY(results[0], float64, {16'777'218});
  CHECK_ARRAY(results[1], float32, {16'777'216});
  CHECK_ARRAY(results[2], float64, {16'777'218});
  CHECK_ARRAY(results[3], uint32, {4'000'000'000U * 8U});
}

TEST_CASE("a reference to an element writes to it, and a copy does not") {
  const Array x = arange(4);
  const Array bits = zeros(1, uint8);
  const auto bump = [](auto&& element) { element *= 10; };
  const auto results = kernel("refer", [&](auto i, auto a, auto flags) {
    auto copy = a(i);
    auto&& element = a(i);
    element += 1;
    copy += 100;
    for_(2, [&](auto /*j*/) { element = element * 2; });
    bump(a(i));
    flags(0) |= 1 << i;
    return std::tuple(copy, element);
  })({4}, x, bits);
  CHECK_ARRAY(x, int64, {40, 80, 120, 160});
  CHECK_ARRAY(results[0], int64, {100, 101, 102, 103});
  CHECK_ARRAY(results[1], x);
  CHECK_ARRAY(bits, uint8, {15});
  CHECK_ERROR(kernel("swap", [](auto i, auto a, auto b) { if_(i > 0, [&] { a = b; }); })({2}, x, bits),
              TypeError, "an array from outside cannot be replaced");
}

TEST_CASE("an index out of range is named, and nothing outside is written") {
  const Array whole = zeros(10);
  const int line = __LINE__ + 1;
  auto shift = kernel("shift", [](auto i, auto by, auto out) { out(i + by) = 1; });
  CHECK_ERROR(shift({4}, 1, whole[Slice{3, 7}]), IndexError,
              "shift: index 4 is out of range for axis 0 of argument 2, which has size 4");
  CHECK_ERROR(shift({4}, -1, whole[Slice{3, 7}]), IndexError,
              "kernels.cpp:" + std::to_string(line) + "); only a constant counts");
  CHECK_ARRAY(whole[asarray({0, 1, 2, 7, 8, 9})], float64, tiled({0}, 6));
  shift({4}, 6, whole);
  CHECK_ARRAY(whole[Slice{6}], float64, tiled({1}, 4));
}

TEST_CASE("a failed check ends a loop that would never end on the value in its place") {
  const auto halvings = [](auto start) {
    auto n = var(start);
    while_([&] { return n != 1; }, [&] { n = floor_divide(n, 2); });
    return n;
  };
  const auto positive = [](auto n) {
    assert_(n > 0, "not positive");
    return n;
  };
  const Array x = asarray({3, 0, 5});
  CHECK_ERROR(read(vectorize([&](auto n) { return halvings(positive(n)); })(x)), ValueError, "not positive");
  CHECK_ERROR(read(vectorize(halvings)(vectorize(positive)(x))), ValueError, "not positive");
  CHECK_ERROR(read(x[vectorize(halvings)(take(x[Slice{1}], asarray({1, 9})))]), IndexError, "index 9");
  CHECK_ARRAY(vectorize(halvings)(take(x, asarray({0, 2}))), int32, {1, 1});
}

TEST_CASE("indices and offsets past 2^31") {
  if (default_device().name() == "serial" || default_device().name() == "minimal")
    return;  // It would take minutes.
  const int64_t size = (int64_t{1} << 31) + 9;
  const Array bytes = empty(size, int8);
  kernel("mark", [](auto i, auto x) { x(i) = astype(i >> 28, int8); })({size}, bytes);
  CHECK_ARRAY(kernel("pick", [](auto i, auto x) { return x(i * (1 << 30) + 8); })({3}, bytes), int8,
              {0, 4, 8});
}

TEST_CASE("what cannot be traced is refused with its line") {
  const Array x = zeros(4);
  const auto fails = [&](auto body) { kernel("bad", body)({4}, x); };
  const std::string here = "kernels.cpp:" + std::to_string(__LINE__ + 1) + ")";
  CHECK_ERROR(fails([](auto i, auto a) { a(i) = a(i) << 1; }), TypeError, here);
  CHECK_ERROR(fails([](auto i, auto a) { a(i / 2.0) = 1; }), TypeError,
              "bad: an index must be an integer, not float64");
  CHECK_ERROR(fails([](auto i, auto a) { a(i, i) = 1; }), IndexError,
              "argument 1 has 1 axes, but is given 2 indices");
  CHECK_ERROR(fails([](auto i, auto a) { a(i) = make_complex(i, 1); }), TypeError, "imaginary part");
  CHECK_ERROR(fails([](auto i, auto /*a*/) { if_(i, [] { break_(); }); }), TypeError,
              "there is no loop to leave");
  CHECK_ERROR(fails([](auto i, auto /*a*/) { if_(i > 0, [&] { i = i + 1; }); }), TypeError, "trine::var");
  CHECK_ERROR(fails([](auto i, auto /*a*/) { assert_(i < 3, "too far"); }), ValueError, "bad: too far");
  CHECK_ERROR(fails([](auto /*i*/, auto /*j*/, auto /*a*/) {}), ShapeError,
              "takes 2 indices, but the shape is (4,)");
  std::optional<Traced> kept;
  CHECK_ERROR(fails([&](auto i, auto a) {
                if_(i > 0, [&] { kept.emplace(i + 1); });
                a(i) = *kept;
              }),
              TypeError, "outside the branch or loop that made it");
  CHECK_ERROR(fails([&](auto i, auto a) { a(i) = *kept; }), TypeError, "kept from another kernel");
  CHECK_ERROR(var(0), TypeError, "only inside a kernel");
}

TEST_CASE("the source can be printed without running anything") {
  auto root = kernel("root", [](auto i, auto x) { x(i) = sqrt(x(i)); });
  const Array x = stored(full(3, 4.0));
  std::string source;
  CHECK_EQ(cost_of([&] { source = root.source({3}, x); }).launches, 0);
  const std::string name = default_device().name();
  const char* expected = name == "serial" || name == "minimal"
                             ? "f64 sqrt"
                             : (name.starts_with("cuda") ? "scalar::sqrt(v" : "= SQRT(f64");
  CHECK_NE(source.find(expected), std::string::npos);
}

TEST_CASE("a stream's results are started when its scope ends, and the timer's when it is read") {
  const Array x = stored(arange(many));
  const Stream stream;
  Array total;
  const Cost cost = cost_of([&] {
    const auto scope = use_stream(stream);
    total = sum(x);
  });
  CHECK_EQ(cost.launches, 1);
  const Timer timer;
  const Timer newer;
  const Array doubled = broadcast_to(total, many) * 2;
  CHECK_EQ(cost_of([&] { CHECK_GT(timer.seconds(), 0); }).launches, 1);
  CHECK_EQ(doubled[0].item<int64_t>(), many * (many - 1));
}

TEST_CASE("a raw kernel runs on a GPU, and is refused elsewhere") {
  const RawKernel fill("__global__ void fill(short* x, short value) { x[threadIdx.x] = value; }", "fill");
  const Array x = zeros(3, int16);
  if (default_device().name().starts_with("cuda")) {
    fill({1}, {2}, {x, -5});
    CHECK_ARRAY(x, int16, {-5, -5, 0});
  }
  CHECK_ERROR(fill({1}, {2}, {x.to_device("serial"), -5}), BackendError, "cannot run on serial");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
