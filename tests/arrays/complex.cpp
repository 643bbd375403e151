#include <cmath>
#include <numbers>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("complex");

bool is_finite(Exact z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

/// The error, in units of the result's modulus times epsilon. A part that overflows must do so exactly.
bool within(DType dtype, Exact actual, Exact expected, Real bound) {
  const Real smallest = dtype == complex64 ? 0x1p-126L : 0x1p-1022L;
  if (is_finite(expected))
    return std::abs(actual - expected) <= bound * epsilon_of(dtype) * (std::abs(expected) + smallest);
  const auto matches = [&](Real a, Real b) {
    return std::isfinite(b) ? std::abs(a - b) <= bound * epsilon_of(dtype) * (std::abs(b) + smallest)
                            : identical(a, b);
  };
  return matches(actual.real(), expected.real()) && matches(actual.imag(), expected.imag());
}

Close within(DType dtype, Real bound) {
  return [=](Exact actual, Exact expected, std::size_t) { return within(dtype, actual, expected, bound); };
}

Values sample(DType dtype, uint64_t seed, double largest_exponent) {
  Random random(seed);
  return generate(3000, [&](int64_t i) {
    const auto part = [&] {
      const double scales[] = {1, 2, 30, std::exp2(random.between(-largest_exponent, largest_exponent))};
      return random.between(-1, 1) * scales[i % 4];
    };
    return rounded_to(dtype, {part(), part()});
  });
}

/// Both sides of each branch cut, the branch points, and the ends of the range.
Values awkward_values(DType dtype) {
  const Real overflow = std::log(highest_of(dtype)) + 0.25L;
  const Real tiniest = dtype == complex64 ? 0x1p-149L : 0x1p-1074L;
  Values values;
  for (const Real x : {0.0L, 3 * tiniest, 1e-30L, 0.5L, 1.0L, 1 + epsilon_of(dtype), 2.0L, overflow, 1e30L,
                       highest_of(dtype)}) {
    for (const Real y : {0.0L, 3 * tiniest, 1e-30L, 0.75L, highest_of(dtype)}) {
      for (const Exact z : {Exact(x, y), Exact(-x, y), Exact(x, -y), Exact(-x, -y)}) {
        values.insert(values.end(), {rounded_to(dtype, z), rounded_to(dtype, {z.imag(), z.real()})});
      }
    }
  }
  return values;
}

struct Case {
  const char* name;
  Array (*function)(Array);
  Exact (*expected)(Exact);
};

#define LIBM(name)                                           \
  Case {                                                     \
#name, trine::name, [](Exact z) { return std::name(z); } \
  }
const Case c_functions[] = {LIBM(sqrt), LIBM(exp),  LIBM(log),   LIBM(sin),   LIBM(cos),
                            LIBM(tan),  LIBM(sinh), LIBM(cosh),  LIBM(tanh),  LIBM(asin),
                            LIBM(acos), LIBM(atan), LIBM(asinh), LIBM(acosh), LIBM(atanh)};
#undef LIBM

Values each(DType dtype, const Values& values, Exact (*expected)(Exact)) {
  return generate(std::ssize(values), [&](int64_t i) { return rounded_to(dtype, expected(values[i])); });
}

TEST_CASE("functions against the C library in extended precision") {
  for (const DType dtype : complex_dtypes) {
    for (const Values& values : {sample(dtype, 7, 100), awkward_values(dtype)}) {
      const Array z = make(dtype, values);
      for (const Case& test : c_functions) {
        INFO(std::string(test.name));
        CHECK_ARRAY(test.function(z), dtype, z.shape(), each(dtype, values, test.expected),
                    within(dtype, 16));
      }
    }
  }
}

TEST_CASE("infinities and NaN give what C's do, apart from the signs that it leaves open") {
  Values values;
  for (const double x : {0.0, 1.0, -1.0, inf, -inf, nan}) {
    for (const double y : {0.0, 1.0, -1.0, inf, -inf, nan}) values.emplace_back(x, y);
  }
  // Large parts take other formulas.
  for (const double special : {inf, -inf, nan})
    values.insert(values.end(), {Exact(special, 1e200), Exact(-1e200, special)});
  const Close close = [&](Exact actual, Exact expected, std::size_t i) {
    const auto unsigned_parts = [](Exact z) { return Exact(std::abs(z.real()), std::abs(z.imag())); };
    const bool sign_is_open =
        std::isnan(expected.real() + expected.imag() * 0) || std::isnan(values[i].real() + values[i].imag());
    return sign_is_open ? within(complex128, unsigned_parts(actual), unsigned_parts(expected), 16)
                        : within(complex128, actual, expected, 16);
  };
  for (const Case& test : c_functions) {
    INFO(std::string(test.name));
    CHECK_ARRAY(test.function(make(complex128, values)), complex128, values.size(),
                each(complex128, values, test.expected), close);
  }
}

TEST_CASE("the functions that C lacks") {
  using std::numbers::ln10_v;
  using std::numbers::ln2_v;
  const Case cases[] = {
      {"log2", trine::log2, [](Exact z) { return std::log(z) / ln2_v<Real>; }},
      {"log10", trine::log10, [](Exact z) { return std::log(z) / ln10_v<Real>; }},
      {"log1p", trine::log1p,
       [](Exact z) { return std::abs(z) < 0.5 ? 2.0L * std::atanh(z / (2.0L + z)) : std::log(1.0L + z); }},
      {"expm1", trine::expm1,
       [](Exact z) {
         return std::abs(z) < 9 ? 2.0L * std::exp(z / 2.0L) * std::sinh(z / 2.0L) : std::exp(z) - 1.0L;
       }},
      {"sign", sign, [](Exact z) { return z / std::abs(z); }},
      {"reciprocal", reciprocal, [](Exact z) { return 1.0L / z; }},
      {"square", square, [](Exact z) { return z * z; }},
  };
  for (const DType dtype : complex_dtypes) {
    const Values values = sample(dtype, 8, 40);
    for (const Case& test : cases) {
      INFO(std::string(test.name));
      CHECK_ARRAY(test.function(make(dtype, values)), dtype, values.size(),
                  each(dtype, values, test.expected), within(dtype, 16));
    }
    CHECK_ARRAY(exp2(make(dtype, {Exact(3, 1)})), dtype, {1}, {std::pow(2.0L, Exact(3, 1))},
                within(dtype, 16));
  }
}

TEST_CASE("arithmetic") {
  for (const DType dtype : complex_dtypes) {
    const Values left = sample(dtype, 9, 40);
    const Values right = sample(dtype, 10, 40);
    const Array a = make(dtype, left);
    const Array b = make(dtype, right);
    const auto pairs = [&](Exact (*expected)(Exact, Exact)) {
      return generate(a.size(), [&](int64_t i) { return expected(left[i], right[i]); });
    };
    CHECK_ARRAY(a + b, dtype, a.shape(), pairs([](Exact x, Exact y) { return x + y; }), within(dtype, 1));
    CHECK_ARRAY(a - b, dtype, a.shape(), pairs([](Exact x, Exact y) { return x - y; }), within(dtype, 1));
    CHECK_ARRAY(a * b, dtype, a.shape(), pairs([](Exact x, Exact y) { return x * y; }), within(dtype, 4));
    CHECK_ARRAY(a / b, dtype, a.shape(), pairs([](Exact x, Exact y) { return x / y; }), within(dtype, 4));
    CHECK_ARRAY(real(a) * b, dtype, a.shape(), pairs([](Exact x, Exact y) { return x.real() * y; }),
                within(dtype, 1));
    CHECK_ARRAY(real(a) / b, dtype, a.shape(), pairs([](Exact x, Exact y) { return x.real() / y; }),
                within(dtype, 4));
    CHECK_ARRAY(a / imag(b), dtype, a.shape(), pairs([](Exact x, Exact y) { return x / y.imag(); }),
                within(dtype, 1));
    CHECK_ARRAY(-conj(a), dtype, pairs([](Exact x, Exact) { return -std::conj(x); }));
    CHECK_ARRAY(abs(a), real(a).dtype(), a.shape(),
                pairs([](Exact x, Exact) -> Exact { return std::abs(x); }), within(dtype, 4));
  }
}

TEST_CASE("powers") {
  for (const DType dtype : complex_dtypes) {
    const Values bases = sample(dtype, 11, 10);
    const Values exponents = Random(12).values(dtype, std::ssize(bases));
    const Values expected =
        generate(std::ssize(bases), [&](int64_t i) { return std::pow(bases[i], exponents[i]); });
    CHECK_ARRAY(pow(make(dtype, bases), make(dtype, exponents)), dtype, bases.size(), expected,
                [&](Exact actual, Exact exact, std::size_t i) {
                  return within(dtype, actual, exact, 16 * (1 + std::abs(exponents[i] * std::log(bases[i]))));
                });
    CHECK_ARRAY(pow(make(dtype, {Exact(1, 2)}), 5), dtype, {Exact(41, -38)});
    CHECK_ARRAY(pow(make(dtype, {Exact(1, 1)}), -3), dtype, {Exact(-0.25, -0.25)});
    CHECK_ARRAY(pow(zeros(3, dtype), make(dtype, {0, 2.5, -1})), dtype, {1, 0, Exact(nan, nan)});
  }
}

TEST_CASE("tests and edge cases") {
  CHECK_ARRAY(tanh(make(complex128, {{1e154, inf}, {-1e16, nan}})), complex128, {{nan, nan}, {nan, nan}});
  CHECK_ARRAY(expm1(make(complex128, {Exact(-0.0, 0)})), complex128, {0});
  const Array z = make(complex64, {Exact(1, 2), Exact(1, nan), Exact(inf, 0), Exact(2.5, -3.5)});
  CHECK_ARRAY(z == std::complex(1.0, 2.0), bool_, {1, 0, 0, 0});
  CHECK_ARRAY(z != z, bool_, {0, 1, 0, 0});
  CHECK_ARRAY(isnan(z), bool_, {0, 1, 0, 0});
  CHECK_ARRAY(isinf(z), bool_, {0, 0, 1, 0});
  CHECK_ARRAY(isfinite(z), bool_, {1, 0, 0, 1});
  CHECK_ARRAY(round(z), complex64, {Exact(1, 2), Exact(1, nan), inf, Exact(2, -4)});
  CHECK_ARRAY(sign(zeros(1, complex64)), complex64, {0});
  CHECK_ARRAY(make(complex64, {Exact(1, -1)}) / zeros(1, complex64), complex64, {Exact(inf, -inf)});
  CHECK_ARRAY(make(complex64, {Exact(0x1p120, 0x1p120)}) / make(complex64, {Exact(0x1p120, 0x1p120)}),
              complex64, {1});
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
