#include <trine/ndimage.hpp>
#include <trine/smoothing.hpp>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

using ndimage::Mode;

TEST_SUITE_BEGIN("ndimage");

TEST_CASE("each mode extends an axis as its comment says") {
  const auto moved = [](Mode mode) {
    return ndimage::correlate1d(asarray({1, 2, 3, 4}), asarray({1, 0, 0, 0, 0}), {.mode = mode, .cval = 9});
  };
  CHECK_ARRAY(moved(Mode::reflect), int32, {2, 1, 1, 2});
  CHECK_ARRAY(moved(Mode::constant), int32, {9, 9, 1, 2});
  CHECK_ARRAY(moved(Mode::nearest), int32, {1, 1, 1, 2});
  CHECK_ARRAY(moved(Mode::mirror), int32, {3, 2, 1, 2});
  CHECK_ARRAY(moved(Mode::wrap), int32, {3, 4, 1, 2});
}

TEST_CASE("an option has one value, or one for each axis") {
  const Array x = asarray({{1, 5, 2}, {7, 0, 3}});
  CHECK_ARRAY(ndimage::maximum_filter(x, {1, 3}), int32, {2, 3}, {5, 5, 5, 7, 7, 3});
  CHECK_ARRAY(ndimage::median_filter(x, 3, {.output = float32, .axes = 1}), float32, {2, 3},
              {1, 2, 2, 7, 3, 3});
  CHECK_ARRAY(ndimage::minimum_filter(x, asarray({{1, 0, 1}})), int32, {2, 3}, {1, 1, 2, 0, 3, 0});
  const Array y = astype(x, float64);
  CHECK_ARRAY(ndimage::gaussian_filter(y, {0, 1.5}, {.mode = {Mode::wrap, Mode::mirror}, .radius = 2}),
              ndimage::gaussian_filter1d(y, 1.5, {.mode = Mode::mirror, .radius = 2}));
  CHECK_ERROR(ndimage::uniform_filter(x, {1, 2, 3}), ShapeError, "size has 3 values, for 2 axes");
}

TEST_CASE("objects are numbered, boxed and measured") {
  const Array x = asarray({{0, 4, 4, 0}, {2, 0, 0, 0}, {6, 0, 0, 1}});
  const auto [labels, count] = ndimage::label(x);
  CHECK_ARRAY(labels, int32, {3, 4}, {0, 1, 1, 0, 2, 0, 0, 0, 2, 0, 0, 3});
  CHECK_EQ(count.item<int>(), 3);
  CHECK_EQ(ndimage::label(x, {.structure = ndimage::generate_binary_structure(2, 2)}).count.item<int>(), 2);
  CHECK_ARRAY(ndimage::find_objects(labels, 4), int64, {4, 2, 2},
              {0, 1, 1, 3, 1, 3, 0, 1, 2, 3, 3, 4, 0, 0, 0, 0});
  CHECK_ARRAY(ndimage::mean(x, labels, arange(1, 4)), float64, {4, 4, 1});
  CHECK_ARRAY(ndimage::center_of_mass(x, labels, asarray({2})), float64, {1, 2}, {1.75, 0});
}

TEST_CASE("distances, splines and smoothing have their closed forms") {
  const Array x = ones({4, 5}, bool_);
  x[{0, 0}] = false;
  CHECK_EQ(ndimage::distance_transform_edt(x, {.sampling = 2}).distances[{3, 4}].item<double>(), 10);
  CHECK_ARRAY(ndimage::zoom(asarray({0.0, 4.0}), 2.5, {.order = 1}), float64, {0, 1, 2, 3, 4});
  CHECK_ARRAY(ndimage::rotate(asarray({{1, 2}, {3, 4}}), 90), int32, {2, 2}, {2, 4, 1, 3});
  CHECK_ARRAY(signal::medfilt(asarray({3, 9, 1, 5})), int32, {3, 3, 5, 1});
  const Array t = arange(9.0);
  CHECK(allclose(signal::savgol_filter(t * t, 5, 2, {.deriv = 1}), 2 * t, {.rtol = 0, .atol = 1e-13}));
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
