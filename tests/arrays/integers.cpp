#include <algorithm>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("integers");

// Wide enough to work out each result before it wraps.
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

Wide wrapped(Wide value, DType dtype) {
  const auto period = static_cast<UnsignedWide>(1) << (8 * itemsize(dtype));
  const auto reduced = static_cast<Wide>(static_cast<UnsignedWide>(value) % period);
  return reduced > static_cast<Wide>(highest_of(dtype)) ? reduced - static_cast<Wide>(period) : reduced;
}

Wide product(Wide a, Wide b) {
  return static_cast<Wide>(static_cast<UnsignedWide>(a) * static_cast<UnsignedWide>(b));
}
Wide python_remainder(Wide a, Wide b) { return b == 0 ? 0 : (a % b + b) % b; }

struct Case {
  const char* name;
  Array (*function)(Operand, Operand);
  Wide (*expected)(Wide, Wide);
  bool gives_bool = false;
};

const Case binary_cases[] = {
    {"add", add, [](Wide a, Wide b) { return a + b; }},
    {"subtract", subtract, [](Wide a, Wide b) { return a - b; }},
    {"multiply", multiply, product},
    {"floor_divide", floor_divide,
     [](Wide a, Wide b) { return b == 0 ? 0 : (a - python_remainder(a, b)) / b; }},
    {"remainder", remainder, python_remainder},
    {"minimum", minimum, [](Wide a, Wide b) { return std::min(a, b); }},
    {"maximum", maximum, [](Wide a, Wide b) { return std::max(a, b); }},
    {"and", bitwise_and, [](Wide a, Wide b) { return a & b; }},
    {"or", bitwise_or, [](Wide a, Wide b) { return a | b; }},
    {"xor", bitwise_xor, [](Wide a, Wide b) { return a ^ b; }},
    {"left shift", bitwise_left_shift,
     [](Wide a, Wide b) { return b < 0 || b > 64 ? 0 : product(a, Wide{1} << b); }},
    {"right shift", bitwise_right_shift, [](Wide a, Wide b) { return a >> (b < 0 || b > 64 ? 64 : b); }},
    {"equal", equal, [](Wide a, Wide b) -> Wide { return a == b; }, true},
    {"not_equal", not_equal, [](Wide a, Wide b) -> Wide { return a != b; }, true},
    {"less", less, [](Wide a, Wide b) -> Wide { return a < b; }, true},
    {"greater_equal", greater_equal, [](Wide a, Wide b) -> Wide { return a >= b; }, true},
};

Values edge_values(DType dtype) {
  Values values = Random(2).values(dtype, 12);
  for (const int small : {0, 1, 2, 3, 5, 7, 8, 15, 16, 31, 32, 33, 40, 63, 64, 65, -1, -2, -5}) {
    if (small >= lowest_of(dtype)) values.emplace_back(small);
  }
  values.insert(values.end(),
                {lowest_of(dtype), lowest_of(dtype) + 1, highest_of(dtype) - 1, highest_of(dtype)});
  return values;
}

Wide whole(Exact value) { return static_cast<Wide>(value.real()); }

TEST_CASE("chains on every pair of bytes, whose count fills no whole vector") {
  constexpr int64_t count = 256 * 256 + 23;
  const auto first = [](int64_t i) { return static_cast<int>(i / 256 % 256); };
  const auto second = [](int64_t i) { return static_cast<int>((i * 7 + 3) % 256); };
  const Array a = make(uint8, generate(count, first));
  const Array b = make(uint8, generate(count, second));
  const auto chain = [&] {
    const Array gap = maximum(a, b) - minimum(a, b);
    return where(gap >= 10, gap + (a ^ 200), where(a == b, ~b | 1, where(a != 9, a & b, b - a))) + (a < b);
  };
  Real total = 0;
  const Values expected = generate(count, [&](int64_t i) {
    const int x = first(i);
    const int y = second(i);
    const int near = x != 9 ? x & y : y - x;
    const int other = x == y ? ~y | 1 : near;
    const int value = ((std::abs(x - y) >= 10 ? std::abs(x - y) + (x ^ 200) : other) + (x < y ? 1 : 0)) & 255;
    total += value;
    return value;
  });
  CHECK_ARRAY(chain(), uint8, expected);
  CHECK_ARRAY(sum(chain()), uint64, {}, {total});
  CHECK_ARRAY(count_nonzero(a[Slice{0, 256 * 256}] <= b[Slice{0, 256 * 256}]), int64, {}, {128 * 257});
}

TEST_CASE("binary functions on every pair of edge values") {
  for (const DType dtype : integer_dtypes) {
    const Values edges = edge_values(dtype);
    const int64_t count = std::ssize(edges);
    const Values left = generate(count * count, [&](int64_t i) { return edges[i / count]; });
    const Values right = tiled(edges, count * count);
    for (const Case& test : binary_cases) {
      INFO(std::string(test.name));
      const Values expected = generate(count * count, [&](int64_t i) {
        return static_cast<Real>(wrapped(test.expected(whole(left[i]), whole(right[i])), dtype));
      });
      CHECK_ARRAY(test.function(make(dtype, left), make(dtype, right)), test.gives_bool ? bool_ : dtype,
                  expected);
    }
  }
}

TEST_CASE("unary functions") {
  for (const DType dtype : integer_dtypes) {
    const Values edges = edge_values(dtype);
    const Array x = make(dtype, edges);
    const auto each = [&](Wide (*expected)(Wide)) {
      return generate(
          x.size(), [&](int64_t i) { return static_cast<Real>(wrapped(expected(whole(edges[i])), dtype)); });
    };
    CHECK_ARRAY(-x, dtype, each([](Wide a) { return -a; }));
    CHECK_ARRAY(~x, dtype, each([](Wide a) { return ~a; }));
    CHECK_ARRAY(abs(x), dtype, each([](Wide a) { return a < 0 ? -a : a; }));
    CHECK_ARRAY(sign(x), dtype, each([](Wide a) -> Wide { return (a > 0) - (a < 0); }));
    CHECK_ARRAY(square(x), dtype, each([](Wide a) { return product(a, a); }));
    CHECK_ARRAY(pow(x, 5), dtype,
                each([](Wide a) { return product(product(product(a, a), product(a, a)), a); }));
    CHECK_ARRAY(reciprocal(x), dtype, each([](Wide a) { return a == 0 ? 0 : 1 / a; }));
    CHECK_ARRAY(round(floor(+x)), dtype, edges);
    CHECK_ARRAY(isfinite(x) && !isnan(x), bool_, Values(edges.size(), 1));
  }
}

TEST_CASE("division and shifts never trap, past the size at which threads start") {
  const Array a = make(int32, tiled({5, -5, 0, INT32_MIN}, many));
  CHECK_ARRAY(floor_divide(a, 0), int32, Values(many, 0));
  CHECK_ARRAY(a % 0, int32, Values(many, 0));
  CHECK_ARRAY(floor_divide(a, -1), int32, tiled({-5, 5, 0, INT32_MIN}, many));
  CHECK_ARRAY(a % -1, int32, Values(many, 0));
  CHECK_ARRAY(a << 32, int32, Values(many, 0));
  CHECK_ARRAY(a << -1, int32, Values(many, 0));
  CHECK_ARRAY(a >> 40, int32, tiled({0, -1, 0, -1}, many));
}

TEST_CASE("division is exact on both sides of the size up to which it goes through doubles") {
  for (const DType dtype : {int32, uint32, int64, uint64}) {
    for (const int bits : {3, 20, 30, 49, 50, 51, 52, 53}) {
      if (bits >= 8 * itemsize(dtype)) continue;
      const std::int64_t top = (std::int64_t{1} << bits) - 1;
      std::vector<std::int64_t> values;
      for (const std::int64_t size : {top, top - 1, top / 2, top / 2 + 1, top / 3, top / 7 * 7, top / 1000}) {
        values.push_back(size);
        if (lowest_of(dtype) < 0) values.push_back(-size);
      }
      values.insert(values.end(), {0, 1, 2, 3, 7, lowest_of(dtype) < 0 ? -1 : 5});
      const Array row = asarray(values, dtype);
      const auto [quotients, rests] = divmod(row[{Slice{}, newaxis}], row);
      std::vector<std::int64_t> right_quotients;
      std::vector<std::int64_t> right_rests;
      for (const std::int64_t a : values) {
        for (const std::int64_t b : values) {
          right_rests.push_back(static_cast<std::int64_t>(python_remainder(a, b)));
          right_quotients.push_back(b == 0 ? 0 : (a - right_rests.back()) / b);
        }
      }
      CHECK(quotients.to_vector<std::int64_t>() == right_quotients);
      CHECK(rests.to_vector<std::int64_t>() == right_rests);
    }
  }
}

TEST_CASE("every byte is divided by every number") {
  std::vector<int> bytes(300);
  for (std::size_t place = 0; place < bytes.size(); ++place) bytes[place] = static_cast<int>(place % 256);
  const Array x = stored(asarray(bytes, uint8));
  bool is_right = true;
  for (int divisor = 1; divisor < 256; ++divisor) {
    const std::vector<int> quotients = floor_divide(x, divisor).to_vector<int>();
    is_right =
        is_right && std::ranges::equal(quotients, bytes, {}, {}, [&](int byte) { return byte / divisor; });
  }
  CHECK(is_right);
}

TEST_CASE("a negative power of an integer is an error") {
  const Array base = make(int32, {2, 0, -3});
  CHECK_ARRAY(pow(base, make(int32, {10, 0, 3})), int32, {1024, 1, -27});
  CHECK_ERROR(pow(base, -1), ValueError, "negative power -1");
  CHECK_ERROR(read(pow(base, make(int8, {1, -7, 1}))), ValueError, "negative power -7");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
