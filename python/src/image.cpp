#include "python/src/calls.hpp"

namespace trine::python {

template <>
std::vector<std::string_view> words_for<image::Interpolation>() {
  return {"nearest", "bilinear", "area"};
}
template <>
std::vector<std::string_view> words_for<image::Sampling>() {
  return {"nearest", "linear"};
}
template <>
std::vector<std::string_view> words_for<image::Outside>() {
  return {"clamp", "wrap", "border"};
}
template <>
std::vector<std::string_view> words_for<image::Format>() {
  return {"png", "jpeg"};
}

namespace {

using namespace image;
using std::int64_t, std::optional;

struct ReadResults {
  std::vector<ReadResult> all;
};

struct Contents {
  std::string bytes;
};

std::string given(As<ReadResults> /*type*/) { return "list[Array | tuple[bytes, int]]"; }
std::string given(As<Contents> /*type*/) { return "bytes"; }

nb::object to_python(const Contents& contents) {
  return nb::bytes(contents.bytes.data(), contents.bytes.size());
}

/// An error comes as its message, in bytes since it quotes a path, and its number.
nb::object to_python(const ReadResults& results) {
  nb::list items;
  for (const auto& [found, error] : results.all)
    items.append(found ? python::to_python(*found)
                       : nb::make_tuple(nb::bytes(error.data(), error.size()), error.code.value()));
  return items;
}

}  // namespace

void define_image(nb::module_& module) {
  define(
      module, "resize",
      +[](Array images, OptionalShape size, optional<double> scale, optional<double> fx, optional<double> fy,
          Interpolation interpolation) {
        return resize(
            std::move(images),
            {.dsize = std::move(size), .scale = scale, .fx = fx, .fy = fy, .interpolation = interpolation});
      });
  define(
      module, "sample", +[](Array data, Array coordinates, Sampling sampling, Outside mode, Scalar border) {
        return sample(std::move(data), std::move(coordinates),
                      {.interpolation = sampling, .mode = mode, .border = border});
      });
  define(
      module, "difference", +[](Array a, Array b, double threshold) {
        return difference(std::move(a), std::move(b), {.threshold = threshold});
      });
  define(
      module, "read", +[](const std::string& path, bool upright, int64_t max_pixels, Device device) {
        return image::read(path, {.upright = upright, .max_pixels = max_pixels, .device = device});
      });
  define(
      module, "read_many",
      +[](const std::vector<std::string>& paths, bool upright, int64_t max_pixels, Device device) {
        return ReadResults{
            read_many(paths, {.upright = upright, .max_pixels = max_pixels, .device = device})};
      });
  define(
      module, "decode", +[](const std::string& contents, bool upright, int64_t max_pixels, Device device) {
        return decode(contents, {.upright = upright, .max_pixels = max_pixels, .device = device});
      });
  define(
      module, "decode_many",
      +[](const std::vector<std::string>& contents, bool upright, int64_t max_pixels, Device device) {
        return ReadResults{decode_many({contents.begin(), contents.end()},
                                       {.upright = upright, .max_pixels = max_pixels, .device = device})};
      });
  define(
      module, "write",
      +[](const std::string& path, const Array& pixels, int64_t quality, bool progressive,
          optional<Format> format) {
        image::write(path, pixels, {.quality = quality, .progressive = progressive, .format = format});
      });
  define(
      module, "encode", +[](const Array& pixels, int64_t quality, bool progressive, optional<Format> format) {
        return Contents{encode(pixels, {.quality = quality, .progressive = progressive, .format = format})};
      });
}

}  // namespace trine::python
