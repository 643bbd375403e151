#include <numbers>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("fft");

Close within(Real bound) {
  return [=](Exact actual, Exact expected, std::size_t /*index*/) {
    return std::abs(actual - expected) <= bound;
  };
}

TEST_CASE("a shifted impulse becomes a wave, at any length") {
  for (const DType dtype : complex_dtypes) {
    for (const int64_t n : {int64_t{1}, int64_t{6}, int64_t{97}, int64_t{1} << 17, many}) {
      CAPTURE(n);
      const int64_t shift = 5 % n;
      const Array impulse = astype(arange(n) == shift, dtype);
      const Values wave = generate(n, [&](int64_t k) {
        return std::polar<Real>(1, -2 * std::numbers::pi_v<Real> * (k * shift % n) / n);
      });
      const Close close = within(32 * epsilon_of(dtype));
      CHECK_ARRAY(fft::fft(impulse), dtype, {n}, wave, close);
      CHECK_ARRAY(fft::ifft(make(dtype, wave)), dtype, {n}, read(impulse), close);
      const Values half(wave.begin(), wave.begin() + n / 2 + 1);
      CHECK_ARRAY(fft::rfft(real(impulse)), dtype, {n / 2 + 1}, half, close);
      CHECK_ARRAY(fft::irfft(make(dtype, half), {.n = n}), real(impulse).dtype(), {n}, read(impulse), close);
    }
  }
}

TEST_CASE("options") {
  const Array x = asarray({{1, 2}, {3, 4}});
  CHECK_ARRAY(fft::fftn(x, {.norm = fft::Norm::ortho}), complex128, {2, 2}, {5, -1, -2, 0}, within(1e-15));
  CHECK_ARRAY(fft::fft(x, {.n = 1, .axis = 0}), complex128, {1, 2}, {1, 2}, within(0));
  CHECK_EQ(fft::rfftn(x, {.s = {3, 8}}).shape(), Shape{3, 5});
  CHECK_ARRAY(fft::fftshift(fft::fftfreq(4, 0.25)), float64, {-2, -1, 0, 1});
  CHECK_ERROR(fft::fft(x, {.axis = 2}), AxisError, "fft: axis 2 is out of range");
  CHECK_ERROR(fft::fft(x, {.n = 0}), ValueError, "the length cannot be 0");
  CHECK_ERROR(fft::rfft(ones(4, complex64)), TypeError, "rfft: not defined for complex64");
}

TEST_CASE("the inverse of a real transform leaves its input alone") {
  const Array terms = stored(make(complex128, {{4, 9}, 0, {0, 9}}));
  CHECK_ARRAY(fft::irfft(terms), float64, {4}, {1, 1, 1, 1}, within(1e-15));
  CHECK_ARRAY(terms, complex128, {{4, 9}, 0, {0, 9}});
}

TEST_CASE("plans do not pile up, and can be dropped") {
  const auto reserved_after_trimming = [] {
    trim_memory();
    return default_device().info().reserved_bytes;
  };
  eval(fft::fft(ones(3)));
  const int64_t before = reserved_after_trimming();
  double total = 0;
  for (int n = 1; n < 50; ++n) total += real(fft::fft(ones(n))[0]).item<double>();
  CHECK_EQ(total, doctest::Approx(1225).epsilon(1e-14));
  CHECK_LE(reserved_after_trimming(), before);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
