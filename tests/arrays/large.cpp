#include "support/text.hpp"
#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("large");

constexpr int64_t length = (int64_t{1} << 31) + 9;

TEST_CASE("offsets past 2^31") {
  const Array x = empty(length, int8);
  const Array sparse = x[Slice{.step = (length - 1) / 8}];
  sparse[ellipsis] = arange(9);
  CHECK_ARRAY(sparse[Slice{.step = -1}] + 1, int8, {9, 8, 7, 6, 5, 4, 3, 2, 1});
  CHECK_EQ(sum(sparse).item<int>(), 36);
  CHECK_ARRAY(x[asarray({length - 1, int64_t{0}})], int8, {8, 0});
}

// The serial backend takes minutes, and has no 32-bit path to get wrong. `--no-skip` runs it there too.
TEST_CASE("more than 2^31 elements" * doctest::skip(trine::support::setting("TRINE_BACKEND") == "serial")) {
  const Array x = zeros(length, int8);
  x[-2] = 1;
  CHECK_EQ(argmax(x).item<int64_t>(), 2'147'483'655);
  CHECK_EQ(sum(x + 1).item<int64_t>(), length + 1);
  CHECK_ARRAY(sum(reshape(x[Slice{1}], {-1, 8}), 0), int64, {0, 0, 0, 0, 0, 0, 1, 0});
}

// Only off the host is such a map cut into slabs.
TEST_CASE("a stencil and a transpose over more than 2^31 elements" *
          doctest::skip(trine::support::setting("TRINE_BACKEND") != "cuda")) {
  constexpr int64_t side = 46'401;
  const Array down = reshape(astype(arange(side) % 50, int8), {side, 1});
  const Array along = astype(arange(side) % 7, int8);
  const Array x = down + along;
  const Array y = zeros({side, side}, int8);
  eval(x, y);
  y[{Slice{1}, Slice{1}}] = x[{Slice{0, -1}, Slice{1}}] + x[{Slice{1}, Slice{0, -1}}];
  const Array expected = (down[Slice{0, -1}] + down[Slice{1}]) + (along[Slice{0, -1}] + along[Slice{1}]);
  // A reduction is never cut, so it reads the points by another way.
  CHECK(all(y[{Slice{1}, Slice{1}}] == expected).item<bool>());
  CHECK_FALSE(any(y[0] != 0).item<bool>());
  CHECK_EQ(y[{-1, -1}].item<int>(), (side - 2) % 50 + (side - 1) % 50 + (side - 2) % 7 + (side - 1) % 7);
  y[ellipsis] = x - transpose(x);
  CHECK(all(y == (down + along) - (transpose(down) + reshape(along, {side, 1}))).item<bool>());
}

TEST_CASE("results large enough to be written past the cache") {
  constexpr int64_t count = (5 << 20) + 3;
  const Array x = zeros(count + 2, int32);
  x[Slice{1, -1}] = arange(count, int32);
  const std::vector<int32_t> numbers = x.to_vector<int32_t>();
  const std::vector<std::complex<float>> pairs =
      (x * std::complex(1.0, -1.0)).to_vector<std::complex<float>>();
  int64_t wrong = numbers.front() != 0 || numbers.back() != 0 ? 1 : 0;
  for (int64_t i = 0; i < count; ++i) {
    wrong +=
        numbers[i + 1] != i || pairs[i + 1] != std::complex(static_cast<float>(i), -static_cast<float>(i))
            ? 1
            : 0;
  }
  CHECK_EQ(wrong, 0);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
