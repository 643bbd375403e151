#include <array>
#include <bit>
#include <cstring>
#include <new>

#include <png.h>

#include "image/codecs.hpp"

namespace trine::detail {
namespace {

/// libpng's state for one file.
struct Png {
  explicit Png(bool to_write) : writes(to_write) {
    const auto on_error = [](png_structp failed, png_const_charp reason) {
      static_cast<Escape*>(png_get_error_ptr(failed))->leave(reason);
    };
    const auto on_warning = [](png_structp /*warned*/, png_const_charp /*reason*/) {};
    png = (writes ? png_create_write_struct : png_create_read_struct)(PNG_LIBPNG_VER_STRING, &escape,
                                                                      on_error, on_warning);
    if (png == nullptr) throw std::bad_alloc();
    // The limit on pixels stands in for libpng's own on each side.
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    info = png_create_info_struct(png);
  }
  Png(const Png&) = delete;
  Png& operator=(const Png&) = delete;
  ~Png() { writes ? png_destroy_write_struct(&png, &info) : png_destroy_read_struct(&png, &info, nullptr); }

  void use_host_byte_order() const {
    if (std::endian::native == std::endian::little) png_set_swap(png);
  }

  Escape escape{"PNG"};
  bool writes;
  png_structp png = nullptr;
  png_infop info = nullptr;
};

void take_bytes(png_structp png, png_bytep destination, std::size_t count) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > rest.size()) png_error(png, "the file is truncated");
  std::memcpy(destination, rest.data(), count);
  rest.remove_prefix(count);
}

void give_bytes(png_structp png, png_bytep source, std::size_t count) {
  try {
    static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(source), count);
    return;
  } catch (const std::bad_alloc&) {
    // Reported below, since a handler must not be left by longjmp.
  }
  png_error(png, "out of memory");
}

}  // namespace

Pixels decode_png(std::string_view file, std::int64_t max_pixels) {
  Png state(false);
  png_structp png = state.png;
  png_infop info = state.info;
  state.escape.guard([&] {
    png_set_read_fn(png, &file, take_bytes);
    png_read_info(png, info);
  });
  require_within_limit(png_get_image_height(png, info), png_get_image_width(png, info), max_pixels);
  int passes = 1;
  state.escape.guard([&] {
    // A palette becomes RGB, narrow greys become bytes, and a transparent colour becomes alpha.
    png_set_expand(png);
    state.use_host_byte_order();
    passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
  });
  Pixels pixels(png_get_image_height(png, info), png_get_image_width(png, info), png_get_channels(png, info),
                png_get_bit_depth(png, info) == 16 ? uint16 : uint8);
  state.escape.guard([&] {
    for (std::int64_t row = 0; row < passes * pixels.height; ++row)
      png_read_row(png, pixels.row(row % pixels.height), nullptr);
    png_read_end(png, info);
  });
  png_uint_32 length = 0;
  png_bytep exif = nullptr;
  if (png_get_eXIf_1(png, info, &length, &exif) != 0)
    pixels.orientation = exif_orientation({reinterpret_cast<const char*>(exif), length});
  return pixels;
}

std::string encode_png(const Pixels& pixels, const image::WriteOptions& options) {
  constexpr std::array colours{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                               PNG_COLOR_TYPE_RGB_ALPHA};
  std::string file;
  Png state(true);
  png_structp png = state.png;
  state.escape.guard([&] {
    png_set_write_fn(png, &file, give_bytes, [](png_structp /*flushed*/) {});
    png_set_IHDR(png, state.info, pixels.width, pixels.height, pixels.dtype == uint16 ? 16 : 8,
                 colours[pixels.channels - 1], options.progressive ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, state.info);
    state.use_host_byte_order();
    const int passes = png_set_interlace_handling(png);
    for (std::int64_t row = 0; row < passes * pixels.height; ++row)
      png_write_row(png, pixels.row(row % pixels.height));
    png_write_end(png, nullptr);
  });
  return file;
}

}  // namespace trine::detail
