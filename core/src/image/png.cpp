#include <array>
#include <bit>
#include <cstdlib>
#include <new>

#include <png.h>

#include "image/codecs.hpp"
#include "image/png_chunks.hpp"
#include "io/files.hpp"
#include "support/shared_library.hpp"

namespace trine::detail {
namespace {

struct Libpng {
  support::SharedLibrary library = codec_library("libpng", "libpng16.so.16");
  TRINE_IMPORT(png_create_info_struct);
  TRINE_IMPORT(png_create_read_struct_2);
  TRINE_IMPORT(png_create_write_struct_2);
  TRINE_IMPORT(png_destroy_read_struct);
  TRINE_IMPORT(png_destroy_write_struct);
  TRINE_IMPORT(png_error);
  TRINE_IMPORT(png_get_bit_depth);
  TRINE_IMPORT(png_get_channels);
  TRINE_IMPORT(png_get_image_height);
  TRINE_IMPORT(png_get_image_width);
  TRINE_IMPORT(png_get_io_ptr);
  TRINE_IMPORT(png_get_mem_ptr);
  TRINE_IMPORT(png_get_rowbytes);
  TRINE_IMPORT(png_read_end);
  TRINE_IMPORT(png_read_info);
  TRINE_IMPORT(png_read_row);
  TRINE_IMPORT(png_read_update_info);
  TRINE_IMPORT(png_set_IHDR);
  TRINE_IMPORT(png_set_expand);
  TRINE_IMPORT(png_set_interlace_handling);
  TRINE_IMPORT(png_set_read_fn);
  TRINE_IMPORT(png_set_swap);
  TRINE_IMPORT(png_set_user_limits);
  TRINE_IMPORT(png_set_write_fn);
  TRINE_IMPORT(png_write_end);
  TRINE_IMPORT(png_write_info);
  TRINE_IMPORT(png_write_row);
};

const Libpng& libpng() { return loaded<Libpng>(); }

Escape& escape_of(png_structp png) { return *static_cast<Escape*>(libpng().png_get_mem_ptr(png)); }

void* allocate(png_structp png, png_alloc_size_t bytes) {
  void* block = std::malloc(bytes);
  if (block == nullptr) escape_of(png).note_failed_allocation();
  return block;
}

/// libpng's state for one file.
struct Png {
  explicit Png(bool to_write) : writes(to_write) {
    const auto on_error = [](png_structp failed, png_const_charp reason) { escape_of(failed).leave(reason); };
    // libpng only warns of damage that it finds after the last row, and of transparency that it drops.
    const auto on_warning = [](png_structp warned, png_const_charp reason) {
      const std::string_view text = reason;
      if (text.starts_with("tRNS:") || text.ends_with("incorrect data check") ||
          text.ends_with("ADLER32 checksum mismatch"))
        escape_of(warned).leave(reason);
    };
    png = (writes ? libpng().png_create_write_struct_2 : libpng().png_create_read_struct_2)(
        PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning, &escape, allocate, nullptr);
    if (png == nullptr) throw std::bad_alloc();
    // The limit on pixels stands in for libpng's own on each side.
    libpng().png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    info = libpng().png_create_info_struct(png);
    if (info != nullptr) return;
    destroy();
    throw std::bad_alloc();
  }
  Png(const Png&) = delete;
  Png& operator=(const Png&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): the library is loaded already
  ~Png() { destroy(); }

  void destroy() {
    writes ? libpng().png_destroy_write_struct(&png, &info)
           : libpng().png_destroy_read_struct(&png, &info, nullptr);
  }

  void use_host_byte_order() const {
    if (std::endian::native == std::endian::little) libpng().png_set_swap(png);
  }

  Escape escape{"PNG"};
  bool writes;
  png_structp png = nullptr;
  png_infop info = nullptr;
};

void take_bytes(png_structp png, png_bytep destination, std::size_t count) {
  if (!static_cast<PngChunks*>(libpng().png_get_io_ptr(png))->read(destination, count))
    libpng().png_error(png, "the file is truncated");
}

void give_bytes(png_structp png, png_bytep source, std::size_t count) {
  try {
    static_cast<std::string*>(libpng().png_get_io_ptr(png))
        ->append(reinterpret_cast<const char*>(source), count);
    return;
  } catch (const std::bad_alloc&) {
    escape_of(png).note_failed_allocation();  // A handler must not be left by longjmp.
  }
  libpng().png_error(png, "out of memory");
}

}  // namespace

Pixels decode_png(std::string_view file, std::int64_t max_pixels) {
  PngChunks chunks(file);
  Png state(false);
  png_structp png = state.png;
  png_infop info = state.info;
  state.escape.guard([&] {
    libpng().png_set_read_fn(png, &chunks, take_bytes);
    libpng().png_read_info(png, info);
  });
  const std::int64_t height = libpng().png_get_image_height(png, info);
  const std::int64_t width = libpng().png_get_image_width(png, info);
  require_within_limit(height, width, max_pixels);
  if (libpng().png_get_rowbytes(png, info) > most_inflation * file.size() / height)
    throw FileError("PNG: the file is truncated");
  int passes = 1;
  state.escape.guard([&] {
    // A palette becomes RGB, narrow greys become bytes, and a transparent colour becomes alpha.
    libpng().png_set_expand(png);
    state.use_host_byte_order();
    passes = libpng().png_set_interlace_handling(png);
    libpng().png_read_update_info(png, info);
  });
  Pixels pixels(height, width, libpng().png_get_channels(png, info),
                libpng().png_get_bit_depth(png, info) == 16 ? uint16 : uint8);
  state.escape.guard([&] {
    for (std::int64_t row = 0; row < passes * pixels.height; ++row)
      libpng().png_read_row(png, pixels.row(row % pixels.height), nullptr);
    libpng().png_read_end(png, info);
  });
  pixels.orientation = exif_orientation(chunks.exif());
  return pixels;
}

std::string encode_png(const Pixels& pixels, const image::WriteOptions& options) {
  constexpr std::array colours{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                               PNG_COLOR_TYPE_RGB_ALPHA};
  std::string file;
  Png state(true);
  png_structp png = state.png;
  state.escape.guard([&] {
    libpng().png_set_write_fn(png, &file, give_bytes, [](png_structp /*flushed*/) {});
    libpng().png_set_IHDR(png, state.info, pixels.width, pixels.height, pixels.dtype == uint16 ? 16 : 8,
                          colours[pixels.channels - 1],
                          options.progressive ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE,
                          PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    libpng().png_write_info(png, state.info);
    state.use_host_byte_order();
    const int passes = libpng().png_set_interlace_handling(png);
    for (std::int64_t row = 0; row < passes * pixels.height; ++row)
      libpng().png_write_row(png, pixels.row(row % pixels.height));
    libpng().png_write_end(png, nullptr);
  });
  return file;
}

}  // namespace trine::detail
