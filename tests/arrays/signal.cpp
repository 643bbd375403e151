#include <cmath>
#include <numbers>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

using namespace signal;

TEST_SUITE_BEGIN("signal");

Close within(Real limit) {
  return [limit](Exact actual, Exact expected, std::size_t /*index*/) {
    return std::abs(actual - expected) <= limit;
  };
}

/// The difference equation, in extended precision, down the columns of a matrix. `a[0]` is 1.
Values by_definition(const Values& b, const Values& a, const Values& x, std::size_t columns = 1) {
  Values y(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t k = 0; k < b.size() && k * columns <= i; ++k) y[i] += b[k] * x[i - k * columns];
    for (std::size_t k = 1; k < a.size() && k * columns <= i; ++k) y[i] -= a[k] * y[i - k * columns];
  }
  return y;
}

Values by_sections(const Array& sos, Values x, std::size_t columns = 1) {
  for (const Array& section : unstack(sos))
    x = by_definition(read(section[Slice{0, 3}]), read(section[Slice{3}]), x, columns);
  return x;
}

Values noise(int64_t count) {
  Random random(1);
  return generate(count, [&](int64_t /*i*/) { return static_cast<float>(random.between(-1, 1)); });
}

TEST_CASE("a second-order lowpass at a quarter of the sample rate has its closed form") {
  const Real root = std::numbers::sqrt2_v<Real>;
  const Real gain = 1 / (2 + root);
  CHECK_ARRAY(butter(2, {25}, {.fs = 100}).sos, float64, {1, 6},
              {gain, 2 * gain, gain, 1, 0, (2 - root) * gain}, within(1e-15));
  // An ideal lowpass's taps, from a window that changes nothing.
  const Real side = 1 / std::numbers::pi_v<Real>;
  CHECK_ARRAY(firwin(3, {0.5}, {.window = Window::boxcar, .scale = false}), float64, {3}, {side, 0.5, side},
              within(1e-16));
}

TEST_CASE("long lines are filtered in chunks, along either axis") {
  const Array sos = butter(5, {0.1, 0.9}, {.btype = Band::bandpass}).sos;
  for (const int64_t columns : {1, 3, 70}) {
    const Shape shape{many / columns, columns};
    const Values values = noise(shape[0] * columns);
    const Values expected = by_sections(sos, values, columns);
    const Array x = make(float32, values, shape);
    CHECK_ARRAY(sosfilt(sos, x, {.axis = 0}), float64, shape, expected, within(1e-13));
    CHECK_ARRAY(transpose(sosfilt(sos, copy(transpose(x)))), float64, shape, expected, within(1e-13));
  }
}

TEST_CASE("a narrow band stays accurate, and its state carries it on") {
  // One pass in double precision is off by about 1e-13 here.
  const Array sos = butter(10, {0.001, 0.002}, {.btype = Band::bandpass}).sos;
  const Values values = noise(many);
  const Array x = make(float64, values);
  const Filtered first = sosfilt(sos, x[Slice{0, 70'001}], zeros({10, 2}));
  const Filtered second = sosfilt(sos, x[Slice{70'001}], first.zf);
  CHECK_ARRAY(concat({first.y, second.y}), float64, {many}, by_sections(sos, values), within(1e-12));
}

TEST_CASE("lfilter takes any order, and complex coefficients") {
  const Values values = noise(2 * 5003);
  for (const int64_t order : {1, 3, 7, 16, 17, 100, 600}) {
    for (const DType dtype : {float32, complex128}) {
      const auto small = [&](int64_t k) {
        return rounded_to(dtype, Exact(std::cos(k), dtype == float32 ? 0 : std::sin(k)) / Real(2 * order));
      };
      const Values b = generate(order, small);
      const Values a = generate(order + 1, [&](int64_t k) { return k == 0 ? Exact(1) : small(3 * k); });
      const Array x = make(dtype, values, {5003, 2});
      const auto filter = [&](const Array& part, const Array& state) {
        return lfilter(make(dtype, b), make(dtype, a), part, state, {.axis = 0});
      };
      const Filtered first = filter(x[Slice{0, 4501}], zeros({order, 2}, dtype));
      CHECK_ARRAY(concat({first.y, filter(x[Slice{4501}], first.zf).y}), dtype, {5003, 2},
                  by_definition(b, a, values, 2), within(16 * epsilon_of(dtype)));
    }
  }
}

TEST_CASE("every number of states is carried from chunk to chunk") {
  const Values values = noise(5003);
  for (int64_t order = 1; order <= 16; ++order) {
    // The last term makes the filter forget slowly, and the others mix its states.
    const Values a = generate(order + 1, [&](int64_t k) {
      return rounded_to(float64, k == 0 ? 1 : (k == order ? 0.95 : 0.002 * std::cos(k)));
    });
    CHECK_ARRAY(lfilter(ones(1), make(float64, a), make(float64, values)), float64, {5003},
                by_definition({1}, a, values), within(1e-13));
  }
}

TEST_CASE("an unstable filter gives zeros until its input starts") {
  const Array x = zeros(many);
  x[-3] = 1;
  const Array y = lfilter(asarray({1.0}), asarray({1.0, -2.0}), x);
  CHECK_ARRAY(y[Slice{-3}], float64, {1, 2, 4});
  CHECK_EQ(count_nonzero(y).item<int>(), 3);
}

TEST_CASE("filtering both ways leaves a constant as it is") {
  CHECK_ARRAY(sosfiltfilt(butter(4, {0.2}).sos, full(100, 3.0)), float64, {100}, tiled({3}, 100),
              within(1e-13));
}

TEST_CASE("convolution") {
  const Array x = flip(asarray({1, 2, 4, 8}));
  for (const Method method : {Method::direct, Method::fft}) {
    CHECK_ARRAY(convolve(x, asarray({1, 3}), {.method = method}), int32, {8, 28, 14, 7, 3});
    CHECK_ARRAY(correlate(x, asarray({1, 3}), {.mode = Mode::valid, .method = method}), int32, {20, 10, 5});
  }
}

TEST_CASE("malformed coefficients") {
  CHECK_ERROR(sosfilt(ones(4), ones(3)), ShapeError, "sos must have shape (sections, 6), not (4,)");
  CHECK_ERROR(sosfilt(full({1, 6}, 2.0), ones(3)), ValueError, "sos[0, 3] must be 1, not 2");
  CHECK_ERROR(lfilter(asarray({1.0, nan}), ones(2), ones(3)), ValueError, "coefficient 1 of b is not finite");
  CHECK_ERROR(lfilter(ones(2), zeros(2), ones(3)), ValueError, "a[0], which is 0");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
