#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <numbers>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("reals");

/// The place of a value among those of its dtype.
Real rank_in(DType dtype, Real value) {
  const Real size = dtype == float32 ? Real(std::bit_cast<uint32_t>(static_cast<float>(std::abs(value))))
                                     : Real(std::bit_cast<uint64_t>(static_cast<double>(std::abs(value))));
  return std::copysign(size, value);
}

/// Zeros keep their sign; infinities and NaN must be exact.
Close within_ulp(DType dtype, int bound) {
  return [=](Exact actual, Exact expected, std::size_t) {
    if (identical(actual, expected)) return true;
    if (!std::isfinite(expected.real()) || !std::isfinite(actual.real()) || actual == expected) return false;
    return std::abs(rank_in(dtype, actual.real()) - rank_in(dtype, expected.real())) <= bound;
  };
}

Values special_values(DType dtype) {
  const Real tiniest = dtype == float32 ? 0x1p-149L : 0x1p-1074L;
  Values values{nan};
  for (const Real size :
       {0.0L, tiniest, 0x1p-130L, 0.5L, 1.0L, 1.5L, 2.0L, 2.5L, 3.0L, 1e7L, highest_of(dtype), Real{inf}}) {
    values.insert(values.end(), {size, -size});
  }
  return values;
}

Values sample(DType dtype, uint64_t seed) {
  Random random(seed);
  return generate(6000, [&](int64_t i) {
    const double scales[] = {1, 10, 100, 1e7, std::exp2(random.between(-120, 120))};
    return rounded_to(dtype, random.between(-1, 1) * scales[i % 5]);
  });
}

struct UnaryCase {
  const char* name;
  Array (*function)(Array);
  Real (*expected)(Real);
  int bound;
};

#define LIBM(name, bound) \
  UnaryCase { #name, trine::name, ::name##l, bound }
const UnaryCase unary_cases[] = {
    LIBM(floor, 0),
    LIBM(ceil, 0),
    LIBM(trunc, 0),
    LIBM(exp, 4),
    LIBM(exp2, 4),
    LIBM(expm1, 4),
    LIBM(log, 4),
    LIBM(log2, 4),
    LIBM(log10, 4),
    LIBM(log1p, 4),
    LIBM(cbrt, 4),
    LIBM(sin, 4),
    LIBM(cos, 4),
    LIBM(tan, 4),
    LIBM(asin, 4),
    LIBM(acos, 4),
    LIBM(atan, 4),
    LIBM(sinh, 4),
    LIBM(cosh, 4),
    LIBM(tanh, 4),
    LIBM(asinh, 4),
    LIBM(acosh, 4),
    LIBM(atanh, 4),
    LIBM(erf, 4),
    LIBM(erfc, 5),
    {"round", trine::round, ::rintl, 0},
    {"abs", trine::abs, ::fabsl, 0},
    {"negative", negative, [](Real x) { return -x; }, 0},
    {"sign", sign, [](Real x) -> Real { return std::isnan(x) ? x : (x > 0) - (x < 0); }, 0},
};
#undef LIBM

TEST_CASE("unary functions against extended precision") {
  for (const DType dtype : real_dtypes) {
    Values values = sample(dtype, 3);
    for (const Exact& special : special_values(dtype)) values.push_back(special);
    const Array x = make(dtype, values);
    for (const UnaryCase& test : unary_cases) {
      INFO(std::string(test.name));
      const Values expected =
          generate(x.size(), [&](int64_t i) { return rounded_to(dtype, test.expected(values[i].real())); });
      CHECK_ARRAY(test.function(x), dtype, x.shape(), expected, within_ulp(dtype, test.bound));
    }
    const auto each = [&](bool (*test)(Real)) {
      return generate(x.size(), [&](int64_t i) { return test(values[i].real()); });
    };
    CHECK_ARRAY(isnan(x), bool_, each([](Real a) { return std::isnan(a); }));
    CHECK_ARRAY(isinf(x), bool_, each([](Real a) { return std::isinf(a); }));
    CHECK_ARRAY(isfinite(x), bool_, each([](Real a) { return std::isfinite(a); }));
    CHECK_ARRAY(signbit(x), bool_, each([](Real a) { return std::signbit(a); }));
  }
}

TEST_CASE("sines and cosines far from 0 keep their precision next to their zeros") {
  constexpr Real quarter_turn = std::numbers::pi_v<Real> / 2;
  const Values values = generate(60'000, [](int64_t i) {
    return rounded_to(float32,
                      (i % 2 == 0 ? 1 : -1) * std::round(std::exp2(10 + i / 3000.0L)) * quarter_turn);
  });
  const Array x = make(float32, values);
  for (const UnaryCase& test : {UnaryCase{"sin", sin, ::sinl, 4}, UnaryCase{"cos", cos, ::cosl, 4}}) {
    const Values expected =
        generate(x.size(), [&](int64_t i) { return rounded_to(float32, test.expected(values[i].real())); });
    CHECK_ARRAY(test.function(x), float32, x.shape(), expected, within_ulp(float32, test.bound));
  }
}

TEST_CASE("float32 erf holds all the way up its slope, and ends at exactly 1") {
  const Values values =
      generate(60'001, [](int64_t i) { return rounded_to(float32, (i - 30'000) / 6000.0L); });
  const Array x = make(float32, values);
  const Values expected =
      generate(x.size(), [&](int64_t i) { return rounded_to(float32, erfl(values[i].real())); });
  CHECK_ARRAY(erf(x), float32, x.shape(), expected, within_ulp(float32, 4));
  CHECK(max(abs(erf(x))).item<float>() == 1);
  CHECK(min(erf(abs(x) + 4)).item<float>() == 1);
}

TEST_CASE("float32 exp holds from below the subnormals to past the largest number, whatever its neighbours") {
  const Values values = generate(60'001, [](int64_t i) { return rounded_to(float32, i / 300.0L - 108); });
  const Array x = make(float32, values);
  const Array powers = stored(exp(x));
  const Values expected =
      generate(x.size(), [&](int64_t i) { return rounded_to(float32, expl(values[i].real())); });
  CHECK_ARRAY(powers, float32, x.shape(), expected, within_ulp(float32, 4));
  const Array masked = stored(exp(stored(where(arange(x.size()) % 2 == 0, x, -HUGE_VAL))));
  CHECK_ARRAY(masked[Slice{.step = 2}], powers[Slice{.step = 2}]);
  CHECK_FALSE(any(masked[Slice{.start = 1, .step = 2}] != 0).item<bool>());
}

TEST_CASE("float32 log holds from the subnormals to the largest number, and next to 1") {
  const Values values = generate(90'000, [](int64_t i) {
    const Real place = (i - 45'000) / 45'000.0L;
    const Real twos[] = {place * 138.4L - 10.5L, place, place / 500};
    return rounded_to(float32, std::exp2(twos[i % 3]));
  });
  const Array x = make(float32, values);
  const Values expected =
      generate(x.size(), [&](int64_t i) { return rounded_to(float32, logl(values[i].real())); });
  CHECK_ARRAY(log(x), float32, x.shape(), expected, within_ulp(float32, 4));
}

TEST_CASE("float32 powers hold to the ends of the range, and whole ones are exact") {
  const Values bases = generate(60'000, [](int64_t i) {
    return rounded_to(float32, std::exp2((i % 601 - 300.3L) / (i % 3 == 0 ? 2.4L : 400)));
  });
  // The results run from below the subnormals to past the largest number.
  const Values exponents = generate(60'000, [&](int64_t i) {
    return rounded_to(float32, (i / 200.0L - 160) / std::log2(bases[i].real()));
  });
  const Values expected = generate(
      60'000, [&](int64_t i) { return rounded_to(float32, powl(bases[i].real(), exponents[i].real())); });
  CHECK_ARRAY(pow(make(float32, bases), make(float32, exponents)), float32, {60'000}, expected,
              within_ulp(float32, 4));

  const Array places = arange(6 * 55);
  CHECK_ARRAY(pow(astype(floor_divide(places, 6) - 27, float32), astype(places % 6, float32)), float32,
              generate(6 * 55, [](int64_t i) { return powl(std::floor(i / 6.0L) - 27, i % 6); }));
}

template <class T>
T ordered_minimum(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return a + b;
  return a < b || (a == b && std::signbit(a)) ? a : b;
}

TEST_CASE_TEMPLATE("binary functions on samples and on every pair of special values", T, float, double) {
  constexpr DType dtype = dtype_of<T>;
  Values left = sample(dtype, 4);
  Values right = sample(dtype, 5);
  std::rotate(right.begin(), right.begin() + 1, right.begin() + 3000);
  for (const Exact& first : special_values(dtype)) {
    for (const Exact& second : special_values(dtype)) {
      left.push_back(first);
      right.push_back(second);
    }
  }
  const Array a = make(dtype, left);
  const Array b = make(dtype, right);
  const auto each = [&](T (*expected)(T, T)) {
    return generate(a.size(), [&](int64_t i) {
      return expected(static_cast<T>(left[i].real()), static_cast<T>(right[i].real()));
    });
  };
  CHECK_ARRAY(a + b, dtype, each([](T x, T y) { return x + y; }));
  CHECK_ARRAY(a - b, dtype, each([](T x, T y) { return x - y; }));
  CHECK_ARRAY(a * b, dtype, each([](T x, T y) { return x * y; }));
  CHECK_ARRAY(a / b, dtype, each([](T x, T y) { return x / y; }));
  CHECK_ARRAY(sqrt(a), dtype, each([](T x, T) { return std::sqrt(x); }));
  CHECK_ARRAY(reciprocal(a), dtype, each([](T x, T) { return 1 / x; }));
  CHECK_ARRAY(pow(a, 2), dtype, each([](T x, T) { return x * x; }));
  CHECK_ARRAY(copysign(a, b), dtype, each([](T x, T y) { return std::copysign(x, y); }));
  CHECK_ARRAY(nextafter(a, b), dtype, each([](T x, T y) { return std::nextafter(x, y); }));
  CHECK_ARRAY(minimum(a, b), dtype, each(ordered_minimum<T>));
  CHECK_ARRAY(maximum(a, b), dtype, each([](T x, T y) { return -ordered_minimum(-x, -y); }));
  CHECK_ARRAY(a == b, bool_, each([](T x, T y) -> T { return x == y; }));
  CHECK_ARRAY(a != b, bool_, each([](T x, T y) -> T { return x != y; }));
  CHECK_ARRAY(a <= b, bool_, each([](T x, T y) -> T { return x <= y; }));
  CHECK_ARRAY(a > b, bool_, each([](T x, T y) -> T { return x > y; }));

  const Close close = within_ulp(dtype, 4);
  CHECK_ARRAY(pow(a, b), dtype, a.shape(), each([](T x, T y) { return static_cast<T>(powl(x, y)); }), close);
  CHECK_ARRAY(atan2(a, b), dtype, a.shape(), each([](T x, T y) { return static_cast<T>(atan2l(x, y)); }),
              close);
  CHECK_ARRAY(hypot(a, b), dtype, a.shape(), each([](T x, T y) { return static_cast<T>(hypotl(x, y)); }),
              close);
}

TEST_CASE("floor division and remainder follow NumPy, and at infinities the standard") {
  for (const DType dtype : real_dtypes) {
    const Array a = make(dtype, {7.5, -7.5, 7.5, -6, 1, 1, -1, 0, inf, -0.0, 1});
    const Array b = make(dtype, {2, 2, -2, 3, 0, inf, inf, 0, 2, 2, 0.1});
    const Exact last = rounded_to(dtype, 1 - 9 * rounded_to(dtype, 0.1).real());
    CHECK_ARRAY(floor_divide(a, b), dtype, {3, -4, -4, -2, inf, 0, -0.0, nan, inf, -0.0, 9});
    CHECK_ARRAY(a % b, dtype, {1.5, 0.5, -0.5, 0, nan, 1, inf, nan, nan, 0, last});
  }
}

TEST_CASE("logaddexp neither overflows nor trips on infinities") {
  for (const DType dtype : real_dtypes) {
    const Array result =
        logaddexp(make(dtype, {1000, -inf, inf, -inf, 1, nan}), make(dtype, {1000, -inf, inf, 2, 3, 1}));
    const Values expected{rounded_to(dtype, 1000 + logl(2)),          -inf, inf, 2,
                          rounded_to(dtype, logl(expl(1) + expl(3))), nan};
    CHECK_ARRAY(result, dtype, {6}, expected, within_ulp(dtype, 4));
  }
}

TEST_CASE("ldexp joins what frexp splits, and modf and divmod give both parts") {
  for (const DType dtype : real_dtypes) {
    const Values values{-6.5, 0.375, 0x1p-140, 0, inf};
    const auto [mantissa, exponent] = frexp(make(dtype, values));
    CHECK_ARRAY(exponent, int32, {5}, Values{3, -1, -139, 0, 0});
    CHECK_ARRAY(ldexp(mantissa, exponent), dtype, {5}, values);
    const auto [fraction, whole] = modf(make(dtype, {-6.5, inf}));
    CHECK_ARRAY(fraction, dtype, {2}, Values{-0.5, 0});
    CHECK_ARRAY(whole, dtype, {2}, Values{-6, inf});
    const auto [quotient, left_over] = divmod(make(dtype, {-6.5, 7}), 2);
    CHECK_ARRAY(quotient, dtype, {2}, Values{-4, 3});
    CHECK_ARRAY(left_over, dtype, {2}, Values{1.5, 1});
  }
}

TEST_CASE("fusion does not contract a product and a sum") {
  const Array a = make(float32, Values(many, 4097));
  const Array b = stored(copy(a));
  CHECK_ARRAY(a * a - b * b, float32, Values(many, 0));
}

TEST_CASE("the caller's floating-point mode changes nothing, and is kept") {
  const Array tiny = stored(full(many, 0x1p-100, float32));
  std::fenv_t original{};
  std::fegetenv(&original);
  std::fesetround(FE_UPWARD);
#ifdef __x86_64__
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
  const Array subnormal = stored(tiny * 0x1p-40);
  const Array rounded = stored(tiny + 1);
  const int rounding = std::fegetround();
  std::fesetenv(&original);
  CHECK_EQ(rounding, FE_UPWARD);
  CHECK_ARRAY(subnormal, float32, Values(many, 0x1p-140));
  CHECK_ARRAY(rounded, float32, Values(many, 1));
}

TEST_CASE("an element's result does not depend on its place or its neighbours") {
  for (const DType dtype : real_dtypes) {
    const Array x = make(dtype, sample(dtype, 6));
    const Slice reversed_tail{.start = -2, .stop = 100, .step = -7};
    for (const auto function :
         std::initializer_list<Array (*)(Array)>{trine::sin, trine::tan, trine::exp, trine::erf}) {
      CHECK_ARRAY(function(x[reversed_tail]), stored(function(x))[reversed_tail]);
      const Array is_missing = arange(x.size()) % 3 == 0;
      CHECK_ARRAY(function(where(is_missing, NAN, x)), where(is_missing, NAN, stored(function(x))));
    }
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
