#include <cmath>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

using image::Interpolation;

TEST_SUITE_BEGIN("image");

TEST_CASE("pixels are at their centres") {
  const Array row = reshape(arange(6.0), {1, 6});
  for (const Interpolation interpolation : {Interpolation::nearest, Interpolation::bilinear})
    CHECK_ARRAY(image::resize(row, {.dsize = {2, 1}, .interpolation = interpolation}), float64, {1, 2},
                {1, 4});
  CHECK_ARRAY(image::resize(row[{Slice{}, Slice{0, 2}}], {.fx = 2, .fy = 1}), float64, {1, 4},
              {0, 0.25, 0.75, 1});
}

TEST_CASE("shrinking by a whole factor gives the rounded means of blocks") {
  constexpr int64_t height = 22;
  for (const int64_t channels : {1, 2, 3, 4, 5}) {
    for (const auto& [width, factor] : {std::pair{100, 2}, {101, 2}, {25, 4}}) {
      const int64_t row = width * factor * channels;
      const Values values = Random(channels).values(uint8, height * factor * row);
      const Values means =
          generate(height * width * channels, [&, width = width, factor = factor](int64_t i) {
            const int64_t corner =
                i / channels / width * factor * row + i / channels % width * factor * channels + i % channels;
            Real total = 0;
            for (int k = 0; k < factor * factor; ++k)
              total += values[corner + k / factor * row + k % factor * channels].real();
            return std::floor(total / (factor * factor) + 0.5);
          });
      for (const DType dtype : {uint8, uint16}) {
        const Array images = make(dtype, values, {2, height / 2 * factor, width * factor, channels});
        CHECK_ARRAY(image::resize(images, {.scale = 1.0 / factor,
                                           .interpolation =
                                               factor == 2 ? Interpolation::bilinear : Interpolation::area}),
                    dtype, {2, height / 2, width, channels}, means);
      }
    }
  }
}

TEST_CASE("sampling outside the data") {
  const Array data = asarray({10, 20, 40}, uint8);
  const Array at = reshape(asarray({-0.5, 1.25, 3.0, 0x1p100, nan}), {-1, 1});
  CHECK_ARRAY(image::sample(data, at), float32, {10, 25, 40, 40, nan});
  CHECK_ARRAY(image::sample(data, at, {.mode = image::Outside::wrap}), float32, {25, 25, 10, 20, nan});
  CHECK_ARRAY(
      image::sample(data, at,
                    {.interpolation = image::Sampling::nearest, .mode = image::Outside::border, .border = 7}),
      uint8, {10, 20, 7, 7, 7});
}

TEST_CASE("a difference does not wrap, and needs matching images") {
  const Array a = asarray({{0, 200}, {9, 30}}, uint8);
  const Array b = asarray({{255, 0}, {0, 20}}, uint8);
  CHECK_EQ(image::difference(a, b, {.threshold = 10}).item<int>(), 465);
  CHECK_ERROR(image::difference(a, b[Slice{0, 1}]), ShapeError, "shapes (2, 2) and (1, 2) differ");
}

TEST_CASE("files") {
  const TemporaryDirectory directory;
  const std::string path = directory.path() + "/picture.png";
  const Values values = Random(0).values(uint16, 5 * 7 * 4);
  image::write(path, make(uint16, values, {5, 7, 4}));
  const std::vector results = image::read_many({directory.write("bad.png", "\x89PNG"), path});
  CHECK_EQ(results[0].error, "read: " + directory.path() + "/bad.png: PNG: the file is truncated");
  CHECK_FALSE(results[0].image);
  CHECK_ARRAY(results[1].image.value_or(Array()), uint16, {5, 7, 4}, values);
  CHECK_ERROR(image::read(path, {.max_pixels = 34}), FileError, "claims 7x5 pixels, over the limit of 34");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
