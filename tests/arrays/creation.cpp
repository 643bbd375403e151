#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("creation");

TEST_CASE("constants of every dtype") {
  for (const DType dtype : all_dtypes) {
    CHECK_ARRAY(zeros({2, 3}, dtype), dtype, {2, 3}, Values(6, 0));
    CHECK_ARRAY(ones(many, dtype), dtype, Values(many, 1));
    CHECK_EQ(empty({4, 0, 2}, dtype).shape(), Shape{4, 0, 2});
  }
  CHECK_ARRAY(full({}, 2.5), float64, {}, {2.5});
  CHECK_ARRAY(full(2, 7), int64, {7, 7});
  CHECK_ARRAY(full(1, true), bool_, {1});
  CHECK_ARRAY(full(1, std::complex(1.0, -2.0), complex64), complex64, {Exact(1, -2)});
  CHECK_ARRAY(full(1, UINT64_MAX), uint64, {highest_of(uint64)});
  CHECK_ARRAY(full(1, -2.9, int8), int8, {-2});
}

TEST_CASE("the like functions follow their model") {
  const Array model = make(int16, {1, 2}, {2, 1});
  CHECK_ARRAY(zeros_like(model), int16, {2, 1}, {0, 0});
  CHECK_ARRAY(ones_like(model, float32), float32, {2, 1}, {1, 1});
  CHECK_ARRAY(full_like(model, -3), int16, {2, 1}, {-3, -3});
  CHECK_EQ(empty_like(model).shape(), model.shape());
}

TEST_CASE("asarray copies, so a later host write is not seen") {
  std::vector<double> host(1'000'000, 1.0);
  const Array x = asarray(host);
  const Array doubled = x * 2;
  host.assign(host.size(), 0.0);
  CHECK_EQ(min(x).item<double>(), 1.0);
  CHECK_EQ(min(doubled).item<double>(), 2.0);
}

TEST_CASE("asarray takes lists, spans, vectors and raw memory") {
  CHECK_ARRAY(asarray({1.5F, 2.0F}), float32, {1.5, 2});
  CHECK_ARRAY(asarray(std::vector<bool>{true, false}), bool_, {1, 0});
  const uint16_t raw[] = {1, 2, 3, 4, 5, 6};
  CHECK_ARRAY(asarray(std::span(raw).first(2)), uint16, {1, 2});
  CHECK_ARRAY(asarray(raw, {std::size(raw) / 3, 3}), uint16, {2, 3}, {1, 2, 3, 4, 5, 6});
  const uint8_t loose_bools[] = {0, 2, 255};
  CHECK_EQ(sum(from_host(loose_bools, 3, bool_)).item<int>(), 2);
  CHECK_ARRAY(asarray(raw, float32), float32, {1, 2, 3, 4, 5, 6});
  CHECK_ARRAY(asarray({1, 2}, float64), float64, {1, 2});
  CHECK_ERROR(from_host(nullptr, 3, int8), ValueError, "null pointer");
}

TEST_CASE("arange") {
  CHECK_ARRAY(arange(many), int64, generate(many, [](int64_t i) { return i; }));
  CHECK_ARRAY(arange(5, -3, -3), int64, {5, 2, -1});
  CHECK_EQ(arange(1, 2, 0.1)[3].item<double>(), 1.3000000000000003);
  CHECK_ARRAY(arange(1, 3, float32), float32, {1, 2});
  CHECK_ARRAY(arange(3, 3), int64, {});
  CHECK_ARRAY(arange(3, 0), int64, {});
  CHECK_ARRAY(arange(0, 1, 0.25), float64, {0, 0.25, 0.5, 0.75});
  CHECK_ARRAY(arange(0, 1, inf), float64, {0});
  CHECK_ARRAY(arange(3, float32), float32, {0, 1, 2});
  CHECK_ARRAY(arange(254, 256, 1, uint8), uint8, {254, 255});
  CHECK_ARRAY(arange(INT64_MAX - 2, INT64_MAX), int64, {highest_of(int64) - 2, highest_of(int64) - 1});
  CHECK_ARRAY(arange(UINT64_MAX, UINT64_MAX - 2, -1, uint64), uint64,
              {highest_of(uint64), highest_of(uint64) - 1});
  CHECK_ERROR(arange(0, 5, 0), ValueError, "step cannot be 0");
  CHECK_ERROR(arange(nan), ValueError, "NaN");
  CHECK_ERROR(arange(1e300), ShapeError, "overflows");
  CHECK_ERROR(arange(300, uint8), OverflowError, "299 is out of range for uint8");
}

TEST_CASE("linspace") {
  CHECK_ARRAY(linspace(0, 1, 5), float64, {0, 0.25, 0.5, 0.75, 1});
  CHECK_ARRAY(linspace(0, 1, 4, float32, default_device(), false), float32, {0, 0.25, 0.5, 0.75});
  CHECK_ARRAY(linspace(2, 3, 1), float64, {2});
  CHECK_ARRAY(linspace(2, 3, 0), float64, {});
  CHECK_ARRAY(linspace(-1, 1, 5, int32), int32, {-1, -1, 0, 0, 1});
  // 49 * (1 / 49) falls short of 1.
  CHECK_EQ(linspace(0, 1, 50)[-1].item<double>(), 1.0);
  CHECK_ERROR(linspace(0, 1, -1), ValueError, "negative");
}

TEST_CASE("eye") {
  CHECK_ARRAY(eye(2), float64, {2, 2}, {1, 0, 0, 1});
  CHECK_ARRAY(eye(2, 3, 1, int8), int8, {2, 3}, {0, 1, 0, 0, 0, 1});
  CHECK_ARRAY(eye(3, 2, -1, complex64), complex64, {3, 2}, {0, 0, 1, 0, 0, 1});
}

TEST_CASE("every short length works") {
  for (int64_t length = 0; length <= 70; ++length) {
    const Array x = stored(arange(length, float32));
    CHECK_ARRAY(x + 1, float32, generate(length, [](int64_t i) { return i + 1; }));
    CHECK_EQ(sum(x).item<float>() * 2, length * (length - 1));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
