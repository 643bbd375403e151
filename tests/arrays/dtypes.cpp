#include <cmath>
#include <string_view>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("dtypes");

/// NumPy's one-letter codes, in the order of `all_dtypes`.
DType from_code(char code) { return all_dtypes[std::string_view("?bhilBHILfdFD").find(code)]; }

TEST_CASE("arrays promote as in NumPy") {
  constexpr std::string_view table[] = {"?bhilBHILfdFD", "bbhilhildfdFD", "hhhilhildfdFD", "iiiiliildddDD",
                                        "lllllllldddDD", "BhhilBHILfdFD", "HiiilHHILfdFD", "IllllIIILddDD",
                                        "LddddLLLLddDD", "fffddffddfdFD", "dddddddddddDD", "FFFDDFFDDFDFD",
                                        "DDDDDDDDDDDDD"};
  for (std::size_t i = 0; i < std::size(all_dtypes); ++i) {
    for (std::size_t j = 0; j < std::size(all_dtypes); ++j) {
      CHECK_EQ((ones(1, all_dtypes[i]) * ones(1, all_dtypes[j])).dtype(), from_code(table[i][j]));
    }
  }
}

TEST_CASE("scalars are weak") {
  for (std::size_t i = 0; i < std::size(all_dtypes); ++i) {
    const Array x = ones(1, all_dtypes[i]);
    CHECK_EQ((x * true).dtype(), all_dtypes[i]);
    CHECK_EQ((x * 1).dtype(), from_code("lbhilBHILfdFD"[i]));
    CHECK_EQ((1.0 * x).dtype(), from_code("dddddddddfdFD"[i]));
    CHECK_EQ((x * std::complex(0.0, 1.0)).dtype(), from_code("DDDDDDDDDFDFD"[i]));
  }
  CHECK_ARRAY(make(uint8, {250}) + 10, uint8, {4});
  CHECK_ARRAY(make(float32, {1, 2}) * 2.5, float32, {2.5, 5});
  CHECK_ARRAY(make(uint8, {150}) / 300, float64, {0.5});
  CHECK_ERROR(make(uint8, {1}) + 300, OverflowError, "add: 300 is out of range for uint8");
  CHECK_ERROR(make(uint64, {1}) * -1, OverflowError, "-1 is out of range for uint64");
  CHECK_ERROR(make(int64, {1}) + UINT64_MAX, OverflowError, "18446744073709551615");
  CHECK_ERROR(full(1, nan, int32), OverflowError, "nan");
  CHECK_ERROR(add(1, 2), TypeError, "at least one operand must be an array");
}

TEST_CASE("functions choose their dtypes as in NumPy") {
  CHECK_EQ(sin(ones(1, int16)).dtype(), float32);
  CHECK_EQ(sin(ones(1, int32)).dtype(), float64);
  CHECK_EQ(atan2(ones(1, int16), ones(1, uint16)).dtype(), float32);
  CHECK_EQ((ones(1, int8) / ones(1, int8)).dtype(), float64);
  CHECK_EQ(abs(ones(1, complex64)).dtype(), float32);
  CHECK_EQ(floor(ones(1, int8)).dtype(), int8);
  CHECK_EQ(pow(ones(1, bool_), ones(1, bool_)).dtype(), int8);
  CHECK_ERROR(ones(1, bool_) - ones(1, bool_), TypeError, "subtract: not defined for bool");
  CHECK_ERROR(ones(1, float32) & 1, TypeError, "bitwise_and: not defined for float32");
  CHECK_ERROR(floor(ones(1, complex64)), TypeError, "floor: not defined for complex64");
  CHECK_ERROR(erf(ones(1, complex128)), TypeError, "erf: not defined for complex128");
}

bool is_inexact(DType dtype) { return epsilon_of(dtype) > 0; }
bool is_complex(DType dtype) { return dtype == complex64 || dtype == complex128; }

Exact expected_cast(Exact value, DType from, DType to) {
  if (to == bool_) return value != Exact(0) ? 1 : 0;
  if (is_inexact(to)) return rounded_to(to, value);
  const Real lowest = lowest_of(to);
  const Real highest = highest_of(to);
  const Real whole = std::trunc(value.real());
  if (is_inexact(from)) return std::isnan(whole) ? 0 : std::min(std::max(whole, lowest), highest) + 0;
  const Real period = highest - lowest + 1;
  const Real reduced = std::fmod(whole, period);
  return reduced + (reduced < lowest ? period : (reduced > highest ? -period : 0));
}

Values cast_inputs(DType dtype) {
  Values values = Random(1).values(dtype, 50);
  values.insert(values.end(), {0, 1, lowest_of(dtype), highest_of(dtype)});
  if (!is_inexact(dtype)) return values;
  values.insert(values.end(), {nan, inf, -inf, -0.0, -3, 2.875, 260, -0.5, 0x1p-140});
  for (const int bits : {7, 8, 15, 16, 31, 32, 63, 64}) {
    for (const Real factor : {1.0L, 1 - epsilon_of(dtype), -1.0L, -1 - epsilon_of(dtype)})
      values.emplace_back(std::ldexp(factor, bits));
  }
  if (is_complex(dtype)) values.emplace_back(0, 1);
  return values;
}

TEST_CASE("every cast") {
  for (const DType from : all_dtypes) {
    const Values values = cast_inputs(from);
    const Array x = make(from, values);
    for (const DType to : all_dtypes) {
      CAPTURE(from);
      if (is_complex(from) && !is_complex(to) && to != bool_) {
        CHECK_ERROR(astype(x, to), TypeError, "would drop the imaginary part");
      } else {
        CHECK_ARRAY(astype(x, to), to,
                    generate(x.size(), [&](int64_t i) { return expected_cast(values[i], from, to); }));
      }
    }
  }
}

TEST_CASE("floats saturate, past the size at which threads start") {
  CHECK_ARRAY(astype(make(float32, tiled({-3, 2.9, 260}, many)), uint8), uint8, tiled({0, 2, 255}, many));
}

TEST_CASE("comparisons between signed and unsigned integers are exact") {
  const Real big = highest_of(int64);
  const Array a = make(int64, {-1, big, big, 5});
  const Array b = make(uint64, {highest_of(uint64), big + 1, big, 4});
  CHECK_ARRAY(a == b, bool_, {0, 0, 1, 0});
  CHECK_ARRAY(a != b, bool_, {1, 1, 0, 1});
  CHECK_ARRAY(a < b, bool_, {1, 1, 0, 0});
  CHECK_ARRAY(a >= b, bool_, {0, 0, 1, 1});
  CHECK_ARRAY(b > a, bool_, {1, 1, 0, 0});
  CHECK_ARRAY(make(uint8, {44, 255}) < 300, bool_, {1, 1});
  CHECK_ARRAY(make(uint8, {44, 255}) == -1, bool_, {0, 0});
  CHECK_ARRAY(b > -1, bool_, {1, 1, 1, 1});
  CHECK_ARRAY(a < UINT64_MAX, bool_, {1, 1, 1, 1});
}

TEST_CASE("bool is a dtype of its own") {
  const Array a = make(bool_, {0, 0, 1, 1});
  const Array b = make(bool_, {0, 1, 0, 1});
  CHECK_ARRAY(a + b, bool_, {0, 1, 1, 1});
  CHECK_ARRAY(a * b, bool_, {0, 0, 0, 1});
  CHECK_ARRAY(a ^ b, bool_, {0, 1, 1, 0});
  CHECK_ARRAY(~a, bool_, {1, 1, 0, 0});
  CHECK_ARRAY(a < b, bool_, {0, 1, 0, 0});
  const Array numbers = make(float64, {0, nan, -0.0, 0.5});
  CHECK_ARRAY(!numbers, bool_, {1, 0, 1, 0});
  CHECK_ARRAY(numbers && a, bool_, {0, 0, 0, 1});
  CHECK_ARRAY(numbers || a, bool_, {0, 1, 1, 1});
  CHECK_ARRAY(logical_xor(numbers, 2), bool_, {1, 0, 1, 0});
}

TEST_CASE("item converts, but never wraps") {
  CHECK_EQ(full({}, -2.75F).item<int8_t>(), -2);
  CHECK_EQ(full(1, UINT64_MAX).item<uint64_t>(), UINT64_MAX);
  CHECK_EQ(full(1, -7, int16).item<std::complex<float>>(), -7.0F);
  CHECK_EQ(full(1, std::complex(1.0, 2.0)).item<std::complex<float>>(), std::complex(1.0F, 2.0F));
  CHECK_ERROR(full({}, 5'000'000'000).item<int>(), OverflowError,
              "item: 5000000000 is out of range for int32");
  CHECK_ERROR(ones(1, complex64).item<double>(), TypeError, "item: casting complex64 to float64");
}

TEST_CASE("where") {
  const Array condition = make(bool_, {1, 0});
  CHECK_ARRAY(where(condition, -inf, nan), float64, {-inf, nan});
  CHECK_ARRAY(where(make(float32, {0, 0.5}), make(int8, {1, 2}), 9), int8, {9, 2});
  CHECK_ARRAY(where(condition, make(complex64, {Exact(1, 2)}), make(float32, {3, 4}, {2, 1})), complex64,
              {2, 2}, {Exact(1, 2), 3, Exact(1, 2), 4});
}

TEST_CASE("clip") {
  CHECK_ARRAY(clip(make(float32, {-2, 0.5, 3, nan}), 0, 1), float32, {0, 0.5, 1, nan});
  CHECK_ARRAY(clip(make(int32, {-2, 5}), std::nullopt, make(int32, {1})), int32, {-2, 1});
  CHECK_ARRAY(clip(make(uint8, {0, 255}), -5, 300), uint8, {0, 255});
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
