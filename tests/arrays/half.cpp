#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("half");

Array half(const Values& values) { return astype(make(float64, values), float16); }
Array wide(const Array& x) { return astype(x, float64); }

TEST_CASE("values round to the nearest, and ties to even") {
  const Values given{1 + 0x1p-11, 1 + 0x1.0001p-11, 1 + 0x3p-11, 65519, 65520, 0x1p-25, -0x3p-25, -0.0, nan};
  const Values rounded{1, 1 + 0x1p-10, 1 + 0x1p-9, 65504, inf, 0, -0x1p-23, -0.0, nan};
  CHECK_ARRAY(wide(stored(half(given))), float64, rounded);
  for (std::size_t i = 0; i < given.size(); ++i)
    CHECK_ARRAY(wide(full(1, static_cast<double>(given[i].real()), float16)), float64, {rounded[i]});
}

TEST_CASE("each operation rounds, fused or not, and sums do not stall") {
  const Array x = stored(half({2048}));
  CHECK_EQ((x + 1).dtype(), float16);
  CHECK_ARRAY(wide(x + 1 + 1), float64, {2048});
  CHECK_EQ(sum(ones(10'000, float16)).item<double>(), 10'000);
  CHECK_EQ(result_type(float16, uint8), float16);
  CHECK_EQ(result_type(float16, int16), float32);
  CHECK_ARRAY(wide(load(data_file("float16"))), float64, {2, 3}, {0, 1, 2, 3, 4, 5});
  CHECK_EQ(to_string(half({0.1, 2})), "[0.1 2. ]");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
